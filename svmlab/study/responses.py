"""What a model said about held-out rows. Every held-out figure is worked out from this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.study.model import Targets


@dataclass(frozen=True, eq=False)
class Truth:
    """Held-out rows. Those of one group are not independent, and `parts` says who tested each."""

    y: Targets
    weights: Floats
    groups: Indices
    parts: Indices
    numbers: Indices
    queries: Targets | None


@dataclass(frozen=True, eq=False)
class Responses(Truth):
    """`decisions` and `probabilities` have a column for each class, where the model gives them."""

    predicted: Targets
    decisions: Floats | None = None
    probabilities: Floats | None = None

    @classmethod
    def of(cls, estimator: Any, X: Any, truth: Truth, classes: Targets | None) -> Self:
        """`classes` are all that the run knows. A fold's estimator may have met fewer."""
        predicted, decisions, probabilities = estimator.predict(X), None, None
        if classes is not None and hasattr(estimator, "predict_proba"):
            probabilities = np.zeros((len(predicted), len(classes)))
            probabilities[:, _columns(estimator, classes)] = estimator.predict_proba(X)
        if classes is not None and hasattr(estimator, "decision_function"):
            values = estimator.decision_function(X)
            values = np.column_stack([-values, values]) if values.ndim == 1 else values
            decisions = np.full((len(predicted), len(classes)), values.min() - 1)
            decisions[:, _columns(estimator, classes)] = values
        return cls(
            **vars(truth), predicted=predicted, decisions=decisions, probabilities=probabilities
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        joined: list[Any] = [None if each[0] is None else np.concatenate(each) for each in columns]
        return cls(*joined)

    @property
    def class_scores(self) -> Floats | None:
        """Whatever ranks the rows for each class."""
        return self.probabilities if self.decisions is None else self.decisions

    def take(self, rows: Any) -> Self:
        taken: list[Any] = [None if each is None else each[rows] for each in vars(self).values()]
        return type(self)(*taken)

    def by_part(self) -> Iterator[Self]:
        """Each fold's model has its own scale, so decision values are compared only within one."""
        return (self.take(self.parts == part) for part in np.unique(self.parts))


def _columns(estimator: Any, classes: Targets) -> Indices:
    return np.searchsorted(classes, getattr(estimator, "classes_", classes))
