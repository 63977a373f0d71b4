"""The guide's scenarios."""

import csv
from functools import cache
from typing import NamedTuple

from bnbench.sweep.probing import ProbedTable
from bnbench.tasks.task import Guidance
from bnbench_algorithms.interface.structure import FAMILIES
from bnbench_experiments import PUBLISHED_GUIDE

FEW, FAR = "few rows", "far from normal"


class Scenario(NamedTuple):
    """A row of the guide, in the words of the published one."""

    table: str
    method: str
    data: str
    size: str
    complete_data: str
    evidence: str
    condition: str = ""  # FEW or FAR, for structure learning; the thesis's scenarios have neither

    @property
    def case(self) -> "Scenario":
        """What gets one recommendation: the three families of learners count as one."""
        return self._replace(method="structure") if self.method in FAMILIES else self


@cache
def published_guide() -> dict[Scenario, list[str]]:
    """Every scenario, with the R packages that the thesis ticked."""
    with PUBLISHED_GUIDE.open(encoding="utf-8") as file:
        return {Scenario(*row[:-1]): row[-1].split() for row in list(csv.reader(file))[1:]}


def scenario_of(guidance: Guidance, area: str, table: ProbedTable, soft: bool = False) -> Scenario:
    """With the fields that the published table has."""
    whole = (
        guidance.table,
        area,
        "continuous" if table.kind == "gaussian" else table.kind,
        table.size,
        "yes" if table.complete else "no",
        "soft" if soft else "hard",
    )
    sample = next(row for row in published_guide() if row.table == guidance.table)
    plain = Scenario(*(ours if used else "" for ours, used in zip(whole, sample[:-1], strict=True)))
    condition = FAR if table.far_from_normal else FEW if table.few_rows else ""
    return plain._replace(condition=condition) if area in FAMILIES else plain
