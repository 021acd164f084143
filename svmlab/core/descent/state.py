"""The arrays that the compiled loops work in. They cannot allocate any."""

import math
import threading
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.gram import Gram
from svmlab.core.problem import DualProblem
from svmlab.core.solution import Effort

# SMO's block is a power of two: the low bits of a float32 score carry an index.
LARGEST_BLOCK = 4096
EXACT_BLOCK = 2304
LANES = 32
LEVELS = 128


class Phase(IntEnum):
    BEGIN, CHOOSE, IMPROVE = range(3)


class Request(IntEnum):
    """What the compiled loop wants: the chosen ROWS, a whole ROUND, or a CHECK in float64."""

    DONE, PAUSE, ROWS, ROUND, CHECK = range(5)


class Verdict(IntEnum):
    RUNNING, CONVERGED, STALLED, ITERATION_LIMIT, TIME_LIMIT, NOT_SEPARABLE = range(6)


class Job(NamedTuple):
    """A problem at C = 1, the Cs to solve it for, and the limits.

    `spans` are runs of columns that cover its rows. `checked` asks for an answer that is true in
    float64, whatever the precision of the rows.
    """

    targets: Floats
    lower: Floats
    upper: Floats
    split: int
    unit: float
    spans: Indices
    Cs: Floats
    lengths: Floats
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
            *(problem.targets, problem.lower, problem.upper, problem.split),
            *(float(problem.unit or 0), problem.spans, np.array(Cs, float)),
            *(gram.lengths, gram.spread, float(tol), int(most_steps)),
            # A quarter of the budget holds both kinds of block.
            min(max(1024, math.isqrt(gram.budget // 32)), LARGEST_BLOCK),
            min(max(1024, math.isqrt(gram.budget // 128)), EXACT_BLOCK),
            *(int(effort), checked),
        )


class Variables(NamedTuple):
    """Some of a problem's variables. `rows` index the matrix that comes with them."""

    rows: Indices
    beta: Floats
    lower: Floats
    upper: Floats
    residuals: Floats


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


class Scratch(NamedTuple):
    """Room for one block. Memory is only touched as far as blocks really grow."""

    chosen: Indices
    block: Variables
    moved: Indices
    changes: Floats
    counts: Indices
    single_matrix: Floats
    single_vectors: Floats
    single_bits: Indices
    matrix: Floats
    factor: Floats
    vectors: Floats
    integers: Indices


PROGRESS = np.dtype(
    [
        ("step", int),  # which C
        ("phase", int),
        ("verdict", int),
        ("rounds", int),
        ("iterations", int),
        ("size", int),  # of the chosen block
        ("n_free", int),
        ("exact", int),  # whether rounds take exact steps
        ("strikes", int),
        ("checks", int),
        ("fresh", int),  # whether nothing has moved since the last check
        ("violation", float),
        ("least_violation", float),
        ("allowed", float),  # the violation that the tolerance allows
        ("goal", float),  # the violation to aim for
        ("error", float),  # a bound on the rounding error in the violation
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

_per_thread = threading.local()


def thread_scratch() -> Scratch:
    """Kept between solves: a sweep makes thousands, and fresh pages cost more than most of them."""
    if not hasattr(_per_thread, "scratch"):
        _per_thread.scratch = _allocate()
    return _per_thread.scratch


def _allocate() -> Scratch:
    def integers(*shape: int) -> Any:
        return np.zeros(shape, np.int64)

    single_vectors = np.zeros((8, LARGEST_BLOCK), np.float32)
    return Scratch(
        chosen=integers(LARGEST_BLOCK),
        block=Variables(integers(LARGEST_BLOCK), *np.zeros((4, LARGEST_BLOCK))),
        moved=integers(LARGEST_BLOCK),
        changes=np.zeros(LARGEST_BLOCK),
        counts=integers(3, 2 * LEVELS),
        single_matrix=np.empty(LARGEST_BLOCK**2, np.float32),
        single_vectors=single_vectors,
        single_bits=single_vectors.view(np.int32),
        matrix=np.empty(EXACT_BLOCK**2),
        factor=np.empty(EXACT_BLOCK**2),
        vectors=np.zeros((3, LARGEST_BLOCK)),
        integers=integers(3, LARGEST_BLOCK),
    )
