"""The dual as a general quadratic programme, solved by cvxopt's interior-point method."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, final

import numpy as np
from scipy.linalg.blas import dsymv

from svmlab.core.arrays import Floats, Indices
from svmlab.core.features import require_memory
from svmlab.core.gram import Gram
from svmlab.core.problem import DualProblem
from svmlab.registry import register
from svmlab_plugins.solvers.interior import InteriorSolver, Newton, inverse_of, view

# float32 factors twice as fast, and serves while its rounding is this far below the diagonal.
# Each iteration works out its residuals in float64, and so mends the last one's error.
SINGLE_MARGIN = 10


@register("cvxopt")
@final
@dataclass(frozen=True)
class Cvxopt(InteriorSolver):
    """An interior-point method on the dual QP, polished to an exact set of support vectors.

    Time grows with the cube of the rows, and memory with their square.
    """

    bytes_per_entry: ClassVar[int] = 20
    least_gap: ClassVar[float] = 1e-13

    def approach(
        self, problem: DualProblem, gram: Gram, most_iterations: int, deadline: float
    ) -> tuple[Floats | None, int]:
        """Each multiplier that cvxopt's own duals place at a bound is put there."""
        from cvxopt import spmatrix

        n, bounds = len(problem), np.concatenate([problem.upper, problem.lower])
        require_memory(self.bytes_per_entry * n * n, gram, f"solver=cvxopt on {n:,} variables")
        K, finite = gram.values(problem.rows, problem.rows), np.flatnonzero(np.isfinite(bounds))
        owners, signs = finite % n, np.where(finite < n, 1.0, -1.0)
        # In units where multipliers are about 1, so that the tolerances mean the same for any C.
        size, sums = min(1.0, float(np.abs(bounds).max())), problem.sum_matrix()
        found, iterations = _DualNewton(deadline, K, size, owners, signs, sums).run(
            most_iterations,
            self.gap,
            q=-problem.targets,
            G=spmatrix(signs, np.arange(len(finite)), owners, (len(finite), n)),
            h=signs * bounds[finite] / size,
            A=sums,
            b=np.array(problem.sums) / size,
        )
        if found is None:
            return None, iterations
        beta, slacks, duals = found
        # Slacks are in units of beta, and duals in units of Kb. The second rate serves at beta = 0.
        active = slacks < duals * max(np.abs(beta).mean(), 1e-4 / (size * gram.magnitude + 1e-4))
        beta *= size
        beta[owners[active]] = bounds[finite[active]]
        return beta, iterations


@dataclass
class _DualNewton(Newton):
    """The inequalities are bounds, so one Cholesky factor of K plus a diagonal serves."""

    K: Floats
    size: float
    owners: Indices
    signs: Floats
    sums: Floats

    def multiply(self, x: Any, y: Any, alpha: float = 1.0, beta: float = 0.0) -> None:
        out = view(y)
        out[:] = alpha * self.size * dsymv(1.0, self.K.T, view(x)) + beta * out

    def factor(self, inverse: Floats) -> Callable[[Floats, Floats, Floats], None]:
        n, lift = len(self.K), self._lift
        extra, own = np.bincount(self.owners, inverse**2, n), self.size * self.K.diagonal() + lift
        rounding = np.finfo(np.float32).eps * own * n**0.5
        if (extra > SINGLE_MARGIN * rounding).all() and 1e-15 < extra.min() <= extra.max() < 1e15:
            system = self._room.view(np.float32).reshape(2, n, n)[0]
            np.copyto(system, self._single)
        else:
            system = np.multiply(self.K, self.size, out=self._room)
            system += lift
        system.flat[:: n + 1] = own * (1 + 1e-13) + extra
        undo = inverse_of(system)
        across = np.array([undo(line) for line in self.sums], float).T

        def solve(x: Floats, y: Floats, z: Floats) -> None:
            pulls = np.bincount(self.owners, self.signs * inverse**2 * z, n)
            free = undo(x + pulls + lift * y.sum()).astype(float)
            y[:] = np.linalg.solve(self.sums @ across, self.sums @ free - y)
            x[:] = free - across @ y
            z[:] = inverse * (self.signs * x[self.owners] - z)

        return solve

    @cached_property
    def _lift(self) -> float:
        """The sums are fixed, so adding to every entry changes nothing. It undoes any constant
        that the kernel dropped, and keeps a narrow kernel clear of slow subnormal numbers."""
        return self.size * max(1e-4 * float(self.K[0].max()), -2 * float(self.K[0].min()))

    @cached_property
    def _single(self) -> Floats:
        single = np.multiply(self.K, self.size, out=np.empty_like(self.K, np.float32))
        return np.add(single, self._lift, out=single)

    @cached_property
    def _room(self) -> Floats:
        return np.empty_like(self.K)
