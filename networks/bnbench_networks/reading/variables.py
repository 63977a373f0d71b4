"""A finished column."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Variable(NamedTuple):
    """Codes into `states`, or values if there are no states.

    `levels` are the numbers that the states stand for, if they do. `is_declared` says that the
    states came with the table, and were not found in its cells.
    """

    cells: np.ndarray
    states: tuple[str, ...] | None = None
    ordered: bool = False
    levels: NDArray[np.float64] | None = None
    is_declared: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.states is None or self.levels is not None

    def numbers(self) -> NDArray[np.float64]:
        """The values of a numeric column, with NaN for a missing cell."""
        return self.cells if self.levels is None else np.append(self.levels, np.nan)[self.cells]
