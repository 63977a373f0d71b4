"""Ask a network one question."""

import copy
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from bnbench.api.calling import call_untimed, choose, running_natively
from bnbench.api.inputs import NetworkSource, load_network
from bnbench_algorithms.interface.adapter import Adapter, UnsupportedError
from bnbench_algorithms.interface.inference import InferenceProblem
from bnbench_algorithms.interface.options import resolve
from bnbench_algorithms.native.inference.junction_tree_engine import JunctionTreeEngine
from bnbench_networks.dataset import Dataset
from bnbench_networks.errors import UserError, listing
from bnbench_networks.network import Network
from bnbench_networks.queries import CodedQuery, Posterior, Query, QueryKind
from bnbench_networks.ranges import Evidence, read_evidence

_ENGINES = ("native/junction-tree", "native/likelihood-weighting")
# Each living network's last junction tree, by the memory that it was allowed.
_trees: WeakKeyDictionary[Network, dict[float, Any]] = WeakKeyDictionary()


def query(
    network: NetworkSource,
    targets: Sequence[str] = (),
    evidence: Evidence | None = None,
    likelihoods: Mapping[str, Sequence[Any]] | None = None,
    *,
    do: Mapping[str, Any] | None = None,
    kind: QueryKind = "marginals",
    method: str | None = None,
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Posterior:
    """See `Query` for the question. `do` sets nodes from outside, before any evidence.

    Without a `method`, the answer is exact if it can be, and is otherwise sampled. A junction
    tree is kept for as long as its network is, so later questions are quicker.
    """
    adapters = [choose(name, "inference", seed) for name in ([method] if method else _ENGINES)]
    model = load_network(network)
    model = model.intervened(do) if do else model
    asked = _question(model, target_names(targets), evidence or {}, likelihoods or {}, kind)
    settings = resolve([o for adapter in adapters for o in adapter.options], options or {})
    coded = [CodedQuery.of(asked, model)]
    problem = InferenceProblem(Dataset.empty(), None, settings, seed, network=model, queries=coded)
    for adapter in adapters[:-1]:
        try:
            return _answer(adapter, problem)
        except UnsupportedError:
            logging.getLogger("bnbench").warning(
                f"{adapter.name} cannot answer this exactly, so samples estimate it."
            )
    return _answer(adapters[-1], problem)


def _answer(adapter: Adapter, problem: InferenceProblem) -> Posterior:
    adapter.check(problem)
    if type(adapter) is JunctionTreeEngine:
        posterior = _answer_by_kept_tree(adapter, problem)
    else:
        posterior = call_untimed(adapter, problem)[0]
    if posterior.log_evidence and not _has_evidence(problem.queries[0]):  # it is only rounding
        return replace(posterior, log_evidence=0.0)
    return posterior


def _has_evidence(asked: CodedQuery) -> bool:
    return bool(asked.likelihoods or asked.ranges or not np.isnan(asked.values).all())


@running_natively()
def _answer_by_kept_tree(engine: JunctionTreeEngine, problem: InferenceProblem) -> Posterior:
    """A tree is taken out while it works, so that another thread builds its own."""
    (network, memory), asked = engine.convert(problem), problem.queries[0]
    tree = _trees.pop(network, {}).get(memory)
    # A tree that held the network itself would keep it, and so itself, alive.
    tree = tree or engine.set_up((copy.copy(network), memory))
    posterior = engine.read(engine.answer(tree, asked), asked, network)
    _trees[network] = {memory: tree}
    return posterior


def _question(
    model: Network,
    targets: Sequence[str],
    evidence: Evidence,
    likelihoods: Mapping[str, Sequence[Any]],
    kind: QueryKind,
) -> Query:
    found = read_evidence(model, evidence)
    if both := [name for name in found.weights if name in likelihoods]:
        raise UserError(f"Give {listing(both)} a range or a likelihood, not both.")
    for text in found.notes:
        logging.getLogger("bnbench").warning(text)
    weights = {name: own.tolist() for name, own in found.weights.items()}
    return Query(targets, found.values, {**likelihoods, **weights}, kind, found.ranges)


def target_names(targets: Sequence[str]) -> list[str]:
    return [targets] if isinstance(targets, str) else list(dict.fromkeys(targets))
