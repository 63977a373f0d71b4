"""bnlearn's structure learners."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bnbench_algorithms.criteria import penalties
from bnbench_algorithms.criteria.splits import split_rows
from bnbench_algorithms.interface import options, registry
from bnbench_algorithms.interface.adapter import Problem, UnsupportedError
from bnbench_algorithms.interface.criteria import SCORES, TESTS, classical_test
from bnbench_algorithms.interface.options import Option
from bnbench_algorithms.interface.structure import StructureLearner, score_name
from bnbench_algorithms.wrappers.bnlearn.session import SUFFIX, InR, send_table, session
from bnbench_algorithms.wrappers.bnlearn.tuning import LIBRARY_DEFAULTS, grid_of
from bnbench_algorithms.wrappers.common import applicable, in_words
from bnbench_algorithms.wrappers.r_session import RSession
from bnbench_algorithms.wrappers.structure import (
    ADJUSTED,
    PeerInput,
    changed_settings,
    decode_arcs,
    peer_test,
)
from bnbench_networks.dataset import DataKind
from bnbench_networks.graph import Graph, GraphKind

_BY_KIND = ("loglik", "pnal", "pred-loglik", "aic", "bic", "mi")
_RENAMED = {"bdeu": "bde", "fisher-z": "zf"}
_ORIENTING = ("pc", "gs", "iamb", "fast-iamb", "inter-iamb", "iamb-fdr")
_UNDIRECTED = ("mmpc", "si-hiton-pc", "hpc")
_HARD_SEM = "bnlearn's sem fills each cell with one predicted value."
_GIVES_UP = "bnlearn's mi-adf and x2-adf answer independent below five rows a cell."
_BAYESIAN = ("bdeu", "bds", "bdj", "mbde", "bdla", "bge")
_PAIRWISE = ("chow.liu", "aracne")
_FUNCTIONS = {
    **{name: name.replace("-", ".") for name in (*_ORIENTING, *_UNDIRECTED, "chow-liu", "aracne")},
    "pc": "pc.stable",
    "hc": "hc",
    "gsrr": "hc",
    "tabu": "tabu",
    "sem": "structural.em",
}


def label(criterion: str, kind: str) -> str:
    """bnlearn's name for one of our criteria on this kind of data."""
    if criterion == "mi-sh":
        return f"mi{SUFFIX[kind]}-sh"
    return criterion + SUFFIX[kind] if criterion in _BY_KIND else _RENAMED.get(criterion, criterion)


class BnlearnLearner(InR, StructureLearner):
    def __init__(self, algorithm: str, kind: GraphKind, **declared: Any) -> None:
        self.name, self._algorithm, self._kind = f"bnlearn/{algorithm}", algorithm, kind
        self._function = _FUNCTIONS.get(algorithm, algorithm)
        vars(self).update(declared)

    def default_criterion(self, kind: DataKind) -> str | None:
        """Its own: its adjusted tests are not quite the native ones."""
        usual = super().default_criterion(kind)
        return classical_test(kind) if usual in ADJUSTED else usual

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if score_name(problem) == "bdeu" and problem.data.kind == "mixed":
            raise UnsupportedError("bnlearn has no bdeu for mixed data.")
        if problem.data.interventions and score_name(problem) != "mbde":
            raise UnsupportedError("bnlearn takes interventions only with the score mbde.")

    def prepare(self, problem: Problem) -> RSession:
        peer, r = PeerInput.of(problem), session()
        send_table(r, peer.data, peer.aliases, ordered=peer_test(problem) == "jt")
        arguments = self._arguments(problem, peer)
        if peer.required:
            arguments["whitelist"] = peer.required
        if problem.options["forbidden"] or problem.options["tiers"]:  # it knows the rest itself
            arguments["blacklist"] = peer.forbidden
        if self._algorithm == "sem":
            # Left unnamed, its default gives way to pnal in a round that cannot fill every cell.
            if arguments["score"] == label("bic", problem.kind):
                del arguments["score"]
            arguments = {"maximize.args": arguments, "max.iter": problem.options["iterations"]}
        request = {"name": self._function, "arguments": arguments, "seed": problem.seed % 2**31}
        if score_name(problem) == "pred-loglik":
            request["training"] = _rows(problem)[0]
        r.request("structure", **request)
        return r

    def _arguments(self, problem: Problem, peer: PeerInput) -> dict[str, Any]:
        test, score, given = peer_test(problem), score_name(problem), problem.options
        if self._function in _PAIRWISE:
            return {}
        if not (test and score):
            return (
                _test_arguments(problem)
                if test
                else _search_arguments(problem, peer, self._algorithm)
            )
        restrict = _FUNCTIONS.get(given.get("restrict", ""))
        arguments: dict[str, Any] = {
            "maximize.args": _search_arguments(problem, peer, given.get("maximize", "hc"))
        }
        if restrict not in _PAIRWISE:
            arguments["restrict.args"] = _test_arguments(problem)
        if restrict:
            arguments |= {"restrict": restrict, "maximize": _FUNCTIONS[given["maximize"]]}
        return arguments

    def decode(self, result: Any, problem: Problem) -> Graph:
        return decode_arcs(result["answer"], problem, self._kind)

    def notes(self, problem: Problem) -> list[str]:
        kind = problem.data.kind
        batched = self._algorithm not in ("pc", "gs", "mmpc", "mmhc") and peer_test(problem)
        notes = {
            "bnlearn's pred-loglik overrates a categorical node that has no parents.": (
                score_name(problem) == "pred-loglik" and kind != "gaussian"
            ),
            "On mixed data, bnlearn's IAMB, HITON and HPC families get marginal p-values that its "
            "own ci.test contradicts.": batched and kind == "mixed",
            **self._differences(problem),
            "bnlearn draws its restarts from R's generator, so they differ from the native ones.": (
                "gsrr" in (self._algorithm, problem.options.get("maximize"))
            ),
        }
        return applicable(notes)

    def other_work(self, problem: Problem) -> str | None:
        return in_words(self._differences(problem) | changed_settings(problem))

    def _differences(self, problem: Problem) -> dict[str, bool]:
        return {_HARD_SEM: self._algorithm == "sem", _GIVES_UP: peer_test(problem) in ADJUSTED}


def _rows(problem: Problem) -> list[list[int]]:
    parts = split_rows(problem.data.rows, problem.options["holdout"], problem.seed)
    return [(part + 1).tolist() for part in parts]


def _test_arguments(problem: Problem) -> dict[str, Any]:
    arguments = {
        "test": label(str(peer_test(problem)), problem.data.kind),
        "alpha": problem.options["alpha"],
        "max.sx": problem.options["max_depth"],
    }
    return {name: value for name, value in arguments.items() if value is not None}


def _search_arguments(problem: Problem, peer: PeerInput, search: str) -> dict[str, Any]:
    score, given = str(score_name(problem)), problem.options
    manipulated = {
        peer.aliases[peer.data.index(name)]: (np.flatnonzero(marks) + 1).tolist()
        for name, marks in peer.data.interventions.items()
    }
    arguments = {
        "score": label(score, problem.data.kind),
        "iss": given["iss"] if score in ("bdeu", "bds", "mbde") else None,
        # bnlearn divides k by the number of rows, so its default is not the documented penalty.
        "k": penalties.pnal(problem.data) if score == "pnal" else None,
        **_sparsity_arguments(problem),
        "exp": manipulated or None,
        "newdata": _rows(problem)[1] if score == "pred-loglik" else None,
        "maxp": given["max_parents"],
        "start": peer.start if given.get("start") else None,
        "tabu": given["tabu"] if search == "tabu" else None,
        "max.tabu": given.get("patience") if search == "tabu" else None,
        "restart": given["restarts"] if search == "gsrr" else None,
        "perturb": given["perturb"] if search == "gsrr" else None,
    }
    return {name: value for name, value in arguments.items() if value is not None}


def _sparsity_arguments(problem: Problem) -> dict[str, Any]:
    """A penalty for bic, or a prior over graphs for a Bayesian score."""
    score, given = score_name(problem), problem.options
    if score in _BAYESIAN and given["graph_prior"] != "uniform":
        return {"prior": given["graph_prior"], "beta": given["beta"]}
    if score != "bic":
        return {}
    weight = {} if given["penalty"] == 1 else {"k": given["penalty"] * penalties.bic(problem.data)}
    extended = {"score": f"ebic{SUFFIX[problem.kind]}", "gamma": given["gamma"]}
    return weight | extended if given["gamma"] else weight


def _register(algorithms: Iterable[str], kind: GraphKind, *own: Option, **declared: Any) -> None:
    for algorithm in algorithms:
        settings = (*own, *options.ARC_CONSTRAINTS)
        tuning = {
            "library_defaults": LIBRARY_DEFAULTS.get(algorithm, {}),
            "grid": grid_of(algorithm, own),
        }
        registry.register(BnlearnLearner(algorithm, kind, options=settings, **tuning, **declared))


_TESTS = TESTS.named("mi", "x2", "mi-sh", "jt", "cor", "fisher-z", *ADJUSTED)
_SCORES = SCORES.named(
    *("bic", "aic", "loglik", "pnal", "pred-loglik"),
    *("bdeu", "bds", "bdj", "mbde", "bdla", "k2", "bge"),
)
_BY_TEST = {"criteria": _TESTS, "missing_values": True}
_BY_SCORE = {"criteria": _SCORES, "interventions": True}
_SCORING = (
    *options.SCORE_OPTIONS,
    options.PENALTY,
    options.GAMMA,
    options.GRAPH_PRIOR,
    options.BETA,
)
_SEARCH = (*_SCORING, options.MAX_PARENTS, options.START)
_BOTH = (*options.TEST_OPTIONS, *_SCORING)
_UNMIXED = ("discrete", "gaussian")

_register(_ORIENTING, "cpdag", *options.TEST_OPTIONS, **_BY_TEST)
_register(_UNDIRECTED, "skeleton", *options.TEST_OPTIONS, **_BY_TEST)
_register(["chow-liu", "aracne"], "skeleton", criteria={"mi": _UNMIXED}, data_kinds=_UNMIXED)
_register(["hc"], "dag", *_SEARCH, **_BY_SCORE)
_register(["gsrr"], "dag", *_SEARCH, options.RESTARTS, options.PERTURB, **_BY_SCORE)
_register(["tabu"], "dag", *_SEARCH, options.TABU, options.PATIENCE, **_BY_SCORE)
_register(
    ["sem"],
    "dag",
    options.SEM_ITERATIONS,
    options.PENALTY,
    options.GAMMA,
    options.MAX_PARENTS,
    criteria=SCORES.named("bic", "aic"),
    missing_values=True,
)
_register(["mmhc", "h2pc"], "dag", *_BOTH, *options.HYBRID_OPTIONS, criteria=_TESTS | _SCORES)
_register(["rsmax2"], "dag", *_BOTH, *options.RSMAX2_OPTIONS, criteria=_TESTS | _SCORES)
