"""SVR and NuSVR."""

from abc import abstractmethod
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import assert_all_finite
from sklearn.utils._param_validation import Interval

from svmlab.core.arrays import Floats, Indices
from svmlab.core.formulations import Formulation, NuRegression, Regression
from svmlab.core.task import Task
from svmlab.estimators.base import BaseSVM
from svmlab.estimators.inputs import Targets, checked_column
from svmlab.estimators.parameters import C_RANGE, NU_RANGE


class BaseRegressor(RegressorMixin, BaseSVM):
    def predict(self, X: Any) -> Floats:
        """The fitted function at each row."""
        return self._decide(X, lambda values: values[0])

    @abstractmethod
    def _formulation(self) -> Formulation: ...

    def _read_targets(self, y: Any, weights: Floats) -> Targets:
        y = checked_column(self, y).astype(np.float64)
        assert_all_finite(y, input_name="y")
        return Targets(y, weights)

    def _pose(self, rows: Indices, targets: Targets) -> Task:
        return Task.of_values(self._formulation(), rows, targets.y, targets.weights)


class SVR(BaseRegressor):
    """Regression that ignores errors under `epsilon`: `sklearn.svm.SVR`, with `SVC`'s additions."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseSVM._parameter_constraints,
        "C": C_RANGE,
        "epsilon": [Interval(Real, 0.0, None, closed="left")],
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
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

    def _formulation(self) -> Formulation:
        return Regression(self.epsilon)


class NuSVR(BaseRegressor):
    """Regression in which `nu` bounds the share of rows outside the tube. Otherwise as `SVR`."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseSVM._parameter_constraints,
        "nu": NU_RANGE,
        "C": [Interval(Real, 0.0, None, closed="neither")],
    }

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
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

    def _formulation(self) -> Formulation:
        return NuRegression(self.nu)
