"""The default solver."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, final

from svmlab.core.arrays import Floats
from svmlab.core.bundle import Answers, Bundle
from svmlab.core.descent.driver import descend, descend_all
from svmlab.core.gram import Gram
from svmlab.core.problem import DualProblem
from svmlab.core.solution import Effort, Solution, Solutions
from svmlab.core.solver import Solver
from svmlab.registry import register


@register("smo")
@final
@dataclass(frozen=True)
class Smo(Solver):
    """Two-level vectorised SMO, which turns to exact active-set steps where SMO would crawl."""

    warm_starts: ClassVar[bool] = True

    def solve(self, problem: DualProblem, gram: Gram, start: Floats | None = None) -> Solution:
        found = descend(problem, [1.0], gram, self, start)
        return Solution(found.betas[0], int(found.iterations[0]), found.stop_reasons[0])

    def solve_all(
        self, bundle: Bundle, Cs: Sequence[float], gram: Gram, near: Floats | None, effort: Effort
    ) -> Answers:
        return descend_all(bundle, Cs, gram, self, near, effort)

    def solve_path(
        self,
        problem: DualProblem,
        Cs: Sequence[float],
        gram: Gram,
        near: Floats | None = None,
        effort: Effort = Effort.TOLERANCE,
    ) -> Solutions:
        return descend(problem, Cs, gram, self, near, effort)
