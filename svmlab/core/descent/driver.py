"""Runs the compiled descent: serves it kernel rows, checks its precision, and keeps time."""

import math
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmlab.core.arrays import EPSILON, Floats, Indices
from svmlab.core.blocks import refuse_overflow
from svmlab.core.descent.judging import TYPICAL_ERROR, survey
from svmlab.core.descent.rounds import STRIKES_BEFORE_EXACT, advance
from svmlab.core.descent.selection import TAKEN, select
from svmlab.core.descent.state import Job, Phase, Request, State, Verdict, thread_scratch
from svmlab.core.gram import NOTHING_HELD, Gram
from svmlab.core.problem import DualProblem
from svmlab.core.solution import Solutions, StopReason
from svmlab.core.solver import Solver
from svmlab.core.workers import checkpoint

TUNE = [1024, 0.5, 4096, 0.03]
FEWEST_SUBSET_ROWS, MOST_SUBSET_ROWS = 600, 8192
_REASONS = {
    verdict.value: StopReason[verdict.name] for verdict in Verdict if verdict > Verdict.CONVERGED
}


def descend(
    problem: DualProblem,
    Cs: Sequence[float],
    gram: Gram,
    limits: Solver,
    near: Floats | None = None,
    polish: bool = False,
) -> Solutions:
    """Solve a problem, posed at C = 1, for each of the increasing Cs, to the solver's limits."""
    most_steps = sys.maxsize if limits.max_iter is None else int(limits.max_iter)
    job = Job.of(problem, Cs, gram, limits.tol, most_steps, polish=polish, checked=True)
    # Only float64 can tell a thin margin from none.
    gram = gram.exact() if polish or math.isinf(Cs[-1]) else gram
    run = _Run(job, State.of(problem, len(Cs), gram), gram, limits.time_limit or math.inf)
    if near is not None or any(problem.sums):
        run.state.variables.beta[:] = problem.scaled(Cs[0]).feasible(near)
        run.recompute()
    run.finish()
    records = run.state.records
    refuse_overflow(records["squared_norm"])
    converged = StopReason.OPTIMAL if gram.convex else StopReason.STATIONARY
    return Solutions(
        betas=run.state.betas,
        offsets=np.array([records["offset"], records["second_offset"]]).T,
        doubts=records["violation"] + np.minimum(2 * records["error"], records["allowed"]),
        squared_norms=records["squared_norm"],
        iterations=records["iterations"],
        stop_reasons=[_REASONS.get(code, converged) for code in records["verdict"].tolist()],
    )


@dataclass
class _Run:
    job: Job
    state: State
    gram: Gram
    time_limit: float

    def finish(self) -> None:
        job, state, scratch, now = self.job, self.state, thread_scratch(), self.state.progress[0]
        step, deadline = 0, time.monotonic() + self.time_limit
        while request := advance(
            job, state, self.gram.held or NOTHING_HELD, self.gram.entry_error, scratch
        ):
            checkpoint()
            if now["step"] != step:
                step, deadline = now["step"], time.monotonic() + self.time_limit
            if time.monotonic() > deadline and request != Request.CHECK:
                now["verdict"], now["phase"] = Verdict.TIME_LIMIT, Phase.CHOOSE
            elif self.gram.entry_error and job.checked and self._float32_fails(request):
                self.gram = self.gram.exact()
                self.recompute()
                now["checks"], now["strikes"], now["best_objective"] = 0, 0, -math.inf
                now["phase"], now["fresh"] = Phase.CHOOSE, True
            elif request == Request.ROWS:
                self.gram.hold(state.variables.rows[scratch.chosen[: now["size"]]])
            elif request == Request.ROUND:
                self._improve_subset(deadline)
            elif request == Request.CHECK:
                self._check_near_rows()

    def recompute(self) -> None:
        rows, beta, *_ = self.state.variables
        support = np.flatnonzero(beta)
        self.state.fitted[:] = 0
        self.gram.add_rows(
            self.state.fitted, rows[support], beta[support], np.zeros(len(support), bool)
        )

    def _float32_fails(self, request: int) -> bool:
        now = self.state.progress[0]
        if request == Request.CHECK:
            return now["checks"] >= 2 or now["violation"] > now["allowed"]
        too_coarse = TYPICAL_ERROR * now["error"] > max(now["allowed"], now["violation"] / 10)
        return too_coarse or now["strikes"] >= 3 * STRIKES_BEFORE_EXACT

    def _check_near_rows(self) -> None:
        """Work out afresh, in float64, each residual that rounding could make a violator."""
        now, (rows, beta, lower, upper, residuals) = self.state.progress[0], self.state.variables
        pulls = residuals - now["offset"]
        pulls[self.job.split :] += now["offset"] - now["second_offset"]
        reach = now["violation"] + now["error"]
        near = rows[((beta < upper) & (pulls > -reach)) | ((beta > lower) & (pulls < reach))]
        self.state.fitted[near] = self.gram.fitted(near, rows, beta)
        now["checks"], now["fresh"] = now["checks"] + 1, True

    def _improve_subset(self, deadline: float) -> None:
        """One round on a matrix too large to hold: solve for the change in a few thousand
        variables, on their own matrix, and only then pass over the rows that moved."""
        job, state, now = self.job, self.state, self.state.progress[0]
        chosen = self._choose_subset()
        rows, beta, lower, upper, residuals = (values[chosen] for values in state.variables)
        distinct, positions = np.unique(rows, return_inverse=True)
        split = int(np.searchsorted(chosen, job.split)) or len(chosen)
        goal = max(0.8 * now["goal"], TUNE[3] * now["violation"])
        unit = max(now["allowed"] / job.tol, goal)
        problem = DualProblem(positions, residuals, lower - beta, upper - beta, split, unit=unit)
        gram = self.gram.subset(distinct, self._room)
        steps_left = job.most_steps - now["iterations"]
        inner = Job.of(problem, [1.0], gram, goal / unit, steps_left, polish=False, checked=False)
        run = _Run(inner, State.of(problem, 1, gram), gram, deadline - time.monotonic())
        run.state.progress["foretold"], run.state.progress["exact"] = now["foretold"] / 2, True
        run.finish()
        change, outcome = run.state.betas[0], run.state.records[0]
        # What rounding leaves just short of a bound is at the bound.
        slack = 4 * EPSILON * np.abs(change)
        moved = np.where(change - problem.lower <= slack, lower, np.minimum(beta + change, upper))
        moved = np.where(problem.upper - change <= slack, upper, np.maximum(moved, lower))
        state.variables.beta[chosen], change = moved, moved - beta
        free = (lower < moved) & (moved < upper)
        self.gram.add_rows(state.fitted, rows[change != 0], change[change != 0], free[change != 0])
        now["iterations"] += max(outcome["iterations"], 1)
        now["rounds"], now["fresh"] = now["rounds"] + 1, False
        now["foretold"] = max(outcome["crawl"], outcome["foretold"] * outcome["exact"])
        if outcome["verdict"] == Verdict.NOT_SEPARABLE:
            now["verdict"] = Verdict.NOT_SEPARABLE

    def _choose_subset(self) -> Indices:
        """The free variables, if they fit, and the more others the more support vectors there are."""
        job, state, n_free = self.job, self.state, int(self.state.progress[0]["n_free"])
        most = math.isqrt(len(self._room))
        others = int(min(max(TUNE[0], TUNE[1] * np.count_nonzero(state.variables.beta)), TUNE[2]))
        fits = n_free <= 0.8 * most
        others = min(others, most - n_free) if fits else most
        select(state, job.split, *survey(job, state), fits, others, thread_scratch().counts)
        return np.flatnonzero(state.levels == TAKEN)

    @cached_property
    def _room(self) -> Floats:
        rows = max(
            FEWEST_SUBSET_ROWS, min(math.isqrt(self.gram.budget * 3 // 64), MOST_SUBSET_ROWS)
        )
        return np.empty(rows * rows)
