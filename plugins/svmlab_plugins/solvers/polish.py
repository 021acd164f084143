"""smo's exact steps, as the last part of another optimiser."""

from abc import ABC
from dataclasses import dataclass, field, replace

from svmlab.core.arrays import Floats
from svmlab.core.descent.driver import descend
from svmlab.core.gram import Gram
from svmlab.core.problem import DualProblem
from svmlab.core.solution import Effort, Solution, StopReason
from svmlab.core.solver import Solver


@dataclass(frozen=True)
class PolishedSolver(Solver, ABC):
    """With `polish`, exact active-set steps finish the answer, so that neither it nor its count of
    support vectors depends on the solver. They are not counted as iterations."""

    polish: bool = field(default=True, kw_only=True)

    def polished(
        self, problem: DualProblem, gram: Gram, beta: Floats | None, iterations: int
    ) -> Solution:
        # On a badly scaled problem, the solver's own answer can be a worse start than none.
        for near in (beta, None):
            exact = descend(problem, [1.0], gram, replace(self, max_iter=None), near, Effort.EXACT)
            if exact.stop_reasons[0] != StopReason.STALLED:
                break
        return Solution(exact.betas[0], iterations, exact.stop_reasons[0])
