"""What the two solvers on cvxopt share: its call, and the step from its answer to an exact one."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from svmlab.core.arrays import Floats
from svmlab.core.descent.driver import descend
from svmlab.core.gram import Gram
from svmlab.core.problem import DualProblem
from svmlab.core.solution import Effort, Solution, Solutions, StopReason
from svmlab.core.workers import checkpoint
from svmlab_plugins.solvers.polish import PolishedSolver

MOST_ITERATIONS = 60
# Past this relative gap, the exact steps finish sooner than one more factorisation.
GAP = 1e-5


@dataclass(frozen=True)
class InteriorSolver(PolishedSolver, ABC):
    """Interior multipliers are never exactly zero, and a threshold would miscount them, so they
    need `polish`. In a sweep, its steps also carry the answer to each larger C."""

    needs_convexity: ClassVar[bool] = True
    least_gap: ClassVar[float]
    """Without `polish`, cvxopt goes on to here: as far as its KKT systems stay accurate."""

    @abstractmethod
    def approach(
        self, problem: DualProblem, gram: Gram, most_iterations: int, deadline: float
    ) -> tuple[Floats | None, int]:
        """cvxopt's multipliers, or None where it breaks down, and its iterations."""

    @property
    def gap(self) -> float:
        """The relative gap at which cvxopt stops."""
        return GAP if self.polish else self.least_gap

    def help_taken(self) -> str | None:
        if not self.polish:
            return None
        return (
            f"smo's exact steps finish {self.name}'s answers, and in a search solve every C but "
            "the least (solver.polish)"
        )

    def solve(self, problem: DualProblem, gram: Gram, start: Floats | None = None) -> Solution:
        self.check_matrix(gram)
        deadline = self.deadline()
        most = MOST_ITERATIONS if self.max_iter is None else min(self.max_iter, MOST_ITERATIONS)
        with np.errstate(all="ignore"):
            beta, iterations = self.approach(problem, gram, most, deadline)
        if (late := time.monotonic() > deadline) or iterations == self.max_iter:
            reason = StopReason.TIME_LIMIT if late else StopReason.ITERATION_LIMIT
            return Solution(problem.feasible(beta), iterations, reason)
        if not self.polish:
            reason = StopReason.STALLED if beta is None else StopReason.OPTIMAL
            return Solution(problem.feasible(beta), iterations, reason)
        return self.polished(problem, gram, beta, iterations)

    def solve_path(
        self,
        problem: DualProblem,
        Cs: Sequence[float],
        gram: Gram,
        near: Floats | None = None,
        effort: Effort = Effort.TOLERANCE,
    ) -> Solutions:
        if len(Cs) == 1 or self.max_iter is not None or not self.polish:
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

    def run(self, most_iterations: int, gap: float, **qp: Any) -> tuple[list[Floats] | None, int]:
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
        options = {"show_progress": False, "maxiters": max(most_iterations, 1), "reltol": gap}
        if gap < GAP:
            # The last KKT systems are ill-conditioned. Each takes more solves, and the residuals
            # that they leave must not keep cvxopt going until rounding ruins its answer.
            options |= {"abstol": gap / 100, "refinement": 2, "feastol": 1e-5}
        try:
            answer = solvers.coneqp(self.multiply, **qp, kktsolver=kktsolver, options=options)
        except (ArithmeticError, ValueError):
            return None, min(count, most_iterations)
        found = [np.array(answer[name]).ravel() for name in "xsz"]
        is_finite = all(np.isfinite(values).all() for values in found)
        return found if is_finite else None, min(answer["iterations"], most_iterations)


def inverse_of(system: Floats) -> Callable[[Floats], Floats]:
    """What solves this positive definite system, which is overwritten."""
    cholesky, substitute = get_lapack_funcs("potrf", [system]), get_blas_funcs("trsv", [system])
    L, failed = cholesky(system.T, lower=True, clean=False, overwrite_a=True)
    if failed:
        raise ArithmeticError("singular system")
    # For one vector, these are several times faster than LAPACK's own solve.
    return lambda right: substitute(L, substitute(L, right, lower=True), lower=True, trans=1)


def view(column: Any) -> Floats:
    """One of cvxopt's vectors, as an array on the same memory."""
    return np.asarray(column).reshape(-1)
