"""The eight Bayesian network classifiers of the thesis. Their logic is in the files beside this."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le, Lt

from bnbench_algorithms.criteria.splits import deal_folds
from bnbench_algorithms.interface import registry
from bnbench_algorithms.interface.classification import ClassificationProblem, Classifier
from bnbench_algorithms.interface.options import SMOOTHING, Count, Option
from bnbench_algorithms.native.classifiers import searches
from bnbench_algorithms.native.classifiers.aode import Averaged
from bnbench_algorithms.native.classifiers.augmented import Augmented, Structure
from bnbench_algorithms.native.classifiers.chow_liu import chow_liu
from bnbench_algorithms.native.classifiers.fitted import Fitted, Model, fit_model
from bnbench_algorithms.native.classifiers.validation import Validation
from bnbench_algorithms.steps import LEVELS
from bnbench_networks.dataset import DATA_KINDS, Dataset
from bnbench_networks.errors import unknown

ROOT = Option("root", str | None, None, "the predictor at the root of the tree")
K = Option("k", Count, 2, "the most parents of a predictor, apart from the class")
INNER_FOLDS = Option(
    "inner_folds", Annotated[int, Ge(2), Le(100)], 5, "the folds of the search's cross-validation"
)
EPSILON = Option(
    "epsilon", Annotated[float, Ge(0), Lt(1)], 0.0, "the gain in accuracy that a step must exceed"
)


class NativeClassifier(Classifier):
    missing_values = True

    def learn(self, problem: ClassificationProblem) -> Model:
        """The class is the last column."""
        return Augmented(problem.data, self.structure(problem), problem.options[SMOOTHING.name])

    def structure(self, problem: ClassificationProblem) -> Structure:
        return Structure(dict.fromkeys(range(len(problem.data.names) - 1), ()))

    def convert(self, problem: ClassificationProblem) -> tuple[ClassificationProblem, Dataset]:
        if problem.data.names != (names := (*problem.test.names, problem.target)):
            problem = replace(problem, data=problem.data.select(names))
        return problem, problem.test

    def fit(self, training: ClassificationProblem) -> Fitted:
        return fit_model(
            training.data,
            lambda data: self.learn(replace(training, data=data)),
            training.options[SMOOTHING.name],
            training.options[LEVELS.name] if LEVELS in self.options else None,
        )

    def predict(self, model: Fitted, test: Dataset) -> np.ndarray:
        return model.probabilities(test)


class NaiveBayes(NativeClassifier):
    name = "native/nb"
    options = (SMOOTHING,)


class TreeAugmented(NativeClassifier):
    name = "native/tan"
    criteria = dict.fromkeys(("loglik", "aic", "bic"), DATA_KINDS)
    options = (SMOOTHING, ROOT)

    def structure(self, problem: ClassificationProblem) -> Structure:
        data, root = problem.data, problem.options[ROOT.name]
        if root is not None and root not in problem.test.names:
            raise unknown("predictor", root, problem.test.names)
        return chow_liu(data, problem.criterion or "loglik", root if root in data.names else None)


class AveragedOneDependence(NativeClassifier):
    name = "native/aode"
    options = (SMOOTHING, LEVELS)

    def learn(self, problem: ClassificationProblem) -> Model:
        return Averaged(problem.data, problem.options[SMOOTHING.name])


class Searched(NativeClassifier):
    def __init__(
        self,
        algorithm: str,
        search: Callable[..., Structure],
        *own_options: Option,
        empty: bool = False,
    ) -> None:
        self.name, self._search, self._empty = f"native/{algorithm}", search, empty
        self._own_options = own_options
        self.options = (SMOOTHING, LEVELS, INNER_FOLDS, EPSILON, *own_options)

    def structure(self, problem: ClassificationProblem) -> Structure:
        data, options, rng = problem.data, problem.options, np.random.default_rng(problem.seed)
        folds = deal_folds(data.codes[-1], options[INNER_FOLDS.name], rng)
        model = Validation(data, folds, options[SMOOTHING.name], options[EPSILON.name], self._empty)
        return self._search(model, *(options[option.name] for option in self._own_options))


for _classifier in (
    NaiveBayes(),
    TreeAugmented(),
    Searched("hc-tan", searches.hill_climbing),
    Searched("hc-sp-tan", searches.super_parent),
    Searched("bsej", searches.backward_joining),
    Searched("fssj", searches.forward_joining, empty=True),
    Searched("kdb", searches.hill_climbing, K),
    AveragedOneDependence(),
):
    registry.register(_classifier)
