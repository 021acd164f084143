"""A saved SVM: the maths of its decision function, and none of the engine's layout.

It answers without the estimators, since importing scikit-learn takes as long as a million rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from svmlab.core.arrays import Floats, Rows
from svmlab.core.errors import UserError
from svmlab.core.expansion import Expansion
from svmlab.core.input_kinds import Input
from svmlab.core.kernel import Kernel
from svmlab.core.rows import as_rows
from svmlab.core.workers import threads
from svmlab.estimators.probability import Calibration
from svmlab.estimators.votes import Ballot
from svmlab.registry import from_description
from svmlab.storage.predictor import Answers
from svmlab.study.target import NORMAL, NOVEL

ESTIMATORS = ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM", "RankingSVM")
# The parameters that turn decision values into answers. The others only shaped the fit.
ANSWER_PARAMS = ("multi_class", "break_ties", "probability")


@dataclass(frozen=True, eq=False)
class Machine:
    """A classifier has `classes` and a `ballot`."""

    kernel: Kernel
    support: Rows
    expansion: Expansion
    detects_novelty: bool
    classes: Any = None
    ballot: Ballot | None = None

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        name, params, classes = state["estimator"], state["params"], state["classes"]
        if name not in ESTIMATORS or params.keys() - ANSWER_PARAMS:
            raise ValueError(f"no estimator is {name!r} with {params}")
        kernel = from_description(Kernel, state["kernel"])  # type: ignore[type-abstract]
        parts = kernel, state["support_vectors"], _expansion(kernel, state), name == "OneClassSVM"
        if classes is None:
            return cls(*parts)
        sigmoids, against_rest = state["calibration"], params.get("multi_class") == "ovr"
        calibration = Calibration(**sigmoids, n_classes=len(classes)) if sigmoids else None
        ballot = Ballot(len(classes), against_rest, bool(params.get("break_ties")), calibration)
        return cls(*parts, classes, ballot)

    def has(self, method: str) -> bool:
        if method == "predict_proba":
            return self.ballot is not None and self.ballot.calibration is not None
        return self.ballot is not None or self.detects_novelty

    def example(self, width: int) -> tuple[Input, Rows]:
        return self.kernel.input, self.support[:1]

    def answer(self, X: Rows, n_threads: int) -> Answers:
        """The kernel is nearly all the cost, so one pass over it gives every kind of answer."""
        with threads(n_threads):
            chunks = [self._read(values) for values in self.expansion.decisions(self._checked(X))]
        predicted, *others = map(np.concatenate, zip(*chunks, strict=True))
        return replace(Answers(predicted, *others), classes=self.classes)

    def _read(self, values: Floats) -> tuple[Any, ...]:
        """The predictions, the scores, and any probabilities."""
        if self.detects_novelty:
            return np.where(values[0] >= 0, NORMAL, NOVEL), values[0]
        if self.ballot is None:
            return values[0], values[0]
        scores = self.ballot.scores(values)
        if self.ballot.calibration is None:
            return self.classes[self.ballot.choose(values)], scores
        # `choose` would couple the probabilities a second time.
        probabilities = self.ballot.probabilities(values)
        return self.classes[probabilities.argmax(axis=1)], scores, probabilities

    def _checked(self, X: Rows) -> Rows:
        if sparse.issparse(X) and not sparse.issparse(self.support):
            raise UserError("The saved model is damaged: its support vectors should be sparse.")
        X = as_rows(self.kernel.input, X)
        if X.ndim == 2 and not np.isfinite(X.data if sparse.issparse(X) else X).all():
            raise UserError("Some rows hold numbers that overflow once they are preprocessed.")
        return X


def _expansion(kernel: Kernel, state: Mapping[str, Any]) -> Expansion:
    table, edges, intercepts = state["coefficients"], state["class_edges"], state["intercepts"]
    points = kernel.points(state["support_vectors"], state["sums_to_zero"])
    _check_shapes(state, len(points))
    unbiased = Expansion(kernel.conditioned(points), points, table, edges, 0 * intercepts)
    # The engine may have moved the origin, or dropped a constant, to save digits.
    return replace(unbiased, biases=intercepts - unbiased.intercepts())


def _check_shapes(state: Mapping[str, Any], n_support: int) -> None:
    """Compiled loops do not check their indices."""
    table, intercepts = state["coefficients"], state["intercepts"]
    n_classes = 2 if state["classes"] is None else len(state["classes"])
    n_pairs = n_classes * (n_classes - 1) // 2
    n_lines, n_outputs = n_classes - 1, n_pairs
    if n_classes > 2 and state["params"].get("multi_class") == "ovr":
        n_lines = n_outputs = n_classes
    if n_classes < 2 or table.shape != (n_lines, n_support) or intercepts.shape != (n_outputs,):
        raise ValueError("its coefficients do not match its support vectors and classes")
    if not (np.isfinite(table).all() and np.isfinite(intercepts).all()):
        raise ValueError("its coefficients are not finite")
    if sigmoids := state["calibration"]:
        shapes, present = {sigmoids["slopes"].shape, sigmoids["shifts"].shape}, sigmoids["present"]
        known = np.intersect1d(present, np.arange(n_classes))
        if shapes != {(n_pairs,)} or not np.array_equal(present, known):
            raise ValueError("its calibration does not match its classes")
