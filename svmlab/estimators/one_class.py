"""OneClassSVM."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import OutlierMixin

from svmlab.core.arrays import Floats, Indices
from svmlab.core.formulations import Novelty
from svmlab.core.task import Task
from svmlab.estimators.base import BaseSVM
from svmlab.estimators.inputs import Targets
from svmlab.estimators.parameters import NU_RANGE


class OneClassSVM(OutlierMixin, BaseSVM):
    """Finds where the data is dense: `sklearn.svm.OneClassSVM`, with `SVC`'s additions.

    At most a share `nu` of the training rows are outliers.
    """

    _balanced: ClassVar[bool] = False
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseSVM._parameter_constraints,
        "nu": NU_RANGE,
    }

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        solver: Any = "smo",
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit the model. `y` is ignored."""
        return super().fit(X, y, sample_weight)

    @property
    def offset_(self) -> Floats:
        """The score at the boundary."""
        return -self.intercept_

    def decision_function(self, X: Any) -> Floats:
        """Positive inside the boundary, and negative outside."""
        return self._decide(X, lambda values: values[0])

    def score_samples(self, X: Any) -> Floats:
        """The decision values before the offset is taken off."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> Indices:
        """+1 for an inlier, and -1 for an outlier."""
        return self._decide(X, lambda values: np.where(values[0] >= 0, 1, -1), signs_only=True)

    def _read_targets(self, y: Any, weights: Floats) -> Targets:
        return Targets(np.zeros(len(weights)), weights)

    def _pose(self, rows: Indices, targets: Targets) -> Task:
        return Task.of_values(Novelty(self.nu), rows, targets.y, targets.weights)
