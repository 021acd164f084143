"""The default model."""

from dataclasses import dataclass
from typing import ClassVar, NoReturn, final

from svmlab.core.errors import UserError
from svmlab.data.dataset import Task
from svmlab.registry import register
from svmlab.study.model import Engine, Model, Targets
from svmlab_plugins.models.classifiers import Svc
from svmlab_plugins.models.regressors import Svr
from svmlab_plugins.models.settings import check_C, check_epsilon


@register("auto")
@final
@dataclass(frozen=True)
class Auto(Model):
    """`svc` where the target is a class, and `svr` where it is a quantity."""

    task: ClassVar[None] = None
    needs_optimiser: ClassVar[bool] = False

    C: float = Svc.C
    epsilon: float | None = Svr.epsilon

    def __post_init__(self) -> None:
        check_C(self.C)
        check_epsilon(self.epsilon)

    def for_task(self, task: Task) -> Model:
        if task is Task.NOVELTY:
            raise UserError("The data has no target. Name one, or use model=one_class.")
        if task is Task.REGRESSION:
            return Svr(self.C, self.epsilon)
        if self.epsilon is not None:
            raise UserError(
                "model.epsilon is for regression, and the target holds classes. "
                "If they are quantities, add model=svr."
            )
        return Svc(self.C)

    def build(self, engine: Engine, y: Targets) -> NoReturn:
        raise TypeError("model=auto stands for another model: build the one that for_task gives.")
