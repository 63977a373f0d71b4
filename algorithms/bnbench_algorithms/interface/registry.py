"""Every known method, by name. A file under native/ or wrappers/ registers its own."""

import fnmatch
import importlib
import logging
import pkgutil
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from bnbench_algorithms.interface.adapter import Adapter
from bnbench_algorithms.interface.options import Option
from bnbench_networks.errors import UserError, unknown

_METHODS: dict[str, Adapter] = {}


def register(adapter: Adapter) -> None:
    """Make a method known by its `name`, in place of any earlier method of that name."""
    library, _, algorithm = adapter.name.partition("/")
    if not library or not algorithm or set(algorithm) & set("/,*"):
        raise UserError(
            f"Name the method {adapter.name!r} as library/algorithm, like 'mine/chain'."
        )
    options = adapter.options
    if not isinstance(options, tuple | list) or not all(isinstance(o, Option) for o in options):
        raise UserError(
            f"The options of {adapter.name} must be a tuple of bnbench.Option, such as "
            '(bnbench.Option("alpha", float, 0.05, "the level of the tests"),).'
        )
    _METHODS[adapter.name] = adapter


@cache
def _import_built_in() -> None:
    for folder in ("native", "wrappers"):
        package = importlib.import_module(f"bnbench_algorithms.{folder}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


@cache
def _import_installed() -> None:
    """An entry point names a module that registers its methods, or an adapter."""
    import importlib.metadata

    for entry in importlib.metadata.entry_points(group="bnbench.methods"):
        try:
            if isinstance(loaded := entry.load(), Adapter):
                register(loaded)
        except (Exception, SystemExit) as error:  # one broken package must not stop the rest
            logging.getLogger("bnbench").warning(
                "Skipped the methods of %s: %s: %s", entry.value, type(error).__name__, error
            )


def methods() -> dict[str, Adapter]:
    _import_built_in()
    _import_installed()
    return dict(sorted(_METHODS.items(), key=lambda item: not item[0].startswith("native/")))


def _native(name: str) -> Adapter | None:
    """A short cut that spares importing every method: try the files that seem to name this one."""
    library, _, algorithm = name.partition("/")
    if library not in ("native", "baseline"):
        return None
    if name not in _METHODS:
        quoted = re.compile(rf'(\(|name =)\s*"({library}/)?{re.escape(algorithm)}"')
        root = Path(__file__).parents[1]
        for path in sorted(root.glob("native/**/[!._]*.py")):
            if f'{algorithm}"' in (source := path.read_text("utf-8")) and quoted.search(source):
                importlib.import_module(
                    ".".join(path.relative_to(root.parent).with_suffix("").parts)
                )
                if name in _METHODS:
                    break
    return _METHODS.get(name)


def get(name: str, task: str | None = None) -> Adapter:
    """A bare algorithm's name means the native one."""
    full = name if "/" in name else f"native/{name}"
    if (adapter := _native(full)) is None:
        _import_built_in()
        _import_installed()
    if (adapter := adapter or _METHODS.get(full)) is None:
        fitting = [key for key, known in methods().items() if task in (None, known.task)]
        raise unknown("method", full, fitting)
    if task not in (None, adapter.task):
        raise UserError(f"{full} is a method for {adapter.task}, not for {task}.")
    return adapter


def matching(patterns: Iterable[str]) -> list[Adapter]:
    """The methods that names or patterns such as `*/hc` stand for. Each must match some."""
    known = methods()
    names = (
        name
        for pattern in patterns
        for name in fnmatch.filter(known, pattern) or [get(pattern).name]
    )
    return [known[name] for name in dict.fromkeys(names)]
