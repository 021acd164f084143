"""What the compiled descent is given, and what it keeps between calls."""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.bundle import Bundle, Layout
from svmlab.core.compiled import inlined
from svmlab.core.gram import Gram
from svmlab.core.solution import Effort

# SMO's block is a power of two: the low bits of a float32 score carry an index.
LARGEST_BLOCK = 4096
EXACT_BLOCK = 2304


class Phase(IntEnum):
    OPEN, BEGIN, CHOOSE, IMPROVE = range(4)


class Request(IntEnum):
    """What the compiled loop wants: the chosen ROWS, a whole ROUND, the residuals afresh (REFRESH),
    or a CHECK of them in float64."""

    DONE, PAUSE, ROWS, ROUND, REFRESH, CHECK = range(6)


class Verdict(IntEnum):
    RUNNING, CONVERGED, STALLED, ITERATION_LIMIT, TIME_LIMIT, NOT_SEPARABLE = range(6)


class Rules(NamedTuple):
    """The Cs to solve for, and the limits. `lengths` and `spread` are the matrix's.

    `checked` asks for an answer that is true in float64, whatever the precision of the rows.
    """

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
        Cs: Sequence[float],
        gram: Gram,
        tol: float,
        most_steps: int,
        effort: Effort,
        *,
        checked: bool,
    ) -> "Rules":
        return cls(
            Cs=np.array(Cs, float),
            lengths=gram.lengths,
            spread=gram.spread,
            tol=float(tol),
            most_steps=int(most_steps),
            # A quarter of the budget holds both kinds of block.
            pair_block=min(max(1024, math.isqrt(gram.budget // 32)), LARGEST_BLOCK),
            exact_block=min(max(1024, math.isqrt(gram.budget // 128)), EXACT_BLOCK),
            effort=int(effort),
            checked=checked,
        )


class Job(NamedTuple):
    """One problem at C = 1. `spans` are runs of columns that cover its rows."""

    targets: Floats
    lower: Floats
    upper: Floats
    split: int
    unit: float
    spans: Indices
    rules: Rules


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
    """Where one problem stands. `fitted` is Kb on the matrix's rows, and `ease` serves `levelling`.

    `progress` has a second entry, from which each problem's starts.
    """

    variables: Variables
    fitted: Floats
    ease: Floats
    levels: Indices
    progress: Any


class Course(NamedTuple):
    """Problems to solve in turn, in the one `room`. `betas` and `records` get the answers.

    Until then, the first line of `betas` holds the starting points.
    """

    layout: Layout
    rules: Rules
    room: State
    betas: Floats
    records: Any

    @classmethod
    def of(cls, bundle: Bundle, rules: Rules, gram: Gram) -> "Course":
        layout, longest, n_steps = bundle.layout, max(map(len, bundle.problems)), len(rules.Cs)
        *values, ease = np.empty((5, longest))
        variables, levels = Variables(layout.rows, *values), np.empty(longest, np.uint8)
        room = State(variables, np.empty(gram.size), ease, levels, np.zeros(2, PROGRESS))
        records = np.empty((len(layout.splits), n_steps), PROGRESS)
        return cls(layout, rules, room, np.zeros((n_steps, len(layout.rows))), records)


@inlined
def current(course: Course) -> tuple[Job, State]:
    """Views of the problem in hand."""
    layout, room, index = course.layout, course.room, course.room.progress[0]["problem"]
    own, size = (
        slice(layout.edges[index], layout.edges[index + 1]),
        layout.edges[index + 1] - layout.edges[index],
    )
    job = Job(
        layout.targets[own],
        layout.lower[own],
        layout.upper[own],
        layout.splits[index],
        layout.units[index],
        layout.spans[layout.span_edges[index] : layout.span_edges[index + 1]],
        course.rules,
    )
    rows, beta, lower, upper, residuals = room.variables
    variables = Variables(rows[own], beta[:size], lower[:size], upper[:size], residuals[:size])
    return job, State(variables, room.fitted, room.ease[:size], room.levels[:size], room.progress)


PROGRESS = np.dtype(
    [
        ("problem", int),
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
