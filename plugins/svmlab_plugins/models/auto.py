"""The default model."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NoReturn, final

from svmlab.core.errors import UserError
from svmlab.data.dataset import Task
from svmlab.registry import register
from svmlab.study.model import Engine, Model, Targets
from svmlab_plugins.models.classifiers import Svc
from svmlab_plugins.models.ranking import Ranking
from svmlab_plugins.models.regressors import Svr
from svmlab_plugins.models.settings import check_C, check_epsilon


@register("auto")
@final
@dataclass(frozen=True)
class Auto(Model):
    """`svc` where the target is a class, `svr` where it is a quantity, and `ranking` in queries."""

    task: ClassVar[None] = None
    needs_optimiser: ClassVar[bool] = False

    C: float = Svc.C
    epsilon: float | None = Svr.epsilon
    loss: Literal["hinge", "squared_hinge"] = Svc.loss
    multi_class: Literal["ovo", "ovr"] = Svc.multi_class
    class_weight: Literal["balanced"] | dict[Any, float] | None = Svc.class_weight
    probability: bool = Svc.probability

    def __post_init__(self) -> None:
        check_C(self.C)
        check_epsilon(self.epsilon)

    def for_task(self, task: Task) -> Model:
        if task is Task.NOVELTY:
            raise UserError("The data has no target. Name one, or use model=one_class.")
        if self.epsilon is not None and task is not Task.REGRESSION:
            raise UserError(
                f"model.epsilon is for regression, and the task is {task}. "
                "If the target holds quantities, add model=svr."
            )
        of_classes = {name: v for name, v in vars(self).items() if name not in ("C", "epsilon")}
        if task is Task.CLASSIFICATION:
            return Svc(self.C, **of_classes)
        for name, value in of_classes.items():
            if value != getattr(Svc, name):
                raise UserError(
                    f"model.{name} is for classification, and the task is {task}. "
                    "If the target holds classes, add model=svc."
                )
        return Ranking(self.C) if task is Task.RANKING else Svr(self.C, self.epsilon)

    def build(self, engine: Engine, y: Targets) -> NoReturn:
        raise TypeError("model=auto stands for another model: build the one that for_task gives.")
