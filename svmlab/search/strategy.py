"""The TuningStrategy contract, and the rule that picks a search's winner."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import ClassVar, TypeAlias

from svmlab.core.axis import Axis
from svmlab.core.errors import UserError
from svmlab.core.plugin import Plugin
from svmlab.search.trial import Trial

# Settings of the model and the kernel by their plain names: {"C": 4.0, "sigma": 0.5}.
Point: TypeAlias = dict[str, float]

# Fold scores that are summed in another order differ in their last digits, and are still a tie.
SCORE_DIGITS = 12


@dataclass(frozen=True)
class TuningStrategy(Plugin, ABC):
    """Proposes batches of points until it proposes none. It never fits anything.

    `metric` names a scikit-learn scorer. With `child_runs`, each point is an MLflow run too.
    """

    kind: ClassVar[str] = "tuning"
    entry_point_group: ClassVar[str] = "svmlab.tuning"

    folds: int = 5
    metric: str | None = None
    child_runs: bool = False

    def __post_init__(self) -> None:
        if self.folds < 2:
            raise UserError(f"tuning.folds must be at least 2, not {self.folds}.")

    @abstractmethod
    def propose(self, axes: Sequence[Axis], trials: Sequence[Trial]) -> list[Point]:
        """The next batch, given the settings that the user left open and the trials so far."""

    def sample_sizes(self, n_rows: int) -> list[int]:
        """How many rows each stage searches on. `propose` leads the first, `refine` the others."""
        return [n_rows]

    def refine(
        self, axes: Sequence[Axis], earlier: Sequence[Trial], trials: Sequence[Trial]
    ) -> list[Point]:
        """The next batch on a larger sample, given the stage before and this one's trials."""
        return untried([winner(axes, earlier).params], trials)

    def swept(self) -> Mapping[str, Sequence[float]]:
        """Settings and values that it tries whatever the data, so that they are checked early."""
        return {}


def grid(values: Mapping[str, Sequence[float]]) -> list[Point]:
    """Every combination of the values."""
    return [dict(zip(values, cell, strict=True)) for cell in product(*values.values())]


def untried(points: Sequence[Point], trials: Sequence[Trial]) -> list[Point]:
    tried = [trial.params for trial in trials]
    return [point for point in points if point not in tried]


def leaders(trials: Sequence[Trial]) -> list[Trial]:
    """The trials that share the best score."""
    losses = [
        math.inf if math.isnan(trial.score) else -float(f"{trial.score:.{SCORE_DIGITS}g}")
        for trial in trials
    ]
    least = min(losses)
    return [trial for trial, loss in zip(trials, losses, strict=True) if loss == least]


def winner(axes: Sequence[Axis], trials: Sequence[Trial]) -> Trial:
    """The best score. A tie goes to the simpler model, axis by axis: smaller C, larger sigma."""
    directions = {axis.name: -1 if axis.values[-1] < axis.values[0] else 1 for axis in axes}

    def rank(trial: Trial) -> tuple[float, ...]:
        names = [name for name in directions | trial.params if name in trial.params]
        return tuple(directions.get(name, 1) * trial.params[name] for name in names)

    return min(leaders(trials), key=rank)
