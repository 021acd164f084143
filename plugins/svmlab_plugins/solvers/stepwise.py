"""The loop around the textbook optimisers, which take many cheap steps on the whole matrix."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from svmlab.core.arrays import Floats
from svmlab.core.descent.driver import descend
from svmlab.core.features import require_memory
from svmlab.core.gram import Gram, WholeGram
from svmlab.core.loops import add_rows
from svmlab.core.problem import DualProblem
from svmlab.core.solution import Effort, Solution, Solutions, StopReason
from svmlab.core.standing import Standing
from svmlab.core.workers import checkpoint
from svmlab_plugins.solvers.polish import PolishedSolver

# A pass takes a step for each variable. With no max_iter, a solver gives up after this many,
# or sooner on a large matrix, after this many multiply-adds.
MOST_PASSES, MOST_WORK = 50_000, 4e11
# With no margin, multipliers creep on for ever. After this many passes, it asks whether that is so.
PASSES_BEFORE_DOUBT = 1000
WORK_BETWEEN_CHECKS = 2e8

Stepper = Callable[[int, float], tuple[Floats, int]]
"""Takes at most so many iterations, towards that violation. Gives a feasible point, and how many
it took: none if it is stuck."""


@dataclass(frozen=True)
class StepwiseSolver(PolishedSolver, ABC):
    """`polish` applies to a model to keep, once it meets the tolerance. With no `max_iter`, it also
    takes over a problem so ill-conditioned that first-order steps give up."""

    warm_starts: ClassVar[bool] = True
    bytes_per_entry: ClassVar[int] = 8

    @abstractmethod
    def stepper(self, problem: DualProblem, K: Floats, start: Floats, at: Standing) -> Stepper:
        """`K` has a row for each variable, and `at` says how the feasible `start` stands."""

    def iterations_in_a_pass(self, n_variables: int) -> int:
        return 1

    def help_taken(self) -> str | None:
        if not self.polish:
            return None
        return (
            f"smo's exact steps finish {self.name}'s answer, once it meets tol or gives up "
            "(solver.polish)"
        )

    def solve(self, problem: DualProblem, gram: Gram, start: Floats | None = None) -> Solution:
        deadline, per_pass = self.deadline(), self.iterations_in_a_pass(len(problem))
        problem, whole = self._on_own_matrix(problem, gram)
        beta, done = problem.feasible(start), 0
        standing = Standing.of(problem, whole, beta)
        advance = self.stepper(problem, whole.matrix, beta, standing)
        passes = min(MOST_PASSES, int(MOST_WORK / len(problem) ** 2))
        limit = passes * per_pass if self.max_iter is None else self.max_iter
        longest = per_pass * max(1, int(WORK_BETWEEN_CHECKS / len(problem) ** 2))
        may_lack_margin = np.isinf(problem.upper).any() or (
            len(problem.sums) == 2 and not problem.unit
        )
        doubt_at = PASSES_BEFORE_DOUBT * per_pass if may_lack_margin else np.inf
        while not standing.violation <= self.tol * standing.unit:
            checkpoint()
            if done >= limit and self.polish and self.max_iter is None:
                return self.polished(problem, whole, beta, done)
            if done >= limit:
                return Solution(beta, done, StopReason.ITERATION_LIMIT)
            if time.monotonic() > deadline:
                return Solution(beta, done, StopReason.TIME_LIMIT)
            if done >= doubt_at:
                doubt_at = np.inf
                exact = descend(problem, [1.0], whole, replace(self, max_iter=None))
                if exact.stop_reasons[0] == StopReason.NOT_SEPARABLE:
                    return Solution(beta, done, StopReason.NOT_SEPARABLE)
            most = min(max(8 * per_pass, done // 4), longest, limit - done)
            moved, taken = advance(most, self.tol * standing.unit)
            if np.isinf(moved).any():
                return Solution(beta, done, StopReason.NOT_SEPARABLE)
            if not taken or np.isnan(moved).any():
                return Solution(beta, done, StopReason.STALLED)
            beta, done, standing = moved, done + taken, Standing.of(problem, whole, moved)
        return Solution(beta, done, StopReason.OPTIMAL)

    def solve_path(
        self,
        problem: DualProblem,
        Cs: Sequence[float],
        gram: Gram,
        near: Floats | None = None,
        effort: Effort = Effort.TOLERANCE,
    ) -> Solutions:
        problem, gram = self._on_own_matrix(problem, gram)
        found = super().solve_path(problem, Cs, gram, near, effort)
        converged = all(reason.converged for reason in found.stop_reasons)
        if not (self.polish and converged and effort > Effort.TOLERANCE):
            return found
        limits = replace(self, max_iter=None)
        exact = [
            descend(problem, [C], gram, limits, beta, Effort.EXACT)
            for C, beta in zip(Cs, found.betas, strict=True)
        ]
        return replace(Solutions.joined(exact), iterations=found.iterations)

    def _on_own_matrix(self, problem: DualProblem, gram: Gram) -> tuple[DualProblem, WholeGram]:
        self.check_matrix(gram)
        n = len(problem)
        if isinstance(gram, WholeGram) and np.array_equal(problem.rows, np.arange(gram.size)):
            return problem, gram
        require_memory(self.bytes_per_entry * n * n, gram, f"solver={self.name} on {n:,} variables")
        whole = WholeGram(gram.values(problem.rows, problem.rows), gram.convex, gram.budget)
        return replace(problem, rows=np.arange(n)), whole


def times(K: Floats, beta: Floats) -> Floats:
    """K @ beta, with no work for its zeros."""
    total, support = np.zeros(len(K)), np.flatnonzero(beta)
    add_rows(total, K, support, beta[support], 0, len(K))
    return total


def spreads(K: Floats, means: Floats) -> Floats:
    """Each row's squared distance from the rows' mean in feature space, given K's row means.

    While the sums hold, the problem is the same with that mean as the origin. But the steepest
    direction of most kernel matrices is gone, and so is any constant that the kernel dropped.
    """
    return np.maximum(K.diagonal() - 2 * means + means.mean(), 0)
