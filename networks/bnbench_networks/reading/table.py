"""Put columns together as a Dataset."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bnbench_networks.dataset import MAX_COLUMNS, Dataset
from bnbench_networks.errors import UserError, listing
from bnbench_networks.reading import interventions
from bnbench_networks.reading.cells import clean
from bnbench_networks.reading.columns import Column
from bnbench_networks.reading.limits import too_wide
from bnbench_networks.reading.numerals import Numerals
from bnbench_networks.reading.options import ReadOptions
from bnbench_networks.reading.spellings import Spellings
from bnbench_networks.reading.summaries import check_rows
from bnbench_networks.reading.variables import Variable

# What pandas calls an index column that it has read back.
_UNNAMED = re.compile(r"(Unnamed: \d+)?")


class Table:
    """`names` has each column that is kept, by its position in the header.

    A column's cells go to its collector, unless it comes finished.
    """

    def __init__(
        self,
        header: Sequence[str],
        row_numbers: Sequence[int],
        options: ReadOptions,
        numerals: Numerals,
    ) -> None:
        self.row_numbers, self.options, self.numerals = row_numbers, options, numerals
        header = list(map(clean, header))
        names = [cell or f"column{at + 1}" for at, cell in enumerate(header)]
        self._special = special = options.special
        dropped = set(options.drop) - special
        if nodes := options.nodes:  # a network has no use for other columns, whatever they hold
            if nodes.keys().isdisjoint(names):
                raise UserError(f"No column is named after one of the nodes: {listing(nodes)}.")
            dropped |= set(names).difference(nodes, special, options.indicator)
        self._repeats = _rename_repeats(names, dropped)
        options.check_names(dict.fromkeys(names))
        kept = {at: name for at, name in enumerate(names) if name not in dropped}
        if not set(kept.values()) - special - set(options.indicator):
            raise UserError("No column is left to be a variable.")
        if len(kept) > MAX_COLUMNS:
            raise too_wide(len(kept))
        unnamed = {at for at, cell in enumerate(header) if _UNNAMED.fullmatch(cell)}
        for at in sorted(unnamed):
            if at in kept and kept[at] not in options.declared:
                raise UserError(
                    f"Column {at + 1} has no name, like the row identifiers that R and pandas "
                    f"write. Use --drop {kept[at]!r}, name it, or use --header-row if the names "
                    "are elsewhere."
                )
        self._numbered = [
            name
            for at, name in enumerate(names)
            if name not in special and (at in kept or at not in unnamed)
        ]
        self.names = kept
        self.finished: dict[int, Variable] = {}
        self.markers_found: dict[int, set[str]] = {}  # of the finished columns that had any
        self._collectors: dict[int, Spellings] = {}

    def collector(self, at: int) -> Spellings:
        if at not in self._collectors:
            name, rows = self.names[at], self.row_numbers
            self._collectors[at] = (
                Spellings(name, rows)
                if name in self._special
                else Column(name, rows, self.options, self.numerals)
            )
        return self._collectors[at]

    @cached_property
    def columns(self) -> dict[int, Spellings]:
        """A collector for each column."""
        return {at: self.collector(at) for at in self.names}

    def finish(self) -> tuple[Dataset, list[str]]:
        """The table, and notes on how its cells were read."""
        options, rows = self.options, len(self.row_numbers)
        if not rows:
            raise UserError("The table has no rows of data.")
        by_name = {column.name: column for column in self._collectors.values()}
        variables = {}
        for at, name in self.names.items():
            if at in self.finished:
                variables[name] = self.finished[at]
            elif isinstance(column := self.collector(at), Column):
                variables[name] = column.finish()
                self.markers_found[at] = column.markers_found
        self.numerals.settle()
        # A table that is put to a network gets an answer for each of its rows.
        if not options.nodes:
            check_rows(variables, self.row_numbers, options.keep_row)
            interventions.refuse_unmarked_targets(variables, options)
        notes = self._notes()
        repeats = [name for name in self._repeats if name in variables]
        marks = interventions.take_indicators(variables, repeats, options, notes)
        if options.interventions is not None:
            targets = by_name[options.interventions]
            named = interventions.from_targets(targets, self._numbered, options, notes)
            marks |= {name: marks.get(name, False) | rows for name, rows in named.items()}
        codes = [v.cells for v in variables.values() if v.states is not None]
        values = [v.cells for v in variables.values() if v.states is None]
        data = Dataset(
            tuple(variables),
            tuple([variable.states for variable in variables.values()]),
            np.array(codes, np.int16).reshape(len(codes), rows),
            np.array(values, np.float64).reshape(len(values), rows),
            frozenset([name for name, variable in variables.items() if variable.ordered]),
            {name: marks[name] for name in variables if name in marks and marks[name].any()},
        )
        if options.time is not None:
            from bnbench_networks.reading.times import in_time_order

            data = in_time_order(data, by_name[options.time], options)
        return data, notes

    def _notes(self) -> list[str]:
        places = defaultdict(list)
        for at in sorted(self.markers_found):
            for marker in self.markers_found[at]:
                places[marker].append(repr(self.names[at]))
        notes = [
            f"{repr(marker) if marker else 'blank'} is missing in {listing(places[marker], 4)}"
            for marker in sorted(places)
        ]
        if found := self.numerals.grouped_columns:
            grouped = [repr(name) for name in self.names.values() if name in found]
            notes.append(f"thousands separators in {listing(grouped, 4)}")
        return notes


def _rename_repeats(names: list[str], dropped: set[str]) -> list[str]:
    """A name may come twice, since its second column may mark interventions."""
    seen, taken, repeats = set(), set(names), list[str]()
    if len(taken) == len(names):
        return repeats
    for at, name in enumerate(names):
        if name in seen and name not in dropped:
            names[at] += interventions.REPEAT
            if names[at] in taken:
                raise interventions.repeated(name)
            taken.add(names[at])
            repeats.append(names[at])
        seen.add(name)
    return repeats
