"""Logistic regression and least squares: linear models that price errors in other ways."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, final

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils import check_X_y

from svmlab.core.arrays import spread_over
from svmlab.core.axis import Axis
from svmlab.data.dataset import Task
from svmlab.registry import register
from svmlab.study.model import Engine, Targets
from svmlab_plugins.models.rivals import Rival, VersatileRival, linear_state, restore_linear
from svmlab_plugins.models.settings import C_AXIS, check_C

LINEAR_C_AXIS = replace(C_AXIS, values=(1 / 64, 1 / 16, 1 / 4, 1.0, 4.0))
# With more weights than this, conjugate gradients find Newton's step sooner than a factorisation.
MOST_FACTORED = 300
SAMPLE_PER_WEIGHT = 100


class NewtonLogistic(LogisticRegression):
    """scikit-learn's logistic regression, always by Newton-Raphson steps."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = check_X_y(X, y, accept_sparse="csr")
        n_classes = len(np.unique(y))
        n_weights = X.shape[1] * (n_classes if n_classes > 2 else 1)
        self.solver = "newton-cholesky" if n_weights <= MOST_FACTORED else "newton-cg"
        # The early steps need no more than a sample of many rows.
        some = spread_over(len(y), max(len(y) // 16, SAMPLE_PER_WEIGHT * n_weights))
        self.warm_start = False
        if 4 * len(some) < len(y) and sample_weight is None and len(set(y[some])) == n_classes:
            super().fit(X[some], y[some], np.full(len(some), len(y) / len(some)))
            self.warm_start = True
        return super().fit(X, y, sample_weight)


@register("logistic")
@final
@dataclass(frozen=True)
class Logistic(Rival):
    """Logistic regression by Newton-Raphson. It minimises |w|^2 / 2 + C sum(log loss)."""

    task: ClassVar[Task] = Task.CLASSIFICATION

    C: float = 1.0

    def __post_init__(self) -> None:
        check_C(self.C)

    def build(self, engine: Engine, y: Targets) -> NewtonLogistic:
        return NewtonLogistic()

    def axes(self, y: Targets) -> tuple[Axis, ...]:
        return (LINEAR_C_AXIS,)

    def state(self, estimator: Any) -> dict[str, Any]:
        return linear_state(estimator)

    @classmethod
    def restore(cls, state: dict[str, Any]) -> BaseEstimator:
        return restore_linear(NewtonLogistic(), state)


@register("least_squares")
@final
@dataclass(frozen=True)
class LeastSquares(VersatileRival):
    """Least mean squares (LMS), solved directly. It minimises |w|^2 / 2 + C sum(error^2).

    Classes are targets of +1 and -1. C=inf is the point that the Widrow-Hoff rule converges to.
    """

    C: float = 1.0

    def __post_init__(self) -> None:
        check_C(self.C)

    def build(self, engine: Engine, y: Targets) -> BaseEstimator:
        return Ridge() if self.regresses(y) else RidgeClassifier()

    def axes(self, y: Targets) -> tuple[Axis, ...]:
        return (LINEAR_C_AXIS,)

    def estimator_params(self, y: Targets) -> dict[str, Any]:
        # Dependent columns, as one-hot ones are, leave no single answer without some penalty.
        return {"alpha": max(0.5 / self.C, 1e-9 * len(y))}

    def state(self, estimator: Any) -> dict[str, Any]:
        return linear_state(estimator)

    @classmethod
    def restore(cls, state: dict[str, Any]) -> BaseEstimator:
        if "classes" not in state:
            return restore_linear(Ridge(), state)
        estimator = restore_linear(RidgeClassifier(), state)
        estimator._label_binarizer = LabelBinarizer().fit(estimator.classes_)
        return estimator
