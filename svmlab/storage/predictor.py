"""What answers for preprocessed rows, once a saved model is loaded."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from svmlab.core.arrays import Floats, Rows
from svmlab.core.input_kinds import Input


@dataclass(frozen=True, eq=False)
class Answers:
    """`predicted` and `classes` are in the estimator's codes. A model may lack the last three."""

    predicted: Any
    scores: Any = None
    probabilities: Any = None
    classes: Any = None

    @property
    def decisions(self) -> Floats | None:
        """f(x); or, with many classes, the predicted class's score."""
        if self.scores is None or self.scores.ndim == 1:
            return self.scores
        own = np.searchsorted(self.classes, self.predicted)
        return self.scores[np.arange(len(own)), own]


class Predictor(Protocol):
    @property
    def classes(self) -> Any:
        """None but for a classifier."""

    def has(self, method: str) -> bool:
        """Whether the fitted estimator had `decision_function`, or `predict_proba`."""

    def example(self, width: int) -> tuple[Input, Rows]:
        """The kind of rows that it takes, and one such row."""

    def answer(self, X: Rows, n_threads: int) -> Answers: ...


@dataclass(frozen=True, eq=False)
class Restored:
    """The estimator that a model plugin made from its own state."""

    estimator: Any

    @property
    def classes(self) -> Any:
        return getattr(self.estimator, "classes_", None)

    def has(self, method: str) -> bool:
        return hasattr(self.estimator, method)

    def example(self, width: int) -> tuple[Input, Rows]:
        if hasattr(self.estimator, "kernel_"):
            return self.estimator.kernel_.input, self.estimator.support_vectors_[:1]
        return Input.VECTORS, np.zeros((1, width))

    def answer(self, X: Rows, n_threads: int) -> Answers:
        if hasattr(self.estimator, "n_jobs"):
            self.estimator.n_jobs = n_threads
        scores, probabilities = (
            getattr(self.estimator, method)(X) if self.has(method) else None
            for method in ("decision_function", "predict_proba")
        )
        predicted = self.estimator.predict(X)
        is_quantity = self.classes is None and scores is None
        return Answers(predicted, predicted if is_quantity else scores, probabilities, self.classes)
