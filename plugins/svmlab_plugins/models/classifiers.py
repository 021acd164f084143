"""Support vector classification."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self, final

import numpy as np

from svmlab.core.axis import Axis
from svmlab.core.errors import UserError, unknown
from svmlab.core.settings import check_number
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
    rest, in place of each pair of classes. class_weight multiplies C: `balanced`, or as {yes:5}.
    """

    task: ClassVar[Task] = Task.CLASSIFICATION
    needs_optimiser: ClassVar[bool] = False

    C: float = 1.0
    class_weight: Literal["balanced"] | dict[Any, float] | None = None
    loss: Literal["hinge", "squared_hinge"] = "hinge"
    multi_class: Literal["ovo", "ovr"] = "ovo"
    probability: bool = False

    def __post_init__(self) -> None:
        check_C(self.C)
        if isinstance(self.class_weight, dict):
            for weight in self.class_weight.values():
                check_number("Each of model.class_weight", weight, above=0)

    def for_classes(self, labels: Sequence[Any]) -> Self:
        """With a weight for every class, in the order in which the estimator numbers them."""
        if not isinstance(self.class_weight, dict):
            return self
        weights = dict.fromkeys(map(_spelt, labels), 1.0)
        for label, weight in self.class_weight.items():
            if _spelt(label) not in weights:
                raise unknown("class in model.class_weight", _spelt(label), weights)
            weights[_spelt(label)] = weight
        return replace(self, class_weight=weights)

    def estimator_params(self, y: Targets) -> dict[str, Any]:
        params = self.settings(y)
        if isinstance(self.class_weight, dict):
            params["class_weight"] = dict(enumerate(self.class_weight.values()))
        return params

    def build(self, engine: Engine, y: Targets) -> SVC:
        return SVC(**engine.estimator_params())

    def settings(self, y: Targets) -> dict[str, Any]:
        return _settings(self)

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
    probability: bool = False

    def __post_init__(self) -> None:
        check_nu(self.nu)

    def build(self, engine: Engine, y: Targets) -> NuSVC:
        return NuSVC(**engine.estimator_params())

    def settings(self, y: Targets) -> dict[str, Any]:
        return _settings(self)

    def axes(self, y: Targets) -> tuple[Axis, ...]:
        """Shares of the largest feasible nu, which the most unequal pair of classes sets."""
        counts = np.unique(y, return_counts=True)[1]
        feasible = float(2 * counts.min() / (counts.min() + counts.max()))
        values = tuple(feasible * share for share in (0.8, 0.4, 0.2, 0.1, 0.05))
        return (Axis("nu", values, limits=(feasible / 200, feasible)),)


def _settings(model: Svc | NuSvc) -> dict[str, Any]:
    """An unset `probability` is left to the run, whose metric may need it."""
    return {name: value for name, value in vars(model).items() if name != "probability" or value}


def _spelt(label: Any) -> str:
    """A config may hold a label as text, as a number or as a truth value."""
    text = str(label)
    return text.lower() if text.lower() in ("true", "false") else text
