"""Click commands, declared by their functions' annotations.

Typer does the same, but it imports Pydantic for every command, which takes longer than most jobs.
"""

import inspect
from collections.abc import Callable
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

import click


class Option:
    """By default, it is named after its parameter. A list may be given several times."""

    def __init__(self, *flags: str, help: str, metavar: str | None = None) -> None:
        self.flags, self.words = flags, {"help": help, "metavar": metavar}


class Argument(Option):
    """It is given by position."""


class Commands(click.Group):
    """Only the command that is called is built."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._functions: dict[str, Callable[..., None]] = {}

    def declare(self, function: Callable[..., None]) -> Callable[..., None]:
        self._functions[function.__name__.rstrip("_")] = function
        return function

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._functions)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # A mistaken name is compared with them all.
        for name in [cmd_name] if cmd_name in self._functions else self._functions:
            function = self._functions[name]
            parameters = map(_parameter, inspect.signature(function).parameters.values())
            build = self.command(name, params=list(parameters), short_help=function.__doc__)
            build(function)
        return super().get_command(ctx, cmd_name)


def _parameter(declared: inspect.Parameter) -> click.Parameter:
    kind, mark = get_args(declared.annotation)
    kind = get_args(kind)[0] if isinstance(kind, UnionType) else kind  # the other is None
    if many := get_origin(kind) is list:
        (kind,) = get_args(kind)
    required = declared.default is declared.empty
    settings: dict[str, Any] = {
        **mark.words,
        "type": click.Path(path_type=Path) if kind is Path else kind,
        **({"required": True} if required else {"default": declared.default}),
        "callback": (lambda ctx, parameter, values: list(values) or None) if many else None,
    }
    if isinstance(mark, Argument):
        return click.Argument([declared.name], nargs=-1 if many else 1, **settings)
    flags = mark.flags or [f"--{declared.name.replace('_', '-')}"]
    settings |= {"is_flag": True} if kind is bool else {"multiple": many, "show_default": True}
    return click.Option([*flags, declared.name], **settings)
