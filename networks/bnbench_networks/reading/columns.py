"""Decide what kind of variable a column is, and stop where that is ambiguous."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from bnbench_networks.dataset import MAX_STATES, MAX_WHOLE_STATES, MISSING
from bnbench_networks.errors import UserError, listing
from bnbench_networks.intervals import cut_points
from bnbench_networks.reading.cells import (
    BOOLEANS,
    clean,
    likeness,
    looks_numeric,
    spell,
    to_number,
    to_numbers,
)
from bnbench_networks.reading.numerals import Numerals
from bnbench_networks.reading.options import ReadOptions
from bnbench_networks.reading.spellings import Spellings
from bnbench_networks.reading.summaries import SummaryRow, names_a_summary
from bnbench_networks.reading.variables import Variable

_GLANCE = 32
_IDENTIFIER_NAME = re.compile(r"(?i:(.*[\W_])?id|row([\W_]?(names?|number))?)|.*[a-z]I[Dd]")


class Column(Spellings):
    """Takes a column's text in batches, and keeps only numbers once it is surely continuous."""

    def __init__(
        self, name: str, row_numbers: Sequence[int], options: ReadOptions, numerals: Numerals
    ) -> None:
        super().__init__(name, row_numbers)
        self.is_node = name in options.nodes
        order = options.nodes.get(name) or options.ordered.get(name, ())
        self.order = tuple(clean(str(label)) for label in order)
        # A node that was cut into intervals takes numbers, the intervals' names, or both.
        self.cuts = cut_points(self.order)
        self.declared_categorical = self.cuts is None and (
            name in options.categorical or bool(order)
        )
        self.declared_continuous = name in options.continuous or (self.is_node and not order)
        self.markers = options.markers.difference(self.order) if order else options.markers
        self.markers_found: set[str] = set()
        self.has_default_markers = options.missing is None
        self.kept_rows = options.keep_row
        self.leaves_out_rows = not options.nodes
        self.numerals, self.decimal = numerals, numerals.decimal
        # In a series, no later row may change how an earlier number is read.
        self.most_whole_states = 0 if options.time else MAX_WHOLE_STATES
        # What is known of each spelling so far; a missing cell has the empty label.
        self.labels: list[str] = []
        self.numeric_labels: set[str] = set()
        self.values: list[NDArray[np.float64]] = []

    def add_coded(self, cells: Sequence[str], codes: np.ndarray | None) -> None:
        if self.values:
            self._add_numbers(cells, codes)
            return
        super().add_coded(cells, codes)
        if len(self.spellings) > len(self.labels):
            self._note_new_spellings()

    def add_values(self, values: NDArray[np.float64]) -> None:
        """Finite numbers, with NaN for a missing cell. Any earlier cells are numbers too."""
        self.declared_continuous |= self.cuts is not None
        self.values.append(values)

    def finish(self) -> Variable:
        observed = set(self.labels) - {""}
        if not self.values:
            if self.cuts is not None and observed and observed.isdisjoint(self.order):
                self.declared_continuous = True
            elif self.order:
                return self._in_declared_order()
            elif not observed:
                raise self._empty()
            elif not self._holds_numbers(observed):
                return self._as_text(sorted(observed))
            self._switch_to_numbers()
        values = np.concatenate(self.values) if len(self.values) > 1 else self.values[0]
        self.values.clear()
        return self._as_numbers(self._without_markers(values))

    def _without_markers(self, values: np.ndarray) -> np.ndarray:
        """Numeric markers match by value, so -999 covers -999.0."""
        for marker, number in _numeric_markers(self.markers, self.decimal):
            if (marked := values == number).any():
                self.markers_found.add(marker)
                values = np.where(marked, np.nan, values)
        return values

    def _note_new_spellings(self) -> None:
        for spelling in list(self.spellings)[len(self.labels) :]:
            label = clean(spelling)
            self.labels.append("" if label in self.markers else label)
            if label in self.markers:
                self.markers_found.add(label)
            if self.cuts is not None:
                continue
            if looks_numeric(self.labels[-1]):
                self.numeric_labels.add(label)
            many_numbers = len(self.numeric_labels) > MAX_WHOLE_STATES
            if self.declared_continuous or (many_numbers and not self.declared_categorical):
                self._switch_to_numbers()
                return
        many = self.cuts is None and len(self.labels) > MAX_STATES
        if many and len(set(self.labels) - {""}) > MAX_STATES:
            raise too_many_labels(self.name)

    def _holds_numbers(self, observed: set[str]) -> bool:
        if not self.declared_categorical:
            return 2 * len(self.numeric_labels) >= len(observed)
        numbers = {to_number(label, decimal=self.decimal) for label in observed}
        # Codes such as 1.1 and 1.10, or 01 and 1, stay apart as text.
        return (
            None not in numbers
            and self.numeric_labels == observed
            and len(numbers) == len(observed)
        )

    def _switch_to_numbers(self) -> None:
        self._add_numbers(list(self.spellings), np.concatenate(self.batches))
        self.spellings.clear()
        self.batches.clear()

    def _add_numbers(self, cells: Sequence[str], codes: np.ndarray | None) -> None:
        def row(at: int) -> int:
            if codes is not None:
                at = int((codes % np.int64(len(cells)) == at).argmax())
            return self.row_numbers[sum(map(len, self.values)) + at]

        def fault(at: int, problem: str) -> UserError:
            return self.fault(cells[at], row(at), problem)

        try:
            numbers = to_numbers(cells, self.markers, self.decimal)
        except ValueError:
            plain = self.numerals.ungrouped(self.name, cells, fault)
            try:
                numbers = to_numbers(plain, self.markers, self.decimal)
            except ValueError:
                read = (to_number(cell, self.markers, self.decimal) for cell in plain)
                at = next(at for at, number in enumerate(read) if number is None)
                raise self._stray(cells[at], row(at)) from None
        if self.numerals.watches_points:
            self.numerals.watch_points(self.name, cells, fault)
        self.markers_found.update(
            cells[at].strip() for at in np.flatnonzero(np.isnan(numbers)).tolist()
        )
        self.values.append(numbers if codes is None else numbers.take(codes))

    def _stray(self, cell: str, row: int) -> UserError:
        if names_a_summary(clean(cell)) and self.leaves_out_rows and row not in self.kept_rows:
            # Among the numbers, a word such as "average" may also be somebody's answer.
            if row == self.row_numbers[-1] and "total" in cell.lower():
                return SummaryRow(row, "totals")
            problem = f"where a number is expected. Correct it, or use --skip-row {row}."
            return self.fault(cell, row, problem)
        other_mark = "," if self.decimal == "." else "."
        if not looks_numeric(clean(cell)):
            advice = f"Correct it, use --missing {clean(cell)[:60]!r} along with any other markers"
            advice += f", use --skip-row {row}"
        elif to_number(cell, decimal=other_mark) is None:
            advice = "Remove units, and thousands separators that are out of place"
        else:
            advice = f"Remove thousands separators, or use --decimal {other_mark!r}"
        problem = f"where a number is expected. {advice}, or use --categorical {self.name!r}."
        return self.fault(cell, row, problem)

    def _as_numbers(self, values: NDArray[np.float64]) -> Variable:
        if values.item(0) % 1 > 0 and not self.declared_categorical:  # as in most such columns
            return Variable(values)
        start = values[:_GLANCE]
        if np.isnan(start[0]) and not self.is_node and np.isnan(values).all():
            raise self._empty()
        if self.declared_continuous:
            return Variable(values)
        if not self.declared_categorical and (self._measures(start) or _has_fractions(values)):
            return Variable(values)
        levels = np.unique(values)
        levels = levels[~np.isnan(levels)]
        if not self.declared_categorical:
            self._refuse_row_numbers(values, levels)
            if len(levels) > self.most_whole_states:
                return Variable(values)
        if len(levels) > MAX_STATES:
            raise too_many_labels(self.name)
        # With few levels, counting those below a value is far quicker than a search.
        if len(levels) <= MAX_WHOLE_STATES:
            codes = np.full(len(values), MISSING, np.int8)
            for level in levels:
                codes += (values >= level).view(np.int8)
        else:
            codes = np.where(np.isnan(values), MISSING, levels.searchsorted(values))
        return Variable(codes, tuple(map(spell, levels.tolist())), True, levels)

    def _measures(self, start: np.ndarray) -> bool:
        """Whether the first cells show it: fractions, or many values of which one comes twice."""
        seen = start[~np.isnan(start)].tolist()
        if MAX_WHOLE_STATES < len(set(seen)) < len(seen):
            return not _IDENTIFIER_NAME.fullmatch(self.name)
        return _has_fractions(start)

    def _refuse_row_numbers(self, values: np.ndarray, levels: np.ndarray) -> None:
        many, unique = len(levels) > MAX_WHOLE_STATES, len(levels) == len(values)
        counts_rows = unique and (np.ptp(levels) == len(values) - 1 or (levels == values).all())
        if (many and counts_rows) or ((many or unique) and _IDENTIFIER_NAME.fullmatch(self.name)):
            raise self._identifier("--continuous" if many else "--categorical")

    def _empty(self) -> UserError:
        return UserError(f"Column {self.name!r} has no values. Use --drop {self.name!r}.")

    def _identifier(self, option: str) -> UserError:
        return UserError(
            f"Column {self.name!r} looks like an identifier or a row number. "
            f"Use --drop {self.name!r}, or {option} {self.name!r} if it is a variable. "
            f"If it orders a series, use --time {self.name!r}."
        )

    def _as_text(self, states: list[str]) -> Variable:
        if not self.declared_categorical:
            if all(state.upper() in BOOLEANS for state in states):
                self.labels = [label.upper() for label in self.labels]
                states = sorted({state.upper() for state in states})
            self._refuse_stars(states)
            many, unique = (
                len(states) > MAX_WHOLE_STATES,
                len(states) == sum(map(len, self.batches)),
            )
            if (many and unique) or ((many or unique) and _IDENTIFIER_NAME.fullmatch(self.name)):
                raise self._identifier("--categorical")
            self._refuse_near_twins()
        return self._coded(self.labels, tuple(states), ordered=False)

    def _refuse_stars(self, states: list[str]) -> None:
        if self.has_default_markers and "*" in self.markers_found and {"**", "***"} & set(states):
            row = self.first_row(list(map(clean, self.spellings)).index("*"))
            problem = (
                "which marks a missing cell, but also has more stars. List the table's markers, "
                "as in --missing NA, and include --missing '*' if it is one."
            )
            raise self.fault("*", row, problem)

    def _refuse_near_twins(self) -> None:
        first: dict[str, int] = {}
        for code, label in enumerate(self.labels):
            twin = first.setdefault(likeness(label), code) if label else code
            if self.labels[twin] != label:
                problem = (
                    f"but {self.labels[twin]!r} in row {self.first_row(twin)}. Spell them alike, "
                    f"or use --categorical {self.name!r} if they are different states."
                )
                raise self.fault(label, self.first_row(code), problem)

    def _in_declared_order(self) -> Variable:
        if len(self.order) > MAX_STATES:
            raise too_many_labels(self.name)
        labels = list(self.labels)
        shouted = {state.upper(): state for state in self.order}
        for code, label in enumerate(labels):
            if label and label not in self.order:
                if label.upper() in BOOLEANS and label.upper() in shouted:
                    labels[code] = shouted[label.upper()]
                    continue
                number = to_number(label, self.markers, self.decimal)
                if number is not None and self.cuts is not None:
                    absent = np.isnan(self._without_markers(np.array(number)))
                    labels[code] = "" if absent else self.order[bisect_left(self.cuts, number)]
                    continue
                if number is None or spell(number) not in self.order:
                    problem = "which --ordered doesn't list."
                    if self.is_node:
                        problem = f"but the node's states are {listing(self.order)}."
                    raise self.fault(label, self.first_row(code), problem)
                labels[code] = spell(number)
        return self._coded(labels, self.order, ordered=not self.is_node)

    def _coded(self, labels: list[str], states: tuple[str, ...], ordered: bool) -> Variable:
        codes = {state: code for code, state in enumerate(states)} | {"": MISSING}
        per_spelling = np.array([codes[label] for label in labels], np.int16)
        return Variable(self.expand(per_spelling), states, ordered)


def _has_fractions(values: np.ndarray) -> bool:
    return bool((np.floor(values) < values).any())


@cache
def _numeric_markers(markers: frozenset[str], decimal: str) -> list[tuple[str, float | None]]:
    return [(m, to_number(m, decimal=decimal)) for m in markers if looks_numeric(m)]


def too_many_labels(name: str) -> UserError:
    return UserError(
        f"Column {name!r} has more than {MAX_STATES:,} different labels, which is the limit. "
        f"Use --drop {name!r}, or group its labels."
    )
