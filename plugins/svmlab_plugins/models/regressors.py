"""Support vector regression, on standardised targets.

Fitting y / s with C and epsilon / s is the same problem as fitting y with s C and epsilon, and
the bias absorbs the mean. The second form is used, so every result is in the target's own units.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, final

from svmlab.core.axis import Axis
from svmlab.core.formulations import regression_unit
from svmlab.data.dataset import Task
from svmlab.estimators.regressors import SVR, NuSVR
from svmlab.registry import register
from svmlab.study.model import Engine, Model, Targets
from svmlab_plugins.models.settings import C_AXIS, check_C, check_epsilon, check_nu

DEFAULT_EPSILON_PER_SPREAD = 0.1


def _spread(y: Targets) -> float:
    return float(y.std()) or 1.0


def _with_scaled_tol(engine: Engine, y: Targets) -> dict[str, Any]:
    """A run's `tol` is a share of the targets' spread, whatever their units."""
    tol = engine.solver.tol * _spread(y) / regression_unit(_spread(y))
    return engine.estimator_params() | {"solver": replace(engine.solver, tol=tol)}


def _with_scaled_C(model: "Svr | NuSvr", y: Targets) -> dict[str, Any]:
    return model.settings(y) | {"C": model.C * _spread(y)}


@register("svr")
@final
@dataclass(frozen=True)
class Svr(Model):
    """Regression. Errors within epsilon, in the target's units, cost nothing."""

    task: ClassVar[Task] = Task.REGRESSION

    C: float = 1.0
    epsilon: float | None = None

    def __post_init__(self) -> None:
        check_C(self.C)
        check_epsilon(self.epsilon)

    def build(self, engine: Engine, y: Targets) -> SVR:
        return SVR(**_with_scaled_tol(engine, y))

    def axes(self, y: Targets) -> tuple[Axis, ...]:
        spread = _spread(y)
        widths = tuple(spread * share for share in (0.4, 0.2, 0.1))
        return C_AXIS, Axis("epsilon", widths, limits=(spread / 1000, spread))

    def settings(self, y: Targets) -> dict[str, Any]:
        default = DEFAULT_EPSILON_PER_SPREAD * _spread(y)
        return {"C": self.C, "epsilon": default if self.epsilon is None else self.epsilon}

    estimator_params = _with_scaled_C


@register("nu_svr")
@final
@dataclass(frozen=True)
class NuSvr(Model):
    """Regression. The tube is as wide as leaves at most a share nu of the rows outside it."""

    task: ClassVar[Task] = Task.REGRESSION

    C: float = 1.0
    nu: float = 0.5

    def __post_init__(self) -> None:
        check_C(self.C)
        check_nu(self.nu)

    def build(self, engine: Engine, y: Targets) -> NuSVR:
        return NuSVR(**_with_scaled_tol(engine, y))

    def axes(self, y: Targets) -> tuple[Axis, ...]:
        return C_AXIS, Axis("nu", (0.2, 0.4, 0.8), limits=(0.02, 1.0))

    estimator_params = _with_scaled_C
