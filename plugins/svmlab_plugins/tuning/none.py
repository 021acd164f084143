"""No search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import final

from svmlab.core.axis import Axis
from svmlab.registry import register
from svmlab.search.strategy import Point, TuningStrategy
from svmlab.search.trial import Trial


@register("none")
@final
@dataclass(frozen=True)
class NoTuning(TuningStrategy):
    """Fit the given settings, and each plugin's defaults for the rest."""

    def propose(self, axes: Sequence[Axis], trials: Sequence[Trial]) -> list[Point]:
        return []
