"""Learning to rank."""

from dataclasses import dataclass
from typing import ClassVar, final

from svmlab.core.axis import Axis
from svmlab.data.dataset import Task
from svmlab.estimators.ranking import RankingSVM
from svmlab.registry import register
from svmlab.study.model import Engine, Model, Targets
from svmlab_plugins.models.settings import check_C


@register("ranking")
@final
@dataclass(frozen=True)
class Ranking(Model):
    """Orders the rows of each query by relevance. C is the price of slack in each pair of rows."""

    task: ClassVar[Task] = Task.RANKING

    C: float = 1.0

    def __post_init__(self) -> None:
        check_C(self.C)

    def build(self, engine: Engine, y: Targets) -> RankingSVM:
        return RankingSVM(**engine.estimator_params())

    def axes(self, y: Targets) -> tuple[Axis, ...]:
        """A row pays once in each of its pairs, so C lies lower than in classification."""
        return (Axis("C", (2.0**-8, 2.0**-6, 2.0**-4, 2.0**-2), limits=(2.0**-16, 2.0**10)),)
