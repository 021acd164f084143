"""How a solution stands, worked out afresh in float64, trusting no figure that a solver kept."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svmlab.core.arrays import EPSILON, Floats
from svmlab.core.gram import Gram
from svmlab.core.optimality import balance, term_size, tolerance_unit
from svmlab.core.problem import DualProblem
from svmlab.core.solution import StopReason


@dataclass(frozen=True, eq=False)
class Standing:
    """`fitted` is Kb for each variable. `violation` covers the KKT conditions and the sums."""

    fitted: Floats
    offsets: tuple[float, float]
    violation: float
    unit: float
    noise: float

    @classmethod
    def of(cls, problem: DualProblem, gram: Gram, beta: Floats) -> Self:
        fitted = gram.fitted(problem.rows, problem.rows, beta)
        residuals = problem.targets - fitted
        balances = [
            balance(residuals[group], beta[group], problem.lower[group], problem.upper[group])
            for group in problem.groups
        ]
        offsets = balances[0].offset, balances[-1].offset
        mass = float(np.abs(beta).sum())
        violation = max(0.0, *(side.top - side.bottom for side in balances))
        strays = [
            abs(beta[group].sum() - total)
            for group, total in zip(problem.groups, problem.sums, strict=True)
        ]
        stray = max(*strays, (problem.lower - beta).max(), (beta - problem.upper).max())
        terms, gap = term_size(beta, problem.rows, gram.lengths), offsets[1] - offsets[0]
        unit = tolerance_unit(
            problem.unit or 0.0, len(balances) == 2, gap, mass * gram.spread, terms
        )
        feasible = stray <= 1e-9 * mass or stray * max(gram.magnitude, 1) <= 1e-12 * unit
        return cls(fitted, offsets, violation if feasible else np.inf, unit, EPSILON * terms)

    def verdict(self, claim: StopReason, tol: float, gram: Gram) -> StopReason:
        """The solver's stop reason, if it is true."""
        if not claim.converged:
            return claim
        if not self.violation <= tol * self.unit:
            return StopReason.STALLED
        return StopReason.OPTIMAL if gram.convex else StopReason.STATIONARY
