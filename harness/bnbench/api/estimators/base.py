"""scikit-learn's side of a classifier: X and y become tables, coded alike in every call."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from bnbench.api.calling import check_seed, logging_notes
from bnbench.api.estimators.coding import Coded, Columns, classes_of, columns_of, label_of, table_of
from bnbench_networks.dataset import Dataset, check_shape
from bnbench_networks.errors import UserError, listing, unknown

Categorical = str | Sequence[str | int]

log = logging.getLogger("bnbench")


class BaseClassifier(ClassifierMixin, BaseEstimator, ABC):
    categorical: Categorical
    unknown: str

    @abstractmethod
    def _fit(self, data: Dataset) -> None:
        """The class is the last column."""

    @abstractmethod
    def _probabilities(self, test: Dataset) -> np.ndarray: ...

    def _class_name(self, y: Any, taken: Sequence[str]) -> str:
        name = y.name if isinstance(getattr(y, "name", None), str) else "class"
        while name in taken:
            name += "_"
        return name

    def _find_states(self, columns: Columns) -> dict[str, list[str] | None]:
        chosen = self.categorical
        if isinstance(chosen, str) and chosen not in ("auto", "all"):
            raise UserError(f"categorical is 'auto', 'all' or a list of columns, not {chosen!r}.")
        names = list(columns)
        if isinstance(chosen, str):
            listed = {n for n in names if chosen == "all" or columns[n].has_few_whole_numbers()}
        else:
            for column in chosen:
                if column not in names and column not in range(len(names)):
                    raise unknown("column", str(column), names)
            listed = {c if isinstance(c, str) else names[c] for c in chosen}
        return {
            name: column.labelled()[1] if name in listed or not column.is_numeric else None
            for name, column in columns.items()
        }

    def fit(self, X: Any, y: Any) -> Self:
        if self.unknown not in ("error", "missing"):
            raise UserError(f"unknown is 'error' or 'missing', not {self.unknown!r}.")
        columns, rows = self._columns(X, y=y, reset=True)
        self.classes_, codes = classes_of(y)
        if rows != len(codes):
            check_consistent_length(range(rows), codes)
        self.target_ = self._class_name(y, list(columns))
        self.states_ = self._find_states(columns)
        classes = {self.target_: (codes, [label_of(value) for value in self.classes_])}
        with logging_notes():
            self._fit(table_of(self._coded(columns) | classes))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        test = table_of(self._coded(self._columns(X, reset=False)[0]))
        with logging_notes():
            return self._probabilities(test)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _columns(self, X: Any, **checks: Any) -> tuple[Columns, int]:
        """And the number of rows."""
        table = X
        if not isinstance(X, pd.DataFrame):
            # As objects, or a list that has text in it would turn all into text.
            kind = object if isinstance(X, list | tuple) else None
            table = pd.DataFrame(check_array(X, dtype=kind, ensure_all_finite=False))
        if checks["reset"] or not self._has_fitted_names(X):
            validate_data(self, X, skip_check_array=True, **checks)
        if hasattr(self, "feature_names_in_"):
            names = self.feature_names_in_.tolist()
        else:
            names = [f"x{i}" for i in range(table.shape[1])]
        check_shape(names, len(table))
        return dict(zip(names, columns_of(table), strict=True)), len(table)

    def _has_fitted_names(self, X: Any) -> bool:
        if not isinstance(X, pd.DataFrame) or not hasattr(self, "feature_names_in_"):
            return False
        return bool(X.columns.tolist() == self.feature_names_in_.tolist())

    def _coded(self, columns: Columns) -> dict[str, Coded]:
        coded: dict[str, Coded] = {}
        for name, states in self.states_.items():
            if states is None:
                coded[name] = columns[name].numbers(name), None
                continue
            codes, labels = columns[name].labelled()
            if labels != states:
                position = {state: code for code, state in enumerate(states)}
                known = np.array([*(position.get(label, -1) for label in labels), -1])[codes]
                if len(strangers := codes[(codes >= 0) & (known < 0)]):
                    self._report(name, [repr(labels[code]) for code in np.unique(strangers)])
                codes = known
            coded[name] = codes, states
        return coded

    def _report(self, name: str, strangers: list[str]) -> None:
        fault = f"Column {name!r} has {listing(strangers)}, which is not among its states"
        advice = (
            "Declare states with the category dtype; or, to keep numbers continuous, pass "
            "categorical=[]."
        )
        if self.unknown == "error":
            raise UserError(f"{fault}. {advice}")
        log.warning(f"{fault}, and so counts as missing. {advice}")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def seed_from(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        check_seed(int(random_state))
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
