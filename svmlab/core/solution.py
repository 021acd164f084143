"""What a solver returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum, auto
from typing import Self

import numpy as np

from svmlab.core.arrays import Floats, Indices


class StopReason(StrEnum):
    """Why a solver stopped, from the best outcome to the worst."""

    OPTIMAL = auto()
    SEPARATED = auto()
    STATIONARY = auto()
    ITERATION_LIMIT = auto()
    TIME_LIMIT = auto()
    STALLED = auto()
    NOT_SEPARABLE = auto()

    @property
    def converged(self) -> bool:
        """Whether the optimality conditions hold, to the tolerance."""
        return self in (StopReason.OPTIMAL, StopReason.STATIONARY)

    @property
    def finished(self) -> bool:
        """Whether the solver did all that it sets out to do."""
        return self.converged or self == StopReason.SEPARATED


RANKS = {reason: rank for rank, reason in enumerate(StopReason)}


def worst(reasons: Iterable[StopReason]) -> StopReason:
    """A model of several parts is only as good as the worst of them."""
    return max(reasons, key=RANKS.__getitem__)


class Effort(IntEnum):
    """How far past its tolerance a solver is invited to go.

    A sweep's cells need just the TOLERANCE. At a large C that can leave a wide duality gap, so a
    model to keep gets a SMALL_GAP too, and a small one goes on to the EXACT optimum. A
    classifier's certificate closes that gap by scaling w, so it narrows it only IF_CHEAP.
    """

    TOLERANCE, IF_CHEAP, SMALL_GAP, EXACT = range(4)


@dataclass(frozen=True, eq=False)
class Solution:
    """One answer. Only a solver that does not optimise has a bias of its own.

    One that learns from its `mistakes` may say how many it made on each variable.
    """

    beta: Floats
    iterations: int
    stop_reason: StopReason
    bias: float | None = None
    mistakes: Indices | None = None


@dataclass(frozen=True, eq=False)
class Solutions:
    """The answers to one problem along increasing C, a row for each C.

    `offsets` are the multipliers of the two sums, or twice that of the only one. `doubts` bound
    how far a residual may lie on the wrong side of its offset. `squared_norms` are b'Kb.
    """

    betas: Floats
    offsets: Floats
    doubts: Floats
    squared_norms: Floats
    iterations: Indices
    stop_reasons: Sequence[StopReason]
    mistakes: Indices | None = None

    @classmethod
    def joined(cls, runs: Sequence[Self]) -> Self:
        """The answers for several runs of C, one after another."""

        def join(name: str) -> Floats:
            return np.concatenate([getattr(run, name) for run in runs])

        return cls(
            betas=join("betas"),
            offsets=join("offsets"),
            doubts=join("doubts"),
            squared_norms=join("squared_norms"),
            iterations=join("iterations"),
            stop_reasons=[reason for run in runs for reason in run.stop_reasons],
            mistakes=None if runs[0].mistakes is None else join("mistakes"),
        )
