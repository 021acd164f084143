"""Runs the compiled descent: serves it kernel rows, checks its precision, and keeps time."""

import math
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmlab.core.arrays import Floats
from svmlab.core.blocks import refuse_overflow
from svmlab.core.descent.coordinates import coordinate_descent, suits_coordinates
from svmlab.core.descent.judging import TYPICAL_ERROR
from svmlab.core.descent.rounds import advance
from svmlab.core.descent.scratch import thread_scratch
from svmlab.core.descent.state import Job, Phase, Request, State, Verdict
from svmlab.core.descent.subsets import changed, choose_subset, pose_change, subset_room
from svmlab.core.descent.tactics import STRIKES_BEFORE_EXACT
from svmlab.core.gram import NOTHING_HELD, Gram
from svmlab.core.problem import DualProblem
from svmlab.core.solution import Effort, Solutions, StopReason
from svmlab.core.solver import Solver
from svmlab.core.workers import checkpoint

_REASONS = {
    verdict.value: StopReason[verdict.name] for verdict in Verdict if verdict > Verdict.CONVERGED
}


def descend(
    problem: DualProblem,
    Cs: Sequence[float],
    gram: Gram,
    limits: Solver,
    near: Floats | None = None,
    effort: Effort = Effort.TOLERANCE,
) -> Solutions:
    """Solve a problem, posed at C = 1, for each of the increasing Cs, to the solver's limits."""
    most_steps = sys.maxsize if limits.max_iter is None else int(limits.max_iter)
    job = Job.of(problem, Cs, gram, limits.tol, most_steps, effort, checked=True)
    # Only float64 can tell a thin margin from none.
    gram = gram.exact() if effort == Effort.EXACT or math.isinf(Cs[-1]) else gram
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
        while True:
            gram = self.gram
            request = advance(job, state, gram.held or NOTHING_HELD, gram.entry_error, scratch)
            if request == Request.DONE:
                return
            checkpoint()
            if now["step"] != step:
                step, deadline = now["step"], time.monotonic() + self.time_limit
            if time.monotonic() > deadline and request != Request.CHECK:
                now["verdict"], now["phase"] = Verdict.TIME_LIMIT, Phase.CHOOSE
            elif gram.entry_error and job.checked and self._float32_fails(request):
                self._leave_float32()
            elif request == Request.ROWS:
                gram.hold(state.variables.rows[scratch.chosen[: now["size"]]])
            elif request == Request.ROUND:
                self._take_large_round(deadline)
            elif request == Request.REFRESH:
                self.recompute()
            elif request == Request.CHECK:
                self._check_near_rows()

    def recompute(self) -> None:
        rows, beta, *_ = self.state.variables
        moved = np.flatnonzero(beta)
        self.state.fitted[:] = self.state.progress["worst_noise"] = 0
        self.gram.add_rows(self.state.fitted, rows[moved], beta[moved], np.zeros(len(moved), bool))

    def _float32_fails(self, request: int) -> bool:
        """A check corrects the residuals that matter, so float32 may go on after the first."""
        now = self.state.progress[0]
        if request == Request.CHECK:
            return now["checks"] >= 2 or now["violation"] > now["allowed"]
        too_coarse = TYPICAL_ERROR * now["error"] > max(now["allowed"], now["violation"] / 10)
        return too_coarse or now["strikes"] >= 3 * STRIKES_BEFORE_EXACT

    def _leave_float32(self) -> None:
        self.gram, now = self.gram.exact(), self.state.progress[0]
        self.recompute()
        now["checks"], now["strikes"], now["best_objective"] = 0, 0, -math.inf
        now["phase"], now["fresh"], now["block_kept"] = Phase.CHOOSE, True, False

    def _check_near_rows(self) -> None:
        """Work out afresh, in float64, each residual that rounding could make a violator."""
        now, (rows, beta, lower, upper, residuals) = self.state.progress[0], self.state.variables
        pulls = residuals - now["offset"]
        pulls[self.job.split :] += now["offset"] - now["second_offset"]
        reach = now["violation"] + now["error"]
        near = rows[((beta < upper) & (pulls > -reach)) | ((beta > lower) & (pulls < reach))]
        self.state.fitted[near] = self.gram.fitted(near, rows, beta)
        now["checks"], now["fresh"] = now["checks"] + 1, True

    def _take_large_round(self, deadline: float) -> None:
        job, state, now = self.job, self.state, self.state.progress[0]
        if self.gram.vectors is not None and suits_coordinates(job, state):
            steps = coordinate_descent(job, state, self.gram.vectors, deadline)
            self.recompute()
        else:
            steps = self._improve_subset(deadline)
        now["iterations"] += max(steps, 1)
        now["rounds"], now["fresh"] = now["rounds"] + 1, False

    def _improve_subset(self, deadline: float) -> int:
        job, state, now = self.job, self.state, self.state.progress[0]
        chosen = choose_subset(job, state, math.isqrt(len(self._room)))
        problem, own_rows, tol = pose_change(job, state, chosen)
        gram, steps_left = (
            self.gram.subset(own_rows, self._room),
            job.most_steps - now["iterations"],
        )
        inner = Job.of(problem, [1.0], gram, tol, steps_left, Effort.TOLERANCE, checked=False)
        run = _Run(inner, State.of(problem, 1, gram), gram, deadline - time.monotonic())
        # What the last subset learned about crawling holds for this one.
        run.state.progress["crawl"] = now["foretold"] / 2
        run.finish()
        outcome = run.state.records[0]
        now["foretold"] = outcome["crawl"] + outcome["foretold"]
        if outcome["verdict"] == Verdict.NOT_SEPARABLE:
            now["verdict"] = Verdict.NOT_SEPARABLE
        rows, old, lower, upper, _ = state.variables.take(chosen)
        state.variables.beta[chosen] = new = changed(old, run.state.betas[0], lower, upper)
        moved, free = new != old, (lower < new) & (new < upper)
        self.gram.add_rows(state.fitted, rows[moved], (new - old)[moved], free[moved])
        return int(outcome["iterations"])

    @cached_property
    def _room(self) -> Floats:
        return subset_room(self.gram.budget)
