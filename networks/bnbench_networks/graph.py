"""A graph over named nodes: what learners return, and what files and records hold."""

from __future__ import annotations

import graphlib
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

from bnbench_networks.errors import UserError, unknown
from bnbench_networks.pdag import Pdag
from bnbench_networks.picture import Drawable, Picture, Stroke, key_to_marks, undecided_stroke

if TYPE_CHECKING:
    import networkx as nx

GraphKind = Literal["dag", "cpdag", "skeleton", "pag"]
Edge = tuple[str, str, str]

ARC, LINE = "-->", "---"
_MARKS: dict[GraphKind, tuple[str, ...]] = {
    "dag": (ARC,),
    "cpdag": (ARC, LINE),
    "skeleton": (LINE,),
    "pag": (ARC, LINE, "<->", "o->", "o-o", "--o"),
}
_MIRROR = str.maketrans("<>", "><")
_FAMILY = re.compile(r"\s*\[([^\[\]|]+)(?:\|([^\[\]|]+))?\]\s*")


class InvalidGraphError(UserError):
    """The edges do not make a graph of the stated kind."""


def mirror(mark: str) -> str:
    """The same edge's mark, read from its other end."""
    return mark[::-1].translate(_MIRROR)


@dataclass(frozen=True, init=False, eq=False)
class Graph(Drawable):
    """Edges are `(from, mark, to)`, or `(from, to)` for an arc. Nothing is ever repaired.

    Without `kind`, it is the first of dag, cpdag and pag that allows all the marks.
    `cuts` has the cut points of discretised nodes, for `fit`. They play no part in comparisons.
    """

    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]
    kind: GraphKind
    cuts: Mapping[str, tuple[float, ...]]

    def __init__(
        self,
        nodes: Iterable[str],
        edges: Iterable[Sequence[str]] = (),
        kind: GraphKind | None = None,
    ) -> None:
        position = {node: i for i, node in enumerate(dict.fromkeys(nodes))}
        by_pair: dict[frozenset[str], Edge] = {}
        for given in edges:
            edge = _canonical(given, position)
            other = by_pair.setdefault(frozenset(edge[::2]), edge)
            if other != edge:
                raise InvalidGraphError(f"Both {' '.join(other)} and {' '.join(edge)} are given.")
        ordered = sorted(by_pair.values(), key=lambda e: (position[e[0]], position[e[2]]))
        marks = {mark for _, mark, _ in ordered}
        kind = kind or next(name for name, allowed in _MARKS.items() if marks <= set(allowed))
        if kind not in _MARKS:
            raise unknown("kind of graph", kind, _MARKS)
        for edge in ordered:
            if edge[1] not in _MARKS[kind]:
                raise InvalidGraphError(f"A {kind} cannot have the edge {' '.join(edge)}.")
        object.__setattr__(self, "nodes", tuple(position))
        object.__setattr__(self, "edges", tuple(ordered))
        object.__setattr__(self, "kind", kind)
        object.__setattr__(self, "cuts", {})
        # Sampling error can leave a cycle in a PAG, by its own rules.
        if kind != "pag" and not _is_acyclic(self.nodes, self.arcs()):
            self.topological_order()  # its error names the cycle

    def __eq__(self, other: object) -> bool:
        """Nodes match by name, in any order."""
        if not isinstance(other, Graph):
            return NotImplemented
        same_nodes = set(self.nodes) == set(other.nodes)
        return same_nodes and self.kind == other.kind and self.marks() == other.marks()

    def with_cuts(self, cuts: Mapping[str, tuple[float, ...]]) -> Self:
        graph = object.__new__(type(self))
        own = {node: cuts[node] for node in self.nodes if node in cuts} if cuts else {}
        vars(graph).update(vars(self), cuts=own)
        return graph

    def in_order(self, nodes: Sequence[str]) -> Graph:
        """A plain graph, without cuts, that has these edges and lists its nodes in this order."""
        if tuple(nodes) != self.nodes or self.kind not in _MARKS:
            return Graph(nodes, self.edges, self.kind)
        return _unchecked(self.nodes, self.edges, self.kind)

    def marks(self) -> dict[tuple[str, str], str]:
        """Each edge's mark, keyed by its two nodes in alphabetical order."""
        return {(min(a, b), max(a, b)): m if a < b else mirror(m) for a, m, b in self.edges}

    def arcs(self) -> list[tuple[str, str]]:
        return [(a, b) for a, mark, b in self.edges if mark == ARC]

    def parents(self) -> dict[str, list[str]]:
        parents: dict[str, list[str]] = {node: [] for node in self.nodes}
        for parent, mark, child in self.edges:
            if mark == ARC:
                parents[child].append(parent)
        return parents

    def topological_order(self) -> list[str]:
        try:
            return list(graphlib.TopologicalSorter(self.parents()).static_order())
        except graphlib.CycleError as error:
            cycle = " -> ".join(error.args[1])
            raise InvalidGraphError(f"The graph has a cycle: {cycle}.") from None

    def skeleton(self) -> Graph:
        return Graph(self.nodes, ((a, LINE, b) for a, _, b in self.edges), "skeleton")

    def cpdag(self) -> Graph:
        return Graph.from_pdag(self.nodes, self.to_pdag().cpdag(), "cpdag")

    def extension(self) -> Graph | None:
        """A DAG in this graph's equivalence class, or None if the class is empty."""
        if self.kind == "dag":
            return self
        dag = self.to_pdag().extension()
        return Graph.from_pdag(self.nodes, dag, "dag") if dag else None

    def d_separated(self, x: str, y: str, given: Iterable[str] = ()) -> bool:
        import networkx as nx

        return bool(nx.is_d_separator(self._as_dag().to_networkx(), {x}, {y}, set(given)))

    def picture(self, undecided: Iterable[tuple[str, str]] = ()) -> Picture:
        """The `undecided` arcs are drawn without their direction."""
        doubted = set(undecided)
        strokes = [
            undecided_stroke(a, b) if (a, b) in doubted else Stroke(a, mark, b)
            for a, mark, b in self.edges
        ]
        return Picture(self.nodes, strokes, key_to_marks(strokes))

    def to_networkx(self) -> nx.DiGraph:
        """A DiGraph whose edges carry their `mark`. A line appears in both directions."""
        import networkx as nx

        graph = nx.DiGraph()
        graph.add_nodes_from(self.nodes)
        graph.add_edges_from((a, b, {"mark": mark}) for a, mark, b in self.edges)
        graph.add_edges_from((b, a, {"mark": m}) for a, m, b in self.edges if m == mirror(m))
        return graph

    def to_pdag(self) -> Pdag:
        if self.kind in ("skeleton", "pag"):
            raise UserError(f"This needs a DAG or a CPDAG, and the graph is a {self.kind}.")
        position = {node: i for i, node in enumerate(self.nodes)}
        arcs, lines = (
            [(position[a], position[b]) for a, mark, b in self.edges if mark == wanted]
            for wanted in (ARC, LINE)
        )
        return Pdag(len(self.nodes), arcs, lines)

    @classmethod
    def from_pdag(cls, nodes: Sequence[str], pdag: Pdag, kind: GraphKind) -> Graph:
        arcs, lines = pdag.arcs(), pdag.lines()
        pairs = sorted(arcs + lines) if lines else arcs
        edges = [(nodes[a], LINE if b in pdag.undirected[a] else ARC, nodes[b]) for a, b in pairs]
        # These are in order already. Anything doubtful is left to the constructor's checks.
        allowed = _MARKS.get(kind, ())
        if (
            cls is Graph
            and allowed
            and (ARC in allowed or not arcs)
            and (LINE in allowed or not lines)
            and len(set(nodes)) == len(nodes)
            and sum(map(len, pdag.adjacent)) == 2 * len(pairs)
            and _is_acyclic(pdag.nodes, arcs)
        ):
            return _unchecked(tuple(nodes), tuple(edges), kind)
        return cls(nodes, edges, kind)

    @classmethod
    def from_model_string(cls, text: str) -> Graph:
        """Read `[A][B|A][C|A:B]`: each node once, with its parents after the bar."""
        if not text.strip() or _FAMILY.sub("", text):
            raise UserError(f"{text[:60]!r} is not a model string such as '[A][B|A][C|A:B]'.")
        families: dict[str, list[str]] = {}
        for node, parents in _FAMILY.findall(text):
            if node.strip() in families:
                raise UserError(f"The model string lists {node!r} twice.")
            families[node.strip()] = [name.strip() for name in parents.split(":") if parents]
        return cls(families, ((p, node) for node in families for p in families[node]), "dag")

    def model_string(self) -> str:
        dag = self._as_dag()
        for node in dag.nodes:
            if set(node) & set("[]|:") or node != node.strip():
                raise UserError(f"A model string cannot hold the name {node!r}.")
        parents = dag.parents()
        return "".join(
            f"[{node}|{':'.join(parents[node])}]" if parents[node] else f"[{node}]"
            for node in dag.topological_order()
        )

    def _as_dag(self) -> Graph:
        dag = self.extension()
        if dag is None:
            raise UserError("No DAG has this graph's edges and v-structures.")
        return dag


def _unchecked(nodes: tuple[str, ...], edges: tuple[Edge, ...], kind: GraphKind) -> Graph:
    graph = Graph.__new__(Graph)
    vars(graph).update(nodes=nodes, edges=edges, kind=kind, cuts={})
    return graph


def _is_acyclic(nodes: Sequence[Hashable], arcs: Iterable[tuple[Hashable, Hashable]]) -> bool:
    """By Kahn's algorithm, in a fraction of graphlib's time."""
    children: dict[Hashable, list[Hashable]] = {node: [] for node in nodes}
    unplaced_parents = dict.fromkeys(nodes, 0)
    for parent, child in arcs:
        children[parent].append(child)
        unplaced_parents[child] += 1
    placed = [node for node, count in unplaced_parents.items() if not count]
    for node in placed:
        for child in children[node]:
            unplaced_parents[child] -= 1
            if not unplaced_parents[child]:
                placed.append(child)
    return len(placed) == len(nodes)


def _canonical(edge: Sequence[str], position: dict[str, int]) -> Edge:
    if isinstance(edge, str) or not hasattr(edge, "__len__") or len(edge) not in (2, 3):
        raise InvalidGraphError(f"An edge is (from, to) or (from, mark, to), not {edge!r}.")
    a, *middle, b = map(str, edge)
    mark = middle[0] if middle else ARC
    for node in (a, b):
        if node not in position:
            raise InvalidGraphError(str(unknown("node", node, position)))
    if a == b:
        raise InvalidGraphError(f"The graph joins {a} to itself.")
    if mark == ARC:
        return a, mark, b
    if mark not in _MARKS["pag"] or (mark == mirror(mark) and position[a] > position[b]):
        a, mark, b = b, mirror(mark), a
    if mark not in _MARKS["pag"]:
        raise InvalidGraphError(str(unknown("edge mark", mirror(mark), _MARKS["pag"])))
    return a, mark, b
