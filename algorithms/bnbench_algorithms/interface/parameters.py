"""The parameter-learning task: a table and a DAG in, a network out."""

from dataclasses import dataclass

from bnbench_algorithms.interface.adapter import Adapter, Problem
from bnbench_networks.graph import Graph
from bnbench_networks.network import Network


@dataclass(frozen=True, kw_only=True)
class ParameterProblem(Problem):
    """The DAG's nodes are the table's columns. A hidden node is a column with no values."""

    graph: Graph

    @property
    def fingerprint(self) -> str:
        return self.data.fingerprint + repr(self.graph.edges)


class ParameterLearner(Adapter[Network]):
    """The base class of a method that fits a given graph's distributions to a table."""

    task = "parameters"
