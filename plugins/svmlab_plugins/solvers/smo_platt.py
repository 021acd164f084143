"""Sequential minimal optimisation, with Platt's own heuristics."""

import math
from dataclasses import dataclass
from typing import NamedTuple, final

import numpy as np

from svmlab.core.arrays import EPSILON, Floats, Indices
from svmlab.core.compiled import compiled, finite, inlined
from svmlab.core.problem import DualProblem
from svmlab.core.standing import Standing
from svmlab.registry import register
from svmlab_plugins.solvers.stepwise import Stepper, StepwiseSolver, times

# The places in `_State.loop`.
POSITION, EXAMINE_ALL, CHANGED, RANDOM = range(4)


@register("smo_platt")
@final
@dataclass(frozen=True)
class SmoPlatt(StepwiseSolver):
    """Platt's SMO: a KKT violator first, the largest |E1 - E2| second, clipping, the bias update.

    An iteration moves one pair of multipliers.
    """

    def iterations_in_a_pass(self, n_variables: int) -> int:
        return n_variables

    def stepper(self, problem: DualProblem, K: Floats, start: Floats, at: Standing) -> Stepper:
        state = _State(
            K=K,
            beta=start.copy(),
            lower=problem.lower,
            upper=problem.upper,
            residuals=problem.targets - at.fitted,
            biases=np.array(at.offsets),
            split=problem.split,
            loop=np.array([0, 1, 0, 1]),
        )

        def advance(most: int, goal: float) -> tuple[Floats, int]:
            state.residuals[:] = problem.targets - times(K, state.beta)
            taken = _examine(state, goal / 2, most)
            return state.beta.copy(), taken

        return advance


class _State(NamedTuple):
    """Platt's error E is the bias less the residual. Each fixed sum has its own bias."""

    K: Floats
    beta: Floats
    lower: Floats
    upper: Floats
    residuals: Floats
    biases: Floats
    split: int
    loop: Indices


@inlined
def _is_free(state: _State, i: int) -> bool:
    return (state.lower[i] < state.beta[i]) & (state.beta[i] < state.upper[i])


@inlined
def _can_pair(state: _State, i: int, j: int, tol: float) -> bool:
    """Whether raising the one with the larger residual, and lowering the other, makes progress."""
    gap = state.residuals[i] - state.residuals[j]
    up, down = (i, j) if gap > 0 else (j, i)
    return (
        abs(gap) > tol and state.beta[up] < state.upper[up] and state.beta[down] > state.lower[down]
    )


@finite
def _largest_gap(state: _State, i: int, first: int, stop: int) -> float:
    """Between this variable's residual and a free one's. Without its place, the loop vectorises."""
    own, largest, residuals = state.residuals[i], 0.0, state.residuals[first:stop]
    beta, lower, upper = state.beta[first:], state.lower[first:], state.upper[first:]
    for t in range(len(residuals)):
        is_free = (lower[t] < beta[t]) & (beta[t] < upper[t])
        largest = max(largest, abs(own - residuals[t]) * is_free)
    return largest


@inlined
def _second_choice(state: _State, i: int, tol: float) -> int:
    """The free variable with the largest |E1 - E2|; else any free one that helps; else any."""
    first, stop = (0, state.split) if i < state.split else (state.split, len(state.beta))
    largest, best = _largest_gap(state, i, first, stop), i
    for j in range(first, stop if largest else 0):
        if abs(state.residuals[i] - state.residuals[j]) == largest and _is_free(state, j):
            best = j
            break
    if _can_pair(state, i, best, tol):
        return best
    state.loop[RANDOM] = state.loop[RANDOM] * 48271 % 2147483647
    for only_free in (True, False):
        j = first + state.loop[RANDOM] % (stop - first)
        for _ in range(stop - first):
            if (_is_free(state, j) or not only_free) and _can_pair(state, i, j, tol):
                return j
            j = j + 1 if j + 1 < stop else first
    return -1


@inlined
def _take_step(state: _State, i: int, j: int) -> None:
    """Go to the best point on the pair's line, clip it to the box, and update the bias."""
    K, beta, lower, upper, residuals = state[:5]
    up, down = (i, j) if residuals[i] > residuals[j] else (j, i)
    eta = K[i, i] + K[j, j] - 2 * K[i, j]
    # With no curvature, the best point is the end of the line.
    length = (residuals[up] - residuals[down]) / eta if eta > 0 else math.inf
    head, tail = upper[up] - beta[up], beta[down] - lower[down]
    length = min(length, head, tail)
    # What rounding leaves just short of a bound is at the bound.
    reach = length + 8 * EPSILON * max(abs(beta[up]), abs(beta[down]))
    beta[up] = upper[up] if head <= reach else beta[up] + length
    beta[down] = lower[down] if tail <= reach else beta[down] - length
    raised, lowered = K[up], K[down]
    for t in range(len(residuals)):
        residuals[t] -= length * (raised[t] - lowered[t])
    # A free variable has no error. With neither free, any bias between their two will do.
    share = 1.0 if _is_free(state, i) else 0.0 if _is_free(state, j) else 0.5
    state.biases[int(i >= state.split)] = share * residuals[i] + (1 - share) * residuals[j]


@compiled
def _examine(state: _State, tol: float, most: int) -> int:
    """Sweep all variables, then the free ones until they settle, and so on. Returns the steps."""
    loop, n, steps, idle = state.loop, len(state.beta), 0, 0
    # Four sweeps with no step take in a whole one over every variable.
    while steps < most and idle < 4 * n:
        i, idle = loop[POSITION], idle + 1
        if loop[EXAMINE_ALL] or _is_free(state, i):
            error = state.biases[int(i >= state.split)] - state.residuals[i]
            can_rise, can_fall = state.beta[i] < state.upper[i], state.beta[i] > state.lower[i]
            violates = (error < -tol and can_rise) or (error > tol and can_fall)
            j = _second_choice(state, i, tol) if violates else -1
            if j >= 0:
                _take_step(state, i, j)
                if math.isinf(state.beta[i]):
                    return steps + 1
                loop[CHANGED], steps, idle = 1, steps + 1, 0
        loop[POSITION] = i + 1
        if i + 1 == n:
            loop[EXAMINE_ALL] = not (loop[EXAMINE_ALL] or loop[CHANGED])
            loop[POSITION] = loop[CHANGED] = 0
    return steps
