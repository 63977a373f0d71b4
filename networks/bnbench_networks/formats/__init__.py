"""Networks as files. The suffix picks the format, and `.gz` may follow it."""

import importlib
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from bnbench_networks import storage
from bnbench_networks.errors import UserError
from bnbench_networks.network import Network


class Format(NamedTuple):
    """Its module has `read(content)` and, if it is written, `lines(network)`."""

    name: str
    suffixes: tuple[str, ...]
    module: str  # imported only for a file of this format, and its library with it
    nodes: tuple[str, ...] = ("discrete",)
    written: bool = True

    def load(self) -> ModuleType:
        return importlib.import_module(f"{__name__}.{self.module}")


FORMATS = (
    Format("Our own", (".json",), "json_format", ("discrete", "Gaussian", "softmax")),
    Format("BIF", (".bif",), "bif"),
    Format("Hugin NET", (".net",), "hugin", ("discrete", "Gaussian")),
    Format("Microsoft DSC", (".dsc",), "dsc"),
    Format("XMLBIF 0.3", (".xmlbif", ".bifxml", ".xml"), "xmlbif"),
    Format("GeNIe XDSL", (".xdsl",), "xdsl"),
    Format("UAI", (".uai",), "uai"),
    Format("bnlearn", (".rds", ".rda", ".rdata"), "bn_fit", ("discrete", "Gaussian"), False),
)
_FORMAT_OF = {suffix: each for each in FORMATS for suffix in each.suffixes}
SUFFIXES = tuple(_FORMAT_OF)


def read_network(path: str | Path) -> Network:
    """Read a network in the format that the file's suffix names, such as `.bif` or `.json`."""
    path = Path(path)
    module = _FORMAT_OF[storage.format_suffix(path, "network", SUFFIXES)].load()
    with storage.naming(path):
        return module.read(storage.read_bytes(path))


def check_network_destination(path: str | Path, network: Network | None = None) -> Format:
    """Find out before the work, not after it, that a network cannot be saved there."""
    path = Path(path)
    suffix = storage.format_suffix(path, "network", SUFFIXES)
    held = {type(node).__name__.lower() for node in network.nodes.values()} if network else set()
    able = [f for f in FORMATS if f.written and held <= {kind.lower() for kind in f.nodes}]
    if (chosen := _FORMAT_OF[suffix]) not in able:
        fault = f"holds only {' and '.join(chosen.nodes)} nodes"
        raise UserError(
            f"A {suffix} file {fault if chosen.written else 'is read, but not written'}. "
            f"Save this network as {' or '.join(each.suffixes[0] for each in able)}."
        )
    storage.check_folder(path)
    return chosen


def write_network(network: Network, path: str | Path) -> None:
    """Save a network, or a model of pgmpy or pyAgrum, in the format that the suffix names."""
    path = Path(path)
    if not isinstance(network, Network):
        from bnbench_networks.conversion import from_library

        network = from_library(network)
    module = check_network_destination(path, network).load()
    with storage.naming(path):
        storage.write_text(path, "\n".join(module.lines(network)) + "\n")
