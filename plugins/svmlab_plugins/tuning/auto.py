"""The default search: every open setting together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import final

from svmlab.core.axis import Axis
from svmlab.core.errors import UserError
from svmlab.registry import register
from svmlab.search.strategy import Point, TuningStrategy, grid, leaders, untried, winner
from svmlab.search.trial import Trial

# An axis with no finite limit still ends.
MOST_STEPS_PAST_AN_END = 12
LEAST_SAMPLE, GROWTH = 50, 5


@register("auto")
@final
@dataclass(frozen=True)
class Auto(TuningStrategy):
    """A grid over ranges taken from the data, widened while the best score is only on its edge.

    Beyond twice `sample_rows`, the grid runs on that many rows, and its winner then climbs on up to
    five times as many.
    """

    sample_rows: int = 2000

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sample_rows < LEAST_SAMPLE:
            raise UserError(
                f"tuning.sample_rows must be at least {LEAST_SAMPLE}, not {self.sample_rows}."
            )

    def sample_sizes(self, n_rows: int) -> list[int]:
        if n_rows <= 2 * self.sample_rows:
            return [n_rows]
        return [self.sample_rows, min(n_rows, GROWTH * self.sample_rows)]

    def refine(
        self, axes: Sequence[Axis], earlier: Sequence[Trial], trials: Sequence[Trial]
    ) -> list[Point]:
        best = winner(axes, trials or earlier).params
        steps = [
            best | {axis.name: value}
            for axis in axes
            for value in _neighbours(axis, best[axis.name])
            if value != best[axis.name]
        ]
        return untried([best, *steps], trials)

    def propose(self, axes: Sequence[Axis], trials: Sequence[Trial]) -> list[Point]:
        if not trials:
            return grid({axis.name: axis.values for axis in axes})

        def unexplored(trial: Trial) -> list[Point]:
            around = {axis.name: _neighbours(axis, trial.params[axis.name]) for axis in axes}
            return untried(grid(around), trials)

        # An edge that only ties the interior is a plateau, which leads to degenerate models.
        if all(map(unexplored, leaders(trials))):
            return unexplored(winner(axes, trials))
        return []


def _neighbours(axis: Axis, value: float) -> list[float]:
    """The value and the one on each side of it, on the axis extended to its limits."""
    before, after = _beyond(axis, axis.values[::-1]), _beyond(axis, axis.values)
    line = [*reversed(before), *axis.values, *after]
    index = line.index(value)
    return line[max(index - 1, 0) : index + 2]


def _beyond(axis: Axis, values: Sequence[float]) -> list[float]:
    """The values that continue this sequence within the axis's limits."""
    if len(values) < 2:
        return []
    previous, last = values[-2:]
    steps = range(1, MOST_STEPS_PAST_AN_END + 1)
    if axis.whole:
        further = [last + step * (last - previous) for step in steps]
    else:
        further = [last * (last / previous) ** step for step in steps if last and previous]
    return [value for value in further if min(axis.limits) <= value <= max(axis.limits)]
