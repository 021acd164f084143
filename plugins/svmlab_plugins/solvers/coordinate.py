"""Coordinate ascent on the dual, with an augmented Lagrangian for its equality constraint."""

from dataclasses import dataclass
from typing import ClassVar, final

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.compiled import compiled
from svmlab.core.problem import DualProblem
from svmlab.core.settings import check_number
from svmlab.core.standing import Standing
from svmlab.registry import register
from svmlab_plugins.solvers.stepwise import Stepper, StepwiseSolver, spreads, times

# Passes in one fixed order crawl. Taking turns among a few orders does as well as shuffling each.
N_ORDERS = 16


@register("coordinate")
@final
@dataclass(frozen=True)
class Coordinate(StepwiseSolver):
    """Coordinate ascent: one multiplier at a time, so an augmented Lagrangian keeps their sum.

    An iteration is a pass over them all, after which the bias moves. `penalty` prices the sum's
    excess, as a share of the rows' mean squared distance from their centre.
    """

    penalty: float = 0.1

    needs_convexity: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("solver.penalty", self.penalty, above=0)

    def stepper(self, problem: DualProblem, K: Floats, start: Floats, at: Standing) -> Stepper:
        beta, n, means = start.copy(), len(problem), K.mean(axis=1)
        curvatures = spreads(K, means)
        rho = self.penalty * float(curvatures.mean()) or 1.0
        biases, done = np.array(at.offsets), 0
        orders = np.random.default_rng(0).permuted(np.tile(np.arange(n), (N_ORDERS, 1)), axis=1)
        sums = problem.sum_matrix()

        def advance(most: int, goal: float) -> tuple[Floats, int]:
            nonlocal done
            residuals, excesses = problem.targets - times(K, beta), sums @ beta - problem.sums
            terms = residuals, biases, excesses, means, means.mean(), curvatures + rho, rho
            _passes(
                K, beta, problem.lower, problem.upper, problem.split, *terms, orders, done, most
            )
            done += most
            return problem.feasible(beta), most

        return advance


@compiled
def _passes(
    K: Floats,
    beta: Floats,
    lower: Floats,
    upper: Floats,
    split: int,
    residuals: Floats,
    biases: Floats,
    excesses: Floats,
    means: Floats,
    centre: float,
    curvatures: Floats,
    rho: float,
    orders: Indices,
    done: int,
    count: int,
) -> None:
    """Maximise the dual, less bias * excess + rho excess^2 / 2 for each sum, along each axis.

    The origin is the rows' mean, with no copy of K: that adds means[i] times the excesses to
    residual i, and to every residual a term that the biases take up.
    """
    for number in range(done, done + count):
        for i in orders[number % len(orders)]:
            group, row, excess = int(i >= split), K[i], 0.0
            for each in range(len(excesses)):
                excess += excesses[each]
            slope = residuals[i] + means[i] * excess - biases[group] - rho * excesses[group]
            best = min(upper[i], max(lower[i], beta[i] + slope / curvatures[i]))
            change, beta[i] = best - beta[i], best
            if change != 0:
                excesses[group] += change
                for each in range(len(biases)):
                    biases[each] -= change * (means[i] - centre)
                for t in range(len(residuals)):
                    residuals[t] -= change * row[t]
        for group in range(len(excesses)):
            biases[group] += rho * excesses[group]
