"""Coordinate descent that keeps w: the fast way through a large problem with a linear kernel.

A step costs one row's entries, whatever the number of rows. The fixed sums become an augmented
Lagrangian, which acts as one more feature, constant within each sum.
"""

import math
import time
from typing import Any, NamedTuple

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.compiled import compiled, inlined, prefetch
from svmlab.core.descent.state import Job, State, Variables
from svmlab.core.loops import dot
from svmlab.core.problem import DualProblem
from svmlab.core.sparse_rows import NO_ROWS, SparseRows, row_dot
from svmlab.core.vectors import Vectors
from svmlab.core.workers import checkpoint

# How many steps ahead memory is fetched.
AHEAD = 4
STEPS_BETWEEN_PAUSES = 1e8
# After this many steps a variable, as on badly scaled columns, exact steps take over.
MOST_STEPS = 40
# The sums' feature, squared, as a share of a typical row's squared norm.
PENALTY = 0.03
# A variable sits out once its pull against its bound is this share of the violation.
PRESSED = 0.02

_PROGRESS = np.dtype(
    [
        ("active", int),  # how many of `order` are, and none once the goal is met
        ("violation", float),  # in the last pass
        ("review", float),  # the violation at which to look at every variable again
        ("random", int),
    ]
)


class _Model(NamedTuple):
    """w in two parts, as the points are. Each sum has an offset, and an excess over its total."""

    dense: Floats
    rest: SparseRows
    squared_norms: Floats
    dense_w: Floats
    rest_w: Floats
    offsets: Floats
    excesses: Floats
    penalty: float


def suits_coordinates(job: Job, state: State) -> bool:
    """It needs a known unit and finite bounds, and gets a second round only to finish the first."""
    now = state.progress[0]
    unspent = now["rounds"] < 2 and now["iterations"] < MOST_STEPS * len(job.targets)
    return unspent and job.unit > 0 and math.isfinite(job.rules.Cs[now["step"]])


def coordinate_descent(job: Job, state: State, points: Vectors, deadline: float) -> int:
    """Move beta to a feasible point nearer the optimum. Returns the steps taken."""
    now, (rows, beta, lower, upper, _) = state.progress[0], state.variables
    sums = tuple(part.sum() for part in np.split(beta, [job.split]) if len(part))
    support, columns = np.flatnonzero(beta), points.coordinates.dense_columns
    w = points.take(rows[support]).combination(beta[support])
    model = _Model(
        dense=points.dense,
        rest=points.rest or NO_ROWS,
        squared_norms=points.squared_norms,
        dense_w=w if columns is None else w[columns],
        rest_w=w,
        offsets=np.array([now["offset"], now["second_offset"]]),
        excesses=np.zeros(2),
        penalty=PENALTY * float(points.squared_norms.mean()) or 1.0,
    )
    moved = beta.copy()
    variables = Variables(rows, moved, lower, upper, job.targets)
    order, memory = np.arange(len(beta)), np.array([(len(beta), now["violation"], 0, 1)], _PROGRESS)
    steps, most_steps = 0, min(job.rules.most_steps - now["iterations"], MOST_STEPS * len(beta))
    while steps < most_steps and memory["active"][0] and time.monotonic() < deadline:
        checkpoint()
        allowance = float(min(most_steps - steps, STEPS_BETWEEN_PAUSES / (50 + points.width)))
        steps += _passes(model, variables, job.split, order, memory, 0.7 * now["goal"], allowance)
    # Where it got nowhere, its many half-moved variables would only burden the exact steps.
    if memory["violation"][0] < now["violation"] / 2 or steps < MOST_STEPS * len(beta):
        beta[:] = DualProblem(rows, job.targets, lower, upper, job.split, sums).feasible(moved)
    return steps


@inlined
def _value(model: _Model, row: int) -> float:
    total = dot(model.dense[row], model.dense_w)
    return total + row_dot(model.rest, row, model.rest_w) if len(model.rest.starts) else total


@inlined
def _add(model: _Model, row: int, change: float) -> None:
    x, rest = model.dense[row], model.rest
    for k in range(len(x)):
        model.dense_w[k] += change * x[k]
    if len(rest.starts):
        for entry in range(np.uint64(rest.starts[row]), np.uint64(rest.starts[row + 1])):
            model.rest_w[rest.columns[entry]] += change * rest.values[entry]


@inlined
def _fetch_ahead(model: _Model, variables: Variables, far: int, nearer: int, nearest: int) -> None:
    """Random order would wait on memory at every step. Each stage finds the next one's address."""
    rows, beta, lower, upper, targets = variables
    prefetch(rows, far)
    prefetch(beta, far)
    prefetch(lower, far)
    prefetch(upper, far)
    prefetch(targets, far)
    row, rest = rows[nearer], model.rest
    prefetch(model.squared_norms, row)
    for k in range(0, min(model.dense.shape[1] + 7, 64), 8):
        prefetch(model.dense[row], k)
    if len(rest.starts):
        prefetch(rest.starts, row)
        first = rest.starts[rows[nearest]]
        for k in range(first, min(first + 128, rest.starts[rows[nearest] + 1] + 8), 16):
            prefetch(rest.values, k)
            prefetch(rest.values, k + 8)
            prefetch(rest.columns, k)


@compiled
def _passes(
    model: _Model,
    variables: Variables,
    split: int,
    order: Indices,
    memory: Any,
    goal: float,
    allowance: float,
) -> int:
    """Pass over the active variables in random order. Returns the number of steps."""
    rows, beta, lower, upper, targets = variables
    now, steps = memory[0], 0
    active, violation, review, random = now.active, now.violation, now.review, now.random
    while active and steps < allowance:
        for k in range(active - 1):
            random = (random * 1664525 + 1013904223) & 0xFFFFFFFF
            other = k + (random * (active - k) >> 32)
            order[k], order[other] = order[other], order[k]
        rise, fall, kept = 0.0, 0.0, 0
        for k in range(active):
            if k + 3 * AHEAD < active:
                _fetch_ahead(
                    model, variables, order[k + 3 * AHEAD], order[k + 2 * AHEAD], order[k + AHEAD]
                )
            t = order[k]
            row, group = rows[t], int(t >= split)
            pull = targets[t] - _value(model, row) - model.offsets[group]
            pull -= model.penalty * model.excesses[group]
            held = beta[t] == (upper[t] if pull > 0 else lower[t])
            # A variable that is pressed hard against its bound sits out until the next review.
            if not (held and abs(pull) > violation * PRESSED):
                order[k], order[kept] = order[kept], t
                kept += 1
            if not held:
                rise, fall = max(rise, pull), max(fall, -pull)
                moved = beta[t] + pull / (model.squared_norms[row] + model.penalty)
                moved = min(upper[t], max(lower[t], moved))
                _add(model, row, moved - beta[t])
                model.excesses[group] += moved - beta[t]
                beta[t] = moved
        steps, violation = steps + active, rise + fall
        for group in range(2):
            model.offsets[group] += model.penalty * model.excesses[group]
            # Closing the sum at the end will shift the residuals by about this much.
            violation += abs(model.excesses[group]) * model.penalty / PENALTY / 4
        if active == len(beta):
            active, review = kept if violation > goal else 0, max(goal / 2, violation / 10)
            active = active or (len(beta) if violation > goal else 0)
        elif violation <= review or not kept:
            active, violation = len(beta), 4 * violation + goal
        else:
            active = kept
    now.active, now.violation, now.review, now.random = active, violation, review, random
    return steps
