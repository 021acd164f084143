"""A round on a matrix that is too large to hold: a few thousand variables, on their own matrix.

Solving for their change makes an ordinary problem, whose rounding errors shrink with the change.
"""

import math

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.descent.judging import survey
from svmlab.core.descent.scratch import thread_scratch
from svmlab.core.descent.selection import TAKEN, select
from svmlab.core.descent.state import Job, State
from svmlab.core.problem import DualProblem

FEWEST_ROWS, MOST_ROWS = 600, 8192
FEWEST_NEWCOMERS, MOST_NEWCOMERS = 1024, 2048
# A subset is solved until this share of the violation is left: others are waiting to come in.
LEFT_OVER = 0.05
# The shares that are drawn at random: of free variables that do not all fit, and of newcomers.
DRAWN_FREE, DRAWN_NEWCOMERS = 0.75, 0.9
MANY_WAITING = 0.35


def subset_room(budget: int) -> Floats:
    """Room for a subset's matrix, in three eighths of the budget."""
    rows = max(FEWEST_ROWS, min(math.isqrt(budget * 3 // 64), MOST_ROWS))
    return np.empty(rows * rows)


def choose_subset(job: Job, state: State, most: int) -> Indices:
    """The free variables, if they fit, and the more others the more support vectors there are.

    The worst violators alone are alike, and mending them only makes the rest the worst. So where
    many wait, most of a subset is drawn at random.
    """
    now, (rows, beta, lower, upper, _) = state.progress[0], state.variables
    n_free, n_support = int(now["n_free"]), int(np.count_nonzero(beta))
    fits, random = n_free <= 0.8 * most, np.random.default_rng(now["rounds"])
    if fits:
        size = min(max(FEWEST_NEWCOMERS, n_support // 4), MOST_NEWCOMERS, most - n_free)
        # Only noisy data, whose support vectors are mostly bounded, rewards a draw.
        pool = _waiting_rows(job, state, size // 2) if 2 * n_free < n_support else rows[:0]
    else:
        size, pool = most, rows[(lower < beta) & (beta < upper)]
    n_drawn = min(len(pool), int((DRAWN_NEWCOMERS if fits else DRAWN_FREE) * size))
    counts = thread_scratch(job.rules).counts
    select(state, job.split, *survey(job, state), fits, size - n_drawn, counts)
    drawn = np.zeros(len(state.fitted), bool)
    drawn[random.choice(pool, n_drawn, replace=False)] = True
    return np.flatnonzero((state.levels == TAKEN) | drawn[rows])


def _waiting_rows(job: Job, state: State, least: int) -> Indices:
    """The rows that are not support vectors yet, if many of them violate. Otherwise none."""
    rows, beta, lower, upper, _ = state.variables
    unused = np.flatnonzero(np.bincount(rows, beta != 0) == 0)
    violates = np.bincount(rows, pulls_of(job, state) * (upper + lower) > 0)[unused]
    many = np.count_nonzero(violates) > max(least, MANY_WAITING * len(unused))
    return unused if many else unused[:0]


def pulls_of(job: Job, state: State) -> Floats:
    """How far each residual lies above its sum's offset."""
    now = state.progress[0]
    pulls = state.variables.residuals - now["offset"]
    pulls[job.split :] += now["offset"] - now["second_offset"]
    return pulls


def pose_change(job: Job, state: State, chosen: Indices) -> tuple[DualProblem, Indices, float]:
    """The problem of the chosen variables' change, its rows of the matrix, and its tolerance."""
    now = state.progress[0]
    rows, beta, lower, upper, residuals = state.variables.take(chosen)
    distinct, positions = np.unique(rows, return_inverse=True)
    split = int(np.searchsorted(chosen, job.split)) or len(chosen)
    goal = max(0.8 * now["goal"], LEFT_OVER * now["violation"])
    unit = max(now["allowed"] / job.rules.tol, goal)
    problem = DualProblem(positions, residuals, lower - beta, upper - beta, split, unit=unit)
    return problem, distinct, goal / unit
