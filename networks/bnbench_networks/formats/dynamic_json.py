"""A dynamic network as JSON: its two networks, each in our versioned form."""

import json
from pathlib import Path

from bnbench_networks import storage
from bnbench_networks.dynamic import PREVIOUS, DynamicNetwork
from bnbench_networks.errors import UserError
from bnbench_networks.formats.json_format import from_json, to_json

FORMAT_VERSION = 1
_PARTS = ("first", "transition")


def write_dynamic(network: DynamicNetwork, path: str | Path) -> None:
    """Save a dynamic network in a `.json` file."""
    path = Path(path)
    storage.format_suffix(path, "dynamic network", (".json",))
    storage.check_folder(path)
    parts = {part: to_json(getattr(network, part)) for part in _PARTS}
    with storage.naming(path):
        storage.write_text(path, json.dumps({"format_version": FORMAT_VERSION, **parts}) + "\n")


def read_dynamic(path: str | Path) -> DynamicNetwork:
    """Read a dynamic network that `write_dynamic` saved."""
    with storage.naming(Path(path)):
        content = storage.parse_json(storage.read_bytes(Path(path)))
        if not all(isinstance(content.get(part), dict) for part in _PARTS):
            raise UserError("This is not a dynamic network: it needs `first` and `transition`.")
        if content.get("format_version") != FORMAT_VERSION:
            raise UserError("The network was saved by a newer bnbench. Upgrade to read it.")
        first, transition = (from_json(content[part]).nodes for part in _PARTS)
        nodes = {name: node for name, node in transition.items() if not name.endswith(PREVIOUS)}
        lagging = {n for n, node in nodes.items() if any(p not in nodes for p in node.parents)}
        return DynamicNetwork(nodes, {name: first[name] for name in first if name in lagging})
