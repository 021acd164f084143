"""One-way sweeps: one setting varies, and the others keep their given or default values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import final

from svmlab.core.axis import Axis
from svmlab.registry import register
from svmlab.search.strategy import Point, TuningStrategy, grid, untried, winner
from svmlab.search.trial import Trial

FINE_STEPS_PER_DECADE = 5


def _powers_of_ten(first: int, last: int) -> tuple[float, ...]:
    return tuple(float(f"1e{power}") for power in range(first, last + 1))


@register("c_sweep")
@final
@dataclass(frozen=True)
class CSweep(TuningStrategy):
    """C from a soft margin to a hard one."""

    child_runs: bool = True
    values: tuple[float, ...] = _powers_of_ten(-2, 3)

    def swept(self) -> Mapping[str, Sequence[float]]:
        return {"C": self.values}

    def propose(self, axes: Sequence[Axis], trials: Sequence[Trial]) -> list[Point]:
        return [] if trials else grid(self.swept())


@register("sigma_sweep")
@final
@dataclass(frozen=True)
class SigmaSweep(TuningStrategy):
    """Each power of ten from 1e-6 to 1e6, then finer steps within a decade of the best."""

    child_runs: bool = True
    values: tuple[float, ...] = _powers_of_ten(-6, 6)

    def swept(self) -> Mapping[str, Sequence[float]]:
        return {"sigma": self.values}

    def propose(self, axes: Sequence[Axis], trials: Sequence[Trial]) -> list[Point]:
        if not trials:
            return grid(self.swept())
        coarse = [trial for trial in trials if trial.params["sigma"] in self.values]
        centre = winner(axes, coarse).params["sigma"]
        steps = range(1 - FINE_STEPS_PER_DECADE, FINE_STEPS_PER_DECADE)
        finer = [centre * 10 ** (step / FINE_STEPS_PER_DECADE) for step in steps]
        return untried(grid({"sigma": finer}), trials)


@register("degree_sweep")
@final
@dataclass(frozen=True)
class DegreeSweep(TuningStrategy):
    """The degree from 1 upward, until the score stops improving."""

    child_runs: bool = True
    max_degree: int = 10

    def swept(self) -> Mapping[str, Sequence[float]]:
        return {"degree": range(1, self.max_degree + 1)}

    def propose(self, axes: Sequence[Axis], trials: Sequence[Trial]) -> list[Point]:
        improving = not trials or winner(axes, trials) is trials[-1]
        return untried(grid(self.swept()), trials)[:1] if improving else []
