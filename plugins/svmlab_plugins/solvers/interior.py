"""What the two solvers on cvxopt share: its call, and the step from its answer to an exact one."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from svmlab.core.arrays import Floats
from svmlab.core.descent.driver import descend
from svmlab.core.gram import Gram
from svmlab.core.problem import DualProblem
from svmlab.core.solution import Effort, Solution, Solutions, StopReason
from svmlab.core.solver import Solver
from svmlab.core.workers import checkpoint

MOST_ITERATIONS = 60


@dataclass(frozen=True)
class InteriorSolver(Solver, ABC):
    """Interior multipliers are never exactly zero, and a threshold would miscount them. So exact
    active-set steps finish the answer. In a sweep, the same steps carry it on to each larger C."""

    needs_convexity: ClassVar[bool] = True

    @abstractmethod
    def approach(
        self, problem: DualProblem, gram: Gram, most_iterations: int, deadline: float
    ) -> tuple[Floats | None, int]:
        """cvxopt's multipliers, or None where it breaks down, and its iterations."""

    def solve(self, problem: DualProblem, gram: Gram, start: Floats | None = None) -> Solution:
        self.check_matrix(gram)
        deadline = self.deadline()
        most = MOST_ITERATIONS if self.max_iter is None else min(self.max_iter, MOST_ITERATIONS)
        with np.errstate(all="ignore"):
            beta, iterations = self.approach(problem, gram, most, deadline)
        if (late := time.monotonic() > deadline) or iterations == self.max_iter:
            reason = StopReason.TIME_LIMIT if late else StopReason.ITERATION_LIMIT
            return Solution(problem.feasible(beta), iterations, reason)
        exact = descend(problem, [1.0], gram, replace(self, max_iter=None), beta, Effort.EXACT)
        return Solution(exact.betas[0], iterations, exact.stop_reasons[0])

    def solve_path(
        self,
        problem: DualProblem,
        Cs: Sequence[float],
        gram: Gram,
        near: Floats | None = None,
        effort: Effort = Effort.TOLERANCE,
    ) -> Solutions:
        if len(Cs) == 1 or self.max_iter is not None:
            return super().solve_path(problem, Cs, gram, near, effort)
        first = self.solve(problem.scaled(Cs[0]), gram)
        return descend(problem, Cs, gram, self, first.beta, Effort.EXACT)


@dataclass
class Newton(ABC):
    """A QP's operators, with a solver for each iteration's KKT system that knows its structure.

    cvxopt's own takes every matrix for dense, and its BLAS is slower.
    """

    deadline: float

    @abstractmethod
    def multiply(self, x: Any, y: Any, alpha: float = 1.0, beta: float = 0.0) -> None:
        """y = alpha P x + beta y."""

    @abstractmethod
    def factor(self, inverse: Floats) -> Callable[[Floats, Floats, Floats], None]:
        """What solves the KKT system in place, given the inverse of the inequalities' scaling."""

    def run(self, most_iterations: int, **qp: Any) -> tuple[list[Floats] | None, int]:
        """The variables, slacks and duals, or None where cvxopt breaks down; and the iterations."""
        from cvxopt import matrix, solvers

        count = 0

        def kktsolver(scaling: Any) -> Callable[..., None]:
            nonlocal count
            checkpoint()
            count += 1
            if time.monotonic() > self.deadline:
                raise ArithmeticError("out of time")  # cvxopt then returns its last point
            solve = self.factor(view(scaling["di"]).copy())
            return lambda *columns: solve(*map(view, columns))

        qp = {name: matrix(v) if isinstance(v, np.ndarray) else v for name, v in qp.items()}
        options = {"show_progress": False, "maxiters": max(most_iterations, 1)}
        try:
            answer = solvers.coneqp(self.multiply, **qp, kktsolver=kktsolver, options=options)
        except (ArithmeticError, ValueError):
            return None, min(count, most_iterations)
        found = [np.array(answer[name]).ravel() for name in "xsz"]
        is_finite = all(np.isfinite(values).all() for values in found)
        return found if is_finite else None, min(answer["iterations"], most_iterations)


def inverse_of(system: Floats) -> Callable[[Floats], Floats]:
    """What solves this positive definite system, which is overwritten."""
    try:
        factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError as error:
        raise ArithmeticError("singular system") from error
    return lambda right: cho_solve(factor, right, check_finite=False)


def view(column: Any) -> Floats:
    """One of cvxopt's vectors, as an array on the same memory."""
    return np.asarray(column).reshape(-1)
