"""Novelty detection."""

from dataclasses import dataclass
from typing import Any, ClassVar, final

from svmlab.core.axis import Axis
from svmlab.data.dataset import Task
from svmlab.estimators.one_class import OneClassSVM
from svmlab.registry import register
from svmlab.study.model import Engine, Model, Targets
from svmlab_plugins.models.settings import check_nu


@register("one_class")
@final
@dataclass(frozen=True)
class OneClass(Model):
    """The region that holds all but a share nu of the rows labelled `normal`."""

    task: ClassVar[Task] = Task.NOVELTY

    nu: float = 0.5
    normal: str | None = None

    def __post_init__(self) -> None:
        check_nu(self.nu)

    def build(self, engine: Engine, y: Targets) -> OneClassSVM:
        return OneClassSVM(**engine.estimator_params())

    def axes(self, y: Targets) -> tuple[Axis, ...]:
        return (Axis("nu", (0.025, 0.05, 0.1, 0.2), limits=(0.01, 0.5)),)

    def settings(self, y: Targets) -> dict[str, Any]:
        return {"nu": self.nu}

    def normal_label(self) -> str | None:
        return self.normal
