"""The dual as a general quadratic programme, solved by cvxopt's interior-point method."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, final

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from svmlab.core.arrays import Floats
from svmlab.core.descent.driver import descend
from svmlab.core.errors import UserError
from svmlab.core.gram import Gram, WholeGram
from svmlab.core.problem import DualProblem
from svmlab.core.solution import Effort, Solution, StopReason
from svmlab.core.solver import Solver
from svmlab.core.workers import checkpoint
from svmlab.registry import register

MOST_ITERATIONS = 60
# A small problem is let through whatever the budget, which may be one share of many.
ALWAYS_ALLOWED_BYTES = 2**30


@register("cvxopt")
@final
@dataclass(frozen=True)
class Cvxopt(Solver):
    """An interior-point method on the dual QP, polished to an exact set of support vectors.

    Time grows with the cube of the rows, and memory with their square.
    """

    needs_convexity: ClassVar[bool] = True

    def solve(self, problem: DualProblem, gram: Gram, start: Floats | None = None) -> Solution:
        n, deadline = len(problem), self.deadline()
        if 16 * n * n > max(gram.budget, ALWAYS_ALLOWED_BYTES):
            raise UserError(
                f"solver=cvxopt needs {16 * n * n / 2**30:.1f} GB for {n} variables, which is "
                "over the memory budget. Use solver=smo, or raise the budget."
            )
        if not gram.convex:
            raise UserError(
                "solver=cvxopt needs a positive semidefinite kernel matrix, and this one has "
                "negative eigenvalues. Use solver=smo."
            )
        K = gram.values(problem.rows, problem.rows)
        most = MOST_ITERATIONS if self.max_iter is None else min(self.max_iter, MOST_ITERATIONS)
        with np.errstate(all="ignore"):
            beta, iterations = interior_point(problem, K, most, deadline)
        if iterations == self.max_iter or time.monotonic() > deadline:
            late = time.monotonic() > deadline
            reason = StopReason.TIME_LIMIT if late else StopReason.ITERATION_LIMIT
            return Solution(problem.feasible(beta), iterations, reason)
        # Interior multipliers are never exactly zero, and a threshold would miscount them.
        own = replace(problem, rows=np.arange(n))
        exact = descend(own, [1.0], WholeGram(K, True, gram.budget), self, beta, Effort.EXACT)
        return Solution(exact.betas[0], iterations, exact.stop_reasons[0])


def interior_point(
    problem: DualProblem, K: Floats, most_iterations: int, deadline: float
) -> tuple[Floats | None, int]:
    """cvxopt's answer, with each multiplier that its own duals place at a bound put there.

    The answer is None where cvxopt breaks down, as it may on badly scaled problems.
    """
    from cvxopt import matrix, solvers, spmatrix

    n, bounds = len(problem), np.concatenate([problem.upper, problem.lower])
    finite = np.flatnonzero(np.isfinite(bounds))
    owners, signs = finite % n, np.where(finite < n, 1.0, -1.0)
    sums = np.zeros((len(problem.sums), n))
    for line, group in zip(sums, problem.groups, strict=True):
        line[group] = 1
    # In units where multipliers are about 1, so that cvxopt's tolerances mean the same for any C.
    size = min(1.0, float(np.abs(bounds).max()))
    newton = _Newton(K, size, owners, signs, sums, deadline)
    try:
        answer = solvers.coneqp(
            newton.multiply,
            matrix(-problem.targets),
            G=spmatrix(signs, np.arange(len(finite)), owners, (len(finite), n)),
            h=matrix(signs * bounds[finite] / size),
            A=matrix(sums),
            b=matrix(np.array(problem.sums) / size),
            kktsolver=newton.factor,
            options={"show_progress": False, "maxiters": max(most_iterations, 1)},
        )
    except (ArithmeticError, ValueError):
        return None, newton.count
    beta, slacks, duals = (np.array(answer[name]).ravel() for name in "xsz")
    if not np.isfinite(beta).all():
        return None, answer["iterations"]
    # Slacks are in units of beta, and duals in units of Kb. The second rate serves where beta is 0.
    active = slacks < duals * max(np.abs(beta).mean(), 1e-4 / (size * np.abs(K).max() + 1e-4))
    beta *= size
    beta[owners[active]] = bounds[finite[active]]
    return beta, min(answer["iterations"], most_iterations)


@dataclass
class _Newton:
    """Solves each iteration's KKT system with one Cholesky factor of K plus a diagonal.

    cvxopt's own solver does not know that the inequalities are bounds, and its BLAS is slower.
    """

    K: Floats
    size: float
    owners: Any
    signs: Floats
    sums: Floats
    deadline: float
    count: int = 0

    def multiply(self, x: Any, y: Any, alpha: float = 1.0, beta: float = 0.0) -> None:
        out = _view(y)
        out[:] = alpha * self.size * (self.K @ _view(x)) + beta * out

    def factor(self, scaling: Any) -> Callable[[Any, Any, Any], None]:
        checkpoint()
        self.count += 1
        if time.monotonic() > self.deadline:
            raise ArithmeticError("out of time")  # cvxopt then returns its last point
        inverse, n = _view(scaling["di"]).copy(), len(self.K)
        # The sums are fixed, so adding to every entry changes nothing. It undoes any constant
        # that the kernel dropped.
        lift = self.size * max(0.0, -2 * float(self.K[0].min()))
        system = self.K * self.size + lift
        system.flat[:: n + 1] *= 1 + 1e-13
        system.flat[:: n + 1] += np.bincount(self.owners, inverse**2, n)
        try:
            factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
        except np.linalg.LinAlgError as error:
            raise ArithmeticError("singular system") from error
        across = cho_solve(factor, self.sums.T, check_finite=False)

        def solve(x_matrix: Any, y_matrix: Any, z_matrix: Any) -> None:
            x, y, z = _view(x_matrix), _view(y_matrix), _view(z_matrix)
            right = x + np.bincount(self.owners, self.signs * inverse**2 * z, n) + lift * y.sum()
            free = cho_solve(factor, right, check_finite=False)
            y[:] = np.linalg.solve(self.sums @ across, self.sums @ free - y)
            x[:] = free - across @ y
            z[:] = inverse * (self.signs * x[self.owners] - z)

        return solve


def _view(column: Any) -> Floats:
    return np.asarray(column)[:, 0]
