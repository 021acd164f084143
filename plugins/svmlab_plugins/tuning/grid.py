"""A grid that the user spells out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import final

from svmlab.core.axis import Axis
from svmlab.registry import register
from svmlab.search.strategy import Point, TuningStrategy, grid
from svmlab.search.trial import Trial


@register("grid")
@final
@dataclass(frozen=True)
class Grid(TuningStrategy):
    """Every combination of `values`, such as tuning.values.C=[1,10] tuning.values.sigma=[1,2].

    With none given, it is the grid that tuning=auto starts from.
    """

    values: dict[str, tuple[int | float, ...]] = field(default_factory=dict)

    def swept(self) -> Mapping[str, Sequence[float]]:
        return self.values

    def propose(self, axes: Sequence[Axis], trials: Sequence[Trial]) -> list[Point]:
        return [] if trials else grid(self.values or {axis.name: axis.values for axis in axes})
