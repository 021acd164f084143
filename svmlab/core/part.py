"""One problem of a fit, and how its variables stand for the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from svmlab.core.arrays import Flags, Floats, Indices
from svmlab.core.gram import Gram
from svmlab.core.newton_start import few_features, if_useful, squared_start
from svmlab.core.problem import DualProblem
from svmlab.core.ridge import absorb_ridge
from svmlab.core.solution import Effort, Solutions, StopReason
from svmlab.core.solver import Solver


@dataclass(frozen=True, eq=False)
class Part:
    """One problem, with one or two variables for each of its rows.

    `classes` are a pair, of which the second is the positive one, or one class against the rest.
    `members` are its rows, as positions in the task. `places` say where each one's coefficient
    goes in the task's table.
    """

    problem: DualProblem
    output: int
    classes: tuple[int, ...] | None
    members: Indices
    places: Indices

    @property
    def is_plain(self) -> bool:
        """Whether `focus` and `solve` add nothing, so that a solver can take it as it is."""
        return type(self) is Part and self.problem.ridge is None

    def focus(self, gram: Gram, budget: int) -> tuple[DualProblem, Gram]:
        """The problem at C = 1, and the matrix that it is posed on."""
        return gram.focus(self.problem, budget)

    def solve(
        self,
        problem: DualProblem,
        Cs: Sequence[float],
        gram: Gram,
        solver: Solver,
        near: Floats | None,
        effort: Effort,
    ) -> Solutions:
        """Solve what `focus` gave, for each of the increasing Cs."""
        if problem.ridge is None:
            return solver.solve_path(problem, Cs, gram, near, effort)
        found, F = (
            [],
            few_features(gram, problem.rows, len(problem)) if solver.warm_starts else None,
        )
        for C in Cs:
            C = C if solver.uses_C else np.inf
            plain, ridged = absorb_ridge(problem.scaled(C), gram)
            if F is not None and np.isfinite(C):
                near = if_useful(
                    squared_start(F, problem.targets, problem.ridge / C), plain, ridged
                )
            one = solver.solve_path(plain, [1.0], ridged, near, effort)
            near = one.betas[0]
            # With a ridge there is always a margin, though float64 may not resolve it.
            if one.stop_reasons[0] == StopReason.NOT_SEPARABLE and gram.convex and np.isfinite(C):
                one = replace(one, stop_reasons=[StopReason.STALLED])
            found.append(
                replace(one, squared_norms=one.squared_norms - near**2 @ problem.ridge / C)
            )
        return Solutions.joined(found)

    def coefficients(self, betas: Floats) -> Floats:
        """Each member's coefficient, from multipliers along the last axis."""
        return betas.reshape(*betas.shape[:-1], -1, len(self.members)).sum(-2)

    def largest(self, values: Floats) -> Floats:
        """For each member, the largest value among its variables."""
        return values.reshape(-1, len(self.members)).max(0)

    def bounded(self, beta: Floats, limits: Floats) -> Flags:
        """Which members can take no larger a coefficient."""
        return np.abs(self.coefficients(beta)) >= self.largest(limits)
