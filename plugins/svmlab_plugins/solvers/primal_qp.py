"""The primal as a quadratic programme over w, the biases and the slacks, solved by cvxopt."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, final

import numpy as np

from svmlab.core.arrays import Floats
from svmlab.core.features import anchored_features
from svmlab.core.gram import Gram
from svmlab.core.problem import DualProblem
from svmlab.registry import register
from svmlab_plugins.solvers.explicit import own_features
from svmlab_plugins.solvers.interior import InteriorSolver, Newton, inverse_of, view


@register("primal_qp")
@final
@dataclass(frozen=True)
class PrimalQp(InteriorSolver):
    """An interior-point method on the primal QP, on explicit features or a factor of K.

    Time grows with the rows times the square of the features, so it suits many rows in few
    dimensions. The multipliers are the duals of its margin constraints.
    """

    least_gap: ClassVar[float] = 1e-11

    def approach(
        self, problem: DualProblem, gram: Gram, most_iterations: int, deadline: float
    ) -> tuple[Floats | None, int]:
        """Minimise |w|^2 / 2 + sums'b + prices'slack, where slack >= 0 and
        sides (F w + b - targets) + slack >= 0. The hard margin has no slack."""
        F, targets = _features_and_targets(problem, gram)
        n, sides, prices = len(problem), problem.sides, problem.upper - problem.lower
        prices = prices if np.isfinite(prices).all() else prices[:0]
        # In units where multipliers are about 1, so that the tolerances mean the same for any C.
        size = float(prices.max(initial=0.0).clip(max=1.0)) or 1.0
        margins = sides[:, None] * np.hstack([F * np.sqrt(size), problem.sum_matrix().T])
        newton = _PrimalNewton(deadline, margins, F.shape[1], len(prices))
        found, iterations = newton.run(
            most_iterations,
            self.gap,
            q=np.concatenate([np.zeros(F.shape[1]), problem.sums, prices]) / size,
            G=newton.constrain,
            h=np.concatenate([-sides * targets, np.zeros(len(prices))]),
        )
        if found is None:
            return None, iterations
        _, room, duals = found
        # Where a constraint is slack, its dual is zero. A row's two duals add up to its price.
        idle = duals < room * duals[:n].mean()
        alpha = np.where(idle[:n], 0.0, size * duals[:n])
        alpha[: len(prices)][idle[n:]] = prices[idle[n:]]
        return sides * alpha, iterations


def _features_and_targets(problem: DualProblem, gram: Gram) -> tuple[Floats, Floats]:
    """The vectors themselves where they are at hand, or else a factor of K."""
    rows = problem.rows
    if (F := own_features(gram, rows)) is not None:
        return F, problem.targets
    # Moving the origin to the first row moves f by the sum of b times that row's kernel values.
    moved = sum(problem.sums) * gram.values(rows[:1], rows)[0]
    return anchored_features(gram, rows), problem.targets - moved


@dataclass
class _PrimalNewton(Newton):
    """The variables are u = (w, b), then the slacks. `margins` @ u is each row's side times f.

    Eliminating the slacks leaves a system as small as u.
    """

    margins: Floats
    n_features: int
    n_slacks: int

    def multiply(self, x: Any, y: Any, alpha: float = 1.0, beta: float = 0.0) -> None:
        out = view(y)
        out *= beta
        out[: self.n_features] += alpha * view(x)[: self.n_features]

    def constrain(
        self, x: Any, y: Any, alpha: float = 1.0, beta: float = 0.0, trans: str = "N"
    ) -> None:
        """y = alpha G x + beta y, or the same with the transpose of G."""
        out = view(y)
        out[:] = alpha * (self._times if trans == "N" else self._transposed)(view(x)) + beta * out

    def factor(self, inverse: Floats) -> Callable[[Floats, Floats, Floats], None]:
        (n, width), k, stiffness = self.margins.shape, self.n_slacks, inverse**2
        both = stiffness[:k] + stiffness[n:]
        in_series = stiffness[:n] * stiffness[n:] / both if k else stiffness
        weighted = self.margins * np.sqrt(in_series)[:, None]
        system = weighted.T @ weighted
        system.flat[:: width + 1] *= 1 + 1e-13
        system.flat[: self.n_features * width : width + 1] += 1
        undo = inverse_of(system)

        def solve(x: Floats, y: Floats, z: Floats) -> None:
            u, slacks = np.split(x + self._transposed(stiffness * z), [width])
            x[:width] = undo(u - (stiffness[:k] * slacks / both) @ self.margins[:k])
            x[width:] = (slacks - stiffness[:k] * (self.margins[:k] @ x[:width])) / both
            z[:] = inverse * (self._times(x) - z)

        return solve

    def _times(self, x: Floats) -> Floats:
        width = self.margins.shape[1]
        cleared = self.margins @ x[:width]
        cleared[: self.n_slacks] += x[width:]
        return -np.concatenate([cleared, x[width:]])

    def _transposed(self, z: Floats) -> Floats:
        n = len(self.margins)
        return -np.concatenate([z[:n] @ self.margins, z[: self.n_slacks] + z[n:]])
