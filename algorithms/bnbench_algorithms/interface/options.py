"""The options of methods. Libraries share them, so that one name means one setting."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Le, Lt

from bnbench_algorithms.interface.criteria import SCORES, TESTS
from bnbench_networks.errors import UserError, unknown


@dataclass(frozen=True)
class Option:
    """A setting of a method, which `--set` and an experiment's `options` can change."""

    name: str
    type: Any
    default: Any
    help: str
    constraint: bool = False  # a method that lacks it must refuse the run, not ignore it
    choices: Collection[str] | None = None  # for names that users can add to

    def validate(self, value: Any) -> Any:
        """The value in its JSON form. Text, as from a command line, is converted."""
        import pydantic

        if isinstance(value, str) and self.choices is not None and value not in self.choices:
            raise unknown(self.name, value, self.choices)
        if isinstance(value, str) and self.default == []:
            value = _parse_groups(value)
        checker = self._checker
        try:
            return checker.dump_python(checker.validate_python(value), mode="json")
        except pydantic.ValidationError as error:
            cause = error.errors()[0]["msg"]
            raise UserError(f"Bad {self.name} {value!r}: {cause}. It is {self.help}.") from None

    @cached_property
    def _checker(self) -> Any:
        import pydantic

        return pydantic.TypeAdapter(self.type, config={"allow_inf_nan": False})

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_checker"}


def _parse_groups(text: str) -> Any:
    """Read `A->B,B->C` as arcs, `A,B;C` as tiers, or JSON for names that hold those signs."""
    if text.lstrip().startswith("["):
        try:
            return json.loads(text)
        except ValueError:
            return text
    outer, inner = (",", "->") if "->" in text else (";", ",")
    groups = text.replace("-->", "->").split(outer)
    return [[name.strip() for name in group.split(inner)] for group in groups if group.strip()]


def resolve(options: Sequence[Option], given: Mapping[str, Any]) -> dict[str, Any]:
    """The value of every option: the one given, checked, or else its default."""
    known = {option.name: option for option in options}
    for name in given:
        if name not in known:
            raise unknown("option", name, known)
    return {
        name: option.validate(given[name]) if name in given else option.default
        for name, option in known.items()
    }


def _one_of(names: Iterable[str]) -> Any:
    return Literal[tuple(names)]


Count = Annotated[int, Ge(0)]
Share = Annotated[float, Gt(0), Lt(1)]
_Arcs = list[tuple[str, str]]

ALPHA = Option("alpha", Share, 0.05, "the significance level of the tests")
NATIVE_ALPHA = Option("alpha", Share | None, None, f"{ALPHA.help}; by default the test sets it")
MAX_DEPTH = Option("max_depth", Count | None, None, "the size of the largest conditioning set")
ISS = Option("iss", Annotated[float, Gt(0)], 1.0, "the prior's equivalent sample size")
HOLDOUT = Option("holdout", Share, 0.2, "the share of rows that pred-loglik holds out")
TABU = Option("tabu", Annotated[int, Ge(1), Lt(10**6)], 15, "the length of the tabu list")
RESTARTS = Option("restarts", Count, 5, "the number of random restarts")
PERTURB = Option("perturb", Annotated[int, Ge(1)], 3, "the number of random moves in a restart")

SEM_ITERATIONS = Option("iterations", Annotated[int, Ge(1)], 15, "the most rounds of structural EM")
ITERATIONS = Option("iterations", Annotated[int, Ge(1)], 100, "the most iterations")
SAMPLES = Option("samples", Annotated[int, Ge(1), Lt(10**10)], 10_000, "the samples for a query")
SMOOTHING = Option(
    "smoothing", Annotated[float, Ge(0)], 1.0, "the count added to each cell of a table"
)

_RESTRICTIONS = (
    *("pc", "gs", "iamb", "fast-iamb", "inter-iamb", "iamb-fdr", "mmpc", "si-hiton-pc", "hpc"),
    *("chow-liu", "aracne"),
)
TEST = Option(
    "test", str | None, None, "a hybrid's test, if its criterion is a score", choices=TESTS
)
SCORE = Option("score", str, "bic", "a hybrid's score, if its criterion is a test", choices=SCORES)
RESTRICT = Option("restrict", _one_of(_RESTRICTIONS), "si-hiton-pc", "rsmax2's first phase")
MAXIMIZE = Option("maximize", _one_of(["hc", "tabu", "gsrr"]), "hc", "rsmax2's search")

PENALTY = Option("penalty", Annotated[float, Gt(0)], 1.0, "the multiple of bic's usual penalty")
GAMMA = Option(
    "gamma", Annotated[float, Ge(0), Le(1)], 0.0, "the weight of extended BIC's further penalty"
)
GRAPH_PRIOR = Option(
    "graph_prior", _one_of(["uniform", "vsp", "marginal"]), "uniform", "a Bayesian score's prior"
)
BETA = Option("beta", Share | None, None, "the probability of an arc under graph_prior")
PATIENCE = Option(
    "patience", Annotated[int, Ge(1)] | None, None, "the most moves with no gain; by default tabu"
)
SECONDS = Option("seconds", Annotated[float, Gt(0)] | None, None, "the wall time to search for")
TUCKS = Option("tucks", Annotated[int, Ge(1)], 3, "the depth of GRaSP's search")
COLLIDERS = Option(
    "colliders", _one_of(["sepsets", "majority"]), "sepsets", "the rule that finds colliders"
)
NATIVE_COLLIDERS = Option("colliders", _one_of(["max-p", "sepsets"]), "max-p", COLLIDERS.help)

REQUIRED = Option("required", _Arcs, [], "the arcs to keep, as 'A->B,B->C'", True)
FORBIDDEN = Option("forbidden", _Arcs, [], "the arcs to rule out, as 'A->B,B->A'", True)
TIERS = Option("tiers", list[list[str]], [], "groups from first to last, as 'A,B;C;D,E'", True)
MAX_PARENTS = Option("max_parents", Count | None, None, "the most parents of a node", True)
START = Option("start", str | _Arcs, [], "the starting DAG: arcs or a model string", True)

TEST_OPTIONS = (ALPHA, MAX_DEPTH)
NATIVE_TEST_OPTIONS = (NATIVE_ALPHA, MAX_DEPTH)
SCORE_OPTIONS = (ISS, HOLDOUT)
ARC_CONSTRAINTS = (REQUIRED, FORBIDDEN, TIERS)
CONSTRAINTS = (*ARC_CONSTRAINTS, MAX_PARENTS, START)
HYBRID_OPTIONS = (TEST, SCORE, MAX_PARENTS, START)
RSMAX2_OPTIONS = (*HYBRID_OPTIONS, RESTRICT, MAXIMIZE, TABU, RESTARTS, PERTURB)
