"""The Solver contract."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from svmlab.core.arrays import Floats
from svmlab.core.bundle import Answers, Bundle, parted
from svmlab.core.errors import UserError
from svmlab.core.gram import Gram
from svmlab.core.kernel import Kernel
from svmlab.core.plugin import Plugin
from svmlab.core.problem import DualProblem
from svmlab.core.settings import check_number
from svmlab.core.solution import Effort, Solution, Solutions, StopReason
from svmlab.core.standing import Standing


@dataclass(frozen=True, kw_only=True)
class Limits:
    """They hold for each problem and each C."""

    tol: float = 1e-3
    time_limit: float | None = None
    max_iter: int | None = None


@dataclass(frozen=True)
class Solver(Limits, Plugin, ABC):
    """Subclass this and write `solve`.

    A solver that does not optimise takes plain classification only, and has its own bias.
    `record_path` needs nothing of a solver but that it ends after `max_iter` iterations.
    """

    record_path: bool = field(default=False, kw_only=True)

    kind: ClassVar[str] = "solver"
    entry_point_group: ClassVar[str] = "svmlab.solvers"
    optimises: ClassVar[bool] = True
    uses_C: ClassVar[bool] = True
    warm_starts: ClassVar[bool] = False
    needs_convexity: ClassVar[bool] = False
    bytes_per_entry: ClassVar[int] = 0
    """For each entry of a problem's matrix, where the solver holds it whole."""

    def __post_init__(self) -> None:
        check_number("solver.tol", self.tol, above=0)
        if self.time_limit is not None:
            check_number("solver.time_limit", self.time_limit, above=0)
        if self.max_iter is not None:
            check_number("solver.max_iter", self.max_iter, least=0, whole=True)

    def check(self, kernel: Kernel) -> None:
        """Refuse a kernel that this solver cannot take."""
        if self.needs_convexity and kernel.positive_semidefinite is False:
            raise UserError(
                f"solver={self.name} needs a positive semidefinite kernel, and "
                f"kernel={kernel.name} may not be one. Use solver=smo, or kernel=rbf."
            )

    def check_matrix(self, gram: Gram) -> None:
        """The same for a kernel that could not say in advance."""
        if self.needs_convexity and not gram.convex:
            raise UserError(
                f"solver={self.name} needs a positive semidefinite kernel matrix, and this one has "
                "negative eigenvalues. Use solver=smo."
            )

    def help_taken(self) -> str | None:
        """What another method does of this solver's work, for a run to say beside its results."""
        return None

    def deadline(self) -> float:
        """When, by `time.monotonic`, a solve that starts now must end."""
        return time.monotonic() + (self.time_limit or math.inf)

    @abstractmethod
    def solve(self, problem: DualProblem, gram: Gram, start: Floats | None = None) -> Solution:
        """`start`, given only to a solver that warm-starts, is feasible and near the answer."""

    def solve_all(
        self, bundle: Bundle, Cs: Sequence[float], gram: Gram, near: Floats | None, effort: Effort
    ) -> Answers:
        """`solve_path` for each of several problems on one matrix."""
        pairs = zip(bundle.problems, parted(near, bundle.problems), strict=True)
        return Answers.of([self.solve_path(one, Cs, gram, start, effort) for one, start in pairs])

    def solve_path(
        self,
        problem: DualProblem,
        Cs: Sequence[float],
        gram: Gram,
        near: Floats | None = None,
        effort: Effort = Effort.TOLERANCE,
    ) -> Solutions:
        """Solve a problem, posed at C = 1, for each of the increasing Cs.

        `near` solves a neighbouring problem.
        """
        found: list[Solution] = []
        standings, reasons = [], []
        for C in Cs:
            scaled = problem.scaled(C)
            if self.uses_C or not found:
                start = scaled.feasible(near) if self.warm_starts else None
                solution = self.solve(scaled, gram, start)
                standing = Standing.of(scaled, gram, solution.beta)
            near = solution.beta
            found.append(solution)
            standings.append(standing)
            reason = standing.verdict(solution.stop_reason, self.tol, gram)
            if reason == StopReason.SEPARATED:
                values = standing.fitted + (solution.bias or 0.0)
                reason = reason if (problem.sides * values > 0).all() else StopReason.STALLED
            reasons.append(reason)
        pairs = list(zip(found, standings, strict=True))
        return Solutions(
            betas=np.array([solution.beta for solution in found]),
            offsets=np.array([at.offsets if s.bias is None else (s.bias,) * 2 for s, at in pairs]),
            doubts=np.array(
                [min(at.violation, self.tol * at.unit) + 4 * at.noise for at in standings]
            ),
            squared_norms=np.array([s.beta @ at.fitted for s, at in pairs]),
            iterations=np.array([solution.iterations for solution in found]),
            stop_reasons=reasons,
            mistakes=None if solution.mistakes is None else np.array([s.mistakes for s in found]),
        )
