"""What all native classifiers do around their own model."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bnbench_algorithms.interface.notes import note
from bnbench_algorithms.native.classifiers.aode import Averaged
from bnbench_algorithms.native.classifiers.augmented import Augmented, Structure
from bnbench_algorithms.steps.discretisation import Cuts, apply_cuts, find_cuts
from bnbench_networks.dataset import Dataset
from bnbench_networks.errors import listing

Model = Augmented | Averaged


class Fitted(NamedTuple):
    model: Model
    predictors: tuple[str, ...]
    cuts: Cuts

    def probabilities(self, test: Dataset) -> np.ndarray:
        """[row, class]."""
        if test.names != self.predictors:
            test = test.select(self.predictors)
        if self.cuts:
            test = apply_cuts(test, self.cuts)
        return posterior(self.model.log_joint(test), self.model.prior)


def fit_model(
    data: Dataset, learn: Callable[[Dataset], Model], smoothing: float, levels: int | None
) -> Fitted:
    """With `levels`, continuous predictors are cut at that many quantiles."""
    useless = _useless(data)
    if useless:
        note(f"Constant or empty in the training rows, and so left out: {listing(useless)}.")
        data = data.select(name for name in data.names if name not in useless)
    cuts = find_cuts(data, "quantile", levels) if levels else {}
    if cuts:
        note(f"Continuous predictors were cut into {levels} intervals at training quantiles.")
        data = apply_cuts(data, cuts)
    predictors = data.names[:-1]
    model = learn(data) if predictors else Augmented(data, Structure({}), smoothing)
    return Fitted(model, predictors, cuts)


def _useless(data: Dataset) -> list[str]:
    """Continuous columns that do not vary, and categorical ones with no states."""
    constant = data.constants if len(data.values) else ()
    columns = zip(data.names, data.states, strict=True)
    return [name for name, own in columns if (name in constant if own is None else not own)]


def posterior(log_joint: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """[row, class], from [class, row], which it overwrites."""
    top = log_joint.max(axis=0)
    impossible = ~np.isfinite(top)
    if impossible.any():
        note("Rows that are impossible under every class were given the classes' prior.")
        top[impossible] = log_joint[:, impossible] = 0
    log_joint -= top
    joint = np.exp(log_joint, out=log_joint)
    joint /= joint.sum(axis=0)
    joint[:, impossible] = prior[:, None]
    return joint.T
