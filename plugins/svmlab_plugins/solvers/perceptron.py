"""The perceptron, in its dual and its primal form, with any kernel."""

import math
import sys
import time
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, final, get_args

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.descent.driver import descend
from svmlab.core.errors import UserError, unknown
from svmlab.core.features import diagonal, features
from svmlab.core.gram import Gram, WholeGram
from svmlab.core.problem import DualProblem
from svmlab.core.settings import check_number
from svmlab.core.solution import Solution, StopReason
from svmlab.core.solver import Solver
from svmlab.core.workers import checkpoint
from svmlab.registry import register
from svmlab_plugins.solvers.explicit import own_features
from svmlab_plugins.solvers.perceptron_passes import HeldLearner, Learner, StreamedLearner

Form = Literal["dual", "primal"]
Start = Literal["zero", "random"]
Order = Literal["shuffled", "each_pass", "given", "by_class"]

HELD_ROWS = 2048
# With no max_iter, this many passes that find no better model raise the question of giving up.
PATIENCE = 100
# It goes on if Novikoff's bound on its mistakes, times the rows, is at most this.
MOST_WORK = 2e10
VISITS_BETWEEN_CHECKS = 10**6


@register("perceptron")
@final
@dataclass(frozen=True)
class Perceptron(Solver):
    """Adds each misclassified row to the model until there is none. It seeks no margin.

    The dual form keeps f at each row, and the primal form keeps w. max_iter counts passes over
    the rows, and max_updates mistakes. Short of separating the rows, it gives the model with the
    fewest errors that it saw at the end of a pass, or with keep_best=false the last one.
    """

    form: Form = "dual"
    learning_rate: float = 1.0
    start: Start = "zero"
    order: Order = "shuffled"
    seed: int = 0
    keep_best: bool = True
    max_updates: int | None = None

    optimises: ClassVar[bool] = False
    uses_C: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("solver.learning_rate", self.learning_rate, above=0)
        check_number("solver.seed", self.seed, least=0, whole=True)
        if self.max_updates is not None:
            check_number("solver.max_updates", self.max_updates, least=0, whole=True)
        for name, choices in {"form": Form, "start": Start, "order": Order}.items():
            if getattr(self, name) not in get_args(choices):
                raise unknown(f"solver.{name}", getattr(self, name), get_args(choices))

    def solve(self, problem: DualProblem, gram: Gram, start: Floats | None = None) -> Solution:
        if any(problem.sums) or not np.array_equal(problem.targets, problem.sides):
            raise UserError("solver=perceptron only classifies. Use model=svc, or solver=smo.")
        gram, n, random = gram.exact(), len(problem), np.random.default_rng(self.seed)
        weights = problem.upper - problem.lower
        weights = weights / weights.max() if np.isfinite(weights).all() else np.ones(n)
        steps = self.learning_rate * weights * problem.targets
        # The bias is the weight of a constant feature as long as a typical row.
        F = self._features(problem.rows, gram)
        squares = np.abs(diagonal(gram, problem.rows)) if F is None else np.einsum("ij,ij->i", F, F)
        constant = float(squares.mean()) or 1.0
        shuffled = random.permutation(n)
        order = {"given": np.argsort(problem.rows), "by_class": np.arange(n)}.get(
            self.order, shuffled
        )
        # A random w is a random sum of the rows, since a kernel offers no other directions.
        first = random.normal(size=n) / math.sqrt(n) * (self.start == "random")
        learner = self._learner(problem.rows, gram, F, steps, first, constant)
        kept, passes, reason = self._train(learner, problem, gram, order, random, constant)
        beta = first + steps * kept
        return Solution(beta, passes, reason, constant * float(beta.sum()), learner.mistakes)

    def _features(self, rows: Indices, gram: Gram) -> Floats | None:
        """None for the dual form. Both make the same mistakes, so many rows take the cheaper."""
        if self.form == "dual":
            return own_features(gram, rows) if len(rows) > HELD_ROWS else None
        if not gram.convex:
            raise UserError(
                "solver.form=primal needs features, and a kernel that is not positive "
                "semidefinite has none. Use solver.form=dual."
            )
        F = own_features(gram, rows)
        return features(gram, rows) if F is None else F

    def _learner(
        self,
        rows: Indices,
        gram: Gram,
        F: Floats | None,
        steps: Floats,
        first: Floats,
        constant: float,
    ) -> Learner:
        most = sys.maxsize if self.max_updates is None else self.max_updates
        if F is not None:
            F = np.column_stack([F, np.full(len(rows), math.sqrt(constant))])
            return HeldLearner(steps, most, F, first @ F, primal=True)
        if len(rows) <= HELD_ROWS:
            K = gram.values(rows, rows) + constant
            return HeldLearner(steps, most, K, first @ K, primal=False)
        learner = StreamedLearner(steps, most, gram, rows, constant)
        if first.any():
            learner.add(np.arange(len(rows)), first, constant * first.sum())
        return learner

    def _train(
        self,
        learner: Learner,
        problem: DualProblem,
        gram: Gram,
        order: Indices,
        random: np.random.Generator,
        constant: float,
    ) -> tuple[Indices, int, StopReason]:
        """The mistakes that make up the model to keep, the passes made, and why they ended."""
        deadline, orders, sizes = self.deadline(), order[None], np.abs(learner.steps)
        kept, fewest, kept_at, passes = learner.mistakes.copy(), math.inf, 0, 0
        limit, is_patient = self.max_iter, self.max_iter is None and self.max_updates is None
        while passes != limit and learner.updates_left:
            checkpoint()
            # A thin margin takes millions of passes, so later ones go unchecked in runs.
            count = max(1, min(passes // 32, VISITS_BETWEEN_CHECKS // len(order)))
            count = count if limit is None else min(count, limit - passes)
            if self.order == "each_pass":
                orders = random.permuted(np.tile(order, (count, 1)), axis=1)
            passes += max(1, learner.learn(orders, count))
            errors = float(sizes @ (learner.steps * learner.values() <= 0))
            if errors < fewest:
                fewest, kept_at = errors, passes
            if kept_at == passes or not self.keep_best:
                kept = learner.mistakes.copy()
            if not errors:
                return kept, passes, StopReason.SEPARATED
            if time.monotonic() > deadline:
                return kept, passes, StopReason.TIME_LIMIT
            if is_patient and passes - kept_at >= max(PATIENCE, kept_at):
                if (reason := self._reason_to_give_up(problem, gram, constant)) is not None:
                    return kept, passes, reason
                is_patient, limit = False, passes + int(MOST_WORK / len(order) / 4)
        return kept, passes, StopReason.ITERATION_LIMIT

    def _reason_to_give_up(
        self, problem: DualProblem, gram: Gram, constant: float
    ) -> StopReason | None:
        """No count of passes can tell a thin margin from none, but the widest margin can.

        The perceptron makes at most R^2 |w|^2 mistakes, where R is the length of the longest row.
        """
        n = len(problem)
        if n > HELD_ROWS or not gram.convex:
            return StopReason.ITERATION_LIMIT
        K = WholeGram(gram.values(problem.rows, problem.rows), True, gram.budget)
        own, limits = replace(problem, rows=np.arange(n)), replace(self, max_iter=200 * n, tol=0.01)
        widest = descend(own, [math.inf], K, limits)
        if (reason := widest.stop_reasons[0]) == StopReason.NOT_SEPARABLE:
            return reason
        squared_norm = widest.squared_norms[0] + widest.offsets[0, 0] ** 2 / constant
        is_in_reach = reason.converged and (K.magnitude + constant) * squared_norm * n <= MOST_WORK
        return None if is_in_reach else StopReason.ITERATION_LIMIT
