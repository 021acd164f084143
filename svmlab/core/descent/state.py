"""What the compiled descent is given, and what it keeps between calls."""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.gram import Gram
from svmlab.core.problem import DualProblem
from svmlab.core.solution import Effort
from svmlab.core.sparse_rows import NO_ROWS

# SMO's block is a power of two: the low bits of a float32 score carry an index.
LARGEST_BLOCK = 4096
EXACT_BLOCK = 2304


class Phase(IntEnum):
    BEGIN, CHOOSE, IMPROVE = range(3)


class Request(IntEnum):
    """What the compiled loop wants: the chosen ROWS, a whole ROUND, the residuals afresh (REFRESH),
    or a CHECK of them in float64."""

    DONE, PAUSE, ROWS, ROUND, REFRESH, CHECK = range(6)


class Verdict(IntEnum):
    RUNNING, CONVERGED, STALLED, ITERATION_LIMIT, TIME_LIMIT, NOT_SEPARABLE = range(6)


class Job(NamedTuple):
    """A problem at C = 1, the Cs to solve it for, and the limits.

    `spans` are runs of columns that cover its rows. `checked` asks for an answer that is true in
    float64, whatever the precision of the rows. `ease` is one over each variable's row sum, where
    the matrix offers its neighbours.
    """

    targets: Floats
    lower: Floats
    upper: Floats
    split: int
    unit: float
    spans: Indices
    Cs: Floats
    lengths: Floats
    ease: Floats
    spread: float
    tol: float
    most_steps: int
    pair_block: int
    exact_block: int
    effort: int
    checked: bool

    @classmethod
    def of(
        cls,
        problem: DualProblem,
        Cs: Sequence[float],
        gram: Gram,
        tol: float,
        most_steps: int,
        effort: Effort,
        *,
        checked: bool,
    ) -> "Job":
        return cls(
            targets=problem.targets,
            lower=problem.lower,
            upper=problem.upper,
            split=problem.split,
            unit=float(problem.unit or 0),
            spans=problem.spans,
            Cs=np.array(Cs, float),
            lengths=gram.lengths,
            ease=_ease(problem.rows, gram),
            spread=gram.spread,
            tol=float(tol),
            most_steps=int(most_steps),
            # A quarter of the budget holds both kinds of block.
            pair_block=min(max(1024, math.isqrt(gram.budget // 32)), LARGEST_BLOCK),
            exact_block=min(max(1024, math.isqrt(gram.budget // 128)), EXACT_BLOCK),
            effort=int(effort),
            checked=checked,
        )


def _ease(rows: Indices, gram: Gram) -> Floats:
    if gram.held is None or gram.held.neighbours is NO_ROWS:
        return NO_ROWS.values
    sums, distinct = np.zeros(gram.size), np.flatnonzero(np.bincount(rows))
    gram.add_rows(sums, distinct, np.ones(len(distinct)))
    return 1 / sums[rows]


class Variables(NamedTuple):
    """Some of a problem's variables. `rows` index the matrix that comes with them."""

    rows: Indices
    beta: Floats
    lower: Floats
    upper: Floats
    residuals: Floats

    def take(self, chosen: Indices) -> "Variables":
        return Variables._make(values[chosen] for values in self)


class State(NamedTuple):
    """`fitted` is Kb on the matrix's rows. `betas` and `records` get a line for each C."""

    variables: Variables
    fitted: Floats
    levels: Indices
    progress: Any
    betas: Floats
    records: Any

    @classmethod
    def of(cls, problem: DualProblem, n_steps: int, gram: Gram) -> "State":
        n = len(problem)
        return cls(
            variables=Variables(problem.rows, *np.zeros((4, n))),
            fitted=np.zeros(gram.size),
            levels=np.empty(n, np.uint8),
            progress=np.zeros(1, PROGRESS),
            betas=np.empty((n_steps, n)),
            records=np.empty(n_steps, PROGRESS),
        )


PROGRESS = np.dtype(
    [
        ("step", int),  # which C
        ("phase", int),
        ("verdict", int),
        ("rounds", int),
        ("iterations", int),
        ("size", int),  # of the chosen block
        ("block_kept", int),  # whether the pair block is this problem's
        ("n_free", int),
        ("exact", int),  # whether rounds take exact steps
        ("strikes", int),
        ("checks", int),
        ("fresh", int),  # whether nothing has moved since the last check
        ("violation", float),
        ("least_violation", float),
        ("levelled_from", float),  # the violation before the last round, if that levelled
        ("allowed", float),  # the violation that the tolerance allows
        ("goal", float),  # the violation to aim for
        ("error", float),  # a bound on the rounding error in the violation
        ("noise", float),  # float64's share of that
        ("worst_noise", float),  # since the residuals were last worked out afresh
        ("offset", float),
        ("second_offset", float),
        ("mass", float),  # sum(|b|)
        ("free_price", float),  # what a unit of slack in every free variable would cost
        ("squared_norm", float),
        ("objective", float),
        ("best_objective", float),
        ("work", float),  # since the last pause
        ("crawl", float),  # the work that pair steps have wasted at this C
        ("foretold", float),  # what they are expected to waste
    ]
)
