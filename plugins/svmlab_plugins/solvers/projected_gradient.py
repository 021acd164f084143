"""Accelerated gradient steps on the dual, each projected on the box and the equality constraint."""

import math
from dataclasses import dataclass
from typing import ClassVar, final

import numpy as np

from svmlab.core.arrays import EPSILON, Floats, Indices
from svmlab.core.compiled import compiled, inlined
from svmlab.core.loops import add_rows
from svmlab.core.problem import DualProblem
from svmlab.core.standing import Standing
from svmlab.registry import register
from svmlab_plugins.solvers.stepwise import Stepper, StepwiseSolver, spreads, times

# The places in the `pace` that lasts from one iteration to the next. Each sum has a level.
CURVATURE, AGE, LEVELS = range(3)
# Fewer variables move as time goes on, so each iteration tries a slightly longer step.
RELAXATION = 0.95
MOST_TRIES = 200


@register("projected_gradient")
@final
@dataclass(frozen=True)
class ProjectedGradient(StepwiseSolver):
    """Nesterov's accelerated gradient steps, projected on the box and the equality constraint.

    The step's length comes from backtracking, and the momentum restarts when it points uphill.
    """

    needs_convexity: ClassVar[bool] = True

    def stepper(self, problem: DualProblem, K: Floats, start: Floats, at: Standing) -> Stepper:
        points, fitted = np.tile(start, (4, 1)), np.empty((5, len(start)))
        moved = np.empty(len(start), int)
        pace = np.array([spreads(K, K.mean(axis=1)).max() or 1.0, 0.0, 0.0, 0.0])
        edges, sums = np.array([0, problem.split, len(problem)]), np.array(problem.sums)

        def advance(most: int, goal: float) -> tuple[Floats, int]:
            fitted[:2] = times(K, points[0]), times(K, points[1])
            box = problem.lower, problem.upper, edges, sums
            taken = _iterate(K, problem.targets, *box, points, fitted, moved, pace, most)
            return problem.feasible(points[0]), taken

        return advance


@inlined
def _project(values: Floats, lower: Floats, upper: Floats, total: float, level: float) -> float:
    """Replace the values by clip(values - level), at the level where those sum to `total`.

    The sum falls in straight pieces as the level rises, so Newton's method, kept inside a
    bracket, ends in a few steps. Returns the level.
    """
    low, high, stride = -math.inf, math.inf, 1.0 / len(values)
    for _ in range(MOST_TRIES):
        excess, mass, n_free = -total, abs(total), 0
        for t in range(len(values)):
            clipped = min(upper[t], max(lower[t], values[t] - level))
            excess, mass = excess + clipped, mass + abs(clipped)
            n_free += (lower[t] < clipped) & (clipped < upper[t])
        if abs(excess) <= 4 * EPSILON * (mass + n_free * abs(level)):
            break
        low, high = (level, high) if excess > 0 else (low, level)
        stride *= 4
        level += excess / n_free if n_free else excess * stride
        if not low < level < high and math.isfinite(high - low):
            level = (low + high) / 2
    for t in range(len(values)):
        values[t] = min(upper[t], max(lower[t], values[t] - level))
    return level


@compiled
def _iterate(
    K: Floats,
    targets: Floats,
    lower: Floats,
    upper: Floats,
    edges: Floats,
    sums: Floats,
    points: Floats,
    fitted: Floats,
    moved: Indices,
    pace: Floats,
    most: int,
) -> int:
    """The points are the latest, the one before, the one ahead and a trial. `fitted` is K times
    each, then room for a step. Returns the iterations taken."""
    now, before, ahead, trial = points[0], points[1], points[2], points[3]
    K_now, K_before, K_ahead, K_trial = fitted[0], fitted[1], fitted[2], fitted[3]
    n = len(now)
    for iteration in range(most):
        momentum = pace[AGE] / (pace[AGE] + 3)
        for t in range(n):
            ahead[t] = now[t] + momentum * (now[t] - before[t])
            K_ahead[t] = K_now[t] + momentum * (K_now[t] - K_before[t])
        pace[CURVATURE] *= RELAXATION
        for attempt in range(MOST_TRIES + 1):
            if attempt == MOST_TRIES:
                return iteration
            length = 1 / pace[CURVATURE]
            for t in range(n):
                trial[t], K_trial[t] = ahead[t] + length * (targets[t] - K_ahead[t]), K_now[t]
            for group in range(len(sums)):
                a, b, guess = edges[group], edges[group + 1], pace[LEVELS + group] * length
                level = _project(trial[a:b], lower[a:b], upper[a:b], sums[group], guess)
                pace[LEVELS + group] = level / length
            # Most variables rest at a bound, and their rows of K are skipped.
            changes, count = fitted[4], 0
            for i in range(n):
                moved[count], changes[count] = i, trial[i] - now[i]
                count += changes[count] != 0
            add_rows(K_trial, K, moved[:count], changes[:count], 0, n)
            bend = squared = uphill = 0.0
            for t in range(n):
                step = trial[t] - ahead[t]
                bend, squared = bend + step * (K_trial[t] - K_ahead[t]), squared + step * step
                uphill -= step * (trial[t] - now[t])
            if bend <= pace[CURVATURE] * squared:
                break
            pace[CURVATURE] *= 2
        pace[AGE] = 0 if uphill > 0 else pace[AGE] + 1
        for t in range(n):
            before[t], now[t], K_before[t], K_now[t] = now[t], trial[t], K_now[t], K_trial[t]
    return most
