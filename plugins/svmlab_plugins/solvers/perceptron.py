"""The kernel perceptron, in its dual form."""

import time
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, final

import numpy as np

from svmlab.core.arrays import Floats, Indices, tiles
from svmlab.core.compiled import compiled
from svmlab.core.errors import UserError
from svmlab.core.gram import Gram
from svmlab.core.problem import DualProblem
from svmlab.core.solution import Solution, StopReason
from svmlab.core.solver import Solver
from svmlab.core.workers import checkpoint
from svmlab.registry import register

MOST_PASSES = 1000
# With no limit given, it also gives up after this many passes that found no better model.
PATIENCE = 100
WHOLE_BLOCK, BLOCK = 2048, 256


@register("perceptron")
@final
@dataclass(frozen=True)
class Perceptron(Solver):
    """Adds each misclassified row to the model until there is none. It seeks no margin.

    max_iter counts passes over the rows. If it does not separate them, it keeps the model that
    ended a pass with the fewest mistakes.
    """

    optimises: ClassVar[bool] = False
    uses_C: ClassVar[bool] = False

    def solve(self, problem: DualProblem, gram: Gram, start: Floats | None = None) -> Solution:
        if any(problem.sums) or not np.array_equal(problem.targets, problem.sides):
            raise UserError("solver=perceptron only classifies. Use model=svc, or solver=smo.")
        gram, n, deadline = gram.exact(), len(problem), self.deadline()
        # Rows come sorted by class, the order in which a perceptron learns worst.
        order = np.random.default_rng(0).permutation(n)
        rows, y = problem.rows[order], problem.targets[order]
        weights = np.abs(problem.upper - problem.lower)[order]
        weights = weights / weights.max() if np.isfinite(weights).all() else np.ones(n)
        parts = tiles(n, WHOLE_BLOCK if n <= WHOLE_BLOCK else BLOCK)
        block = lru_cache(maxsize=1)(lambda index: gram.values(*[rows[parts[index]]] * 2))
        # The bias is the weight of a constant feature as long as a typical row.
        bias_rate = float(np.abs(block(0).diagonal()).mean()) or 1.0
        beta, fitted, bias = np.zeros(n), np.zeros(gram.size), 0.0
        best, fewest, best_pass = (beta.copy(), bias), np.inf, 0
        reason, passes = StopReason.ITERATION_LIMIT, 0
        while passes < (MOST_PASSES if self.max_iter is None else self.max_iter):
            checkpoint()
            passes += 1
            for index, part in enumerate(parts):
                own, change = rows[part], np.zeros(part.stop - part.start)
                steps = y[part] * weights[part]
                bias = _one_pass(block(index), fitted[own], steps, bias, bias_rate, change)
                moved: Indices = np.flatnonzero(change)
                gram.add_rows(fitted, own[moved], change[moved])
                beta[part] += change
            mistakes = float(weights @ (y * (fitted[rows] + bias) <= 0))
            if mistakes < fewest:
                best, fewest, best_pass = (beta.copy(), bias), mistakes, passes
            if mistakes == 0 or time.monotonic() > deadline:
                reason = StopReason.TIME_LIMIT if mistakes else StopReason.SEPARATED
                break
            if self.max_iter is None and passes - best_pass >= PATIENCE:
                break
        return Solution(best[0][np.argsort(order)], passes, reason, best[1])


@compiled
def _one_pass(
    K: Floats, fitted: Floats, steps: Floats, bias: float, bias_rate: float, change: Floats
) -> float:
    """Visit each row once. A step has the sign of its row's label. Returns the new bias."""
    for i in range(len(steps)):
        if steps[i] * (fitted[i] + bias) <= 0:
            change[i], row, later = steps[i], K[i][i:], fitted[i:]
            bias += steps[i] * bias_rate
            for t in range(len(later)):
                later[t] += change[i] * row[t]
    return bias
