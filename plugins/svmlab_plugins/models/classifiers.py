"""Support vector classification."""

from dataclasses import dataclass
from typing import ClassVar, Literal, final

import numpy as np

from svmlab.core.axis import Axis
from svmlab.core.errors import UserError
from svmlab.core.solver import Solver
from svmlab.data.dataset import Task
from svmlab.estimators.classifiers import SVC, NuSVC
from svmlab.registry import register
from svmlab.study.model import Engine, Model, Targets
from svmlab_plugins.models.settings import C_AXIS, check_C, check_nu


@register("svc")
@final
@dataclass(frozen=True)
class Svc(Model):
    """Classification. C is the price of slack, and C=inf is the hard margin.

    loss=squared_hinge prices the square of each slack. multi_class=ovr fits each class against the
    rest, in place of each pair of classes.
    """

    task: ClassVar[Task] = Task.CLASSIFICATION
    needs_optimiser: ClassVar[bool] = False

    C: float = 1.0
    class_weight: Literal["balanced"] | None = None
    loss: Literal["hinge", "squared_hinge"] = "hinge"
    multi_class: Literal["ovo", "ovr"] = "ovo"

    def __post_init__(self) -> None:
        check_C(self.C)

    def build(self, engine: Engine, y: Targets) -> SVC:
        return SVC(**engine.estimator_params())

    def axes(self, y: Targets) -> tuple[Axis, ...]:
        return (C_AXIS,)

    def check(self, solver: Solver) -> None:
        if self.loss != "hinge" and not solver.uses_C:
            raise UserError(
                f"model.loss={self.loss} prices slack, and solver={solver.name} does not. "
                "Use solver=smo."
            )


@register("nu_svc")
@final
@dataclass(frozen=True)
class NuSvc(Model):
    """Classification. At most a share nu of the rows violate the margin."""

    task: ClassVar[Task] = Task.CLASSIFICATION

    nu: float = 0.5

    def __post_init__(self) -> None:
        check_nu(self.nu)

    def build(self, engine: Engine, y: Targets) -> NuSVC:
        return NuSVC(**engine.estimator_params())

    def axes(self, y: Targets) -> tuple[Axis, ...]:
        """Shares of the largest feasible nu, which the most unequal pair of classes sets."""
        counts = np.unique(y, return_counts=True)[1]
        feasible = float(2 * counts.min() / (counts.min() + counts.max()))
        values = tuple(feasible * share for share in (0.8, 0.4, 0.2, 0.1, 0.05))
        return (Axis("nu", values, limits=(feasible / 200, feasible)),)
