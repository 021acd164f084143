"""Runs the compiled descent: serves it kernel rows, checks its precision, and keeps time."""

import math
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from svmlab.core.arrays import Floats
from svmlab.core.blocks import refuse_overflow
from svmlab.core.bundle import Answers, Bundle
from svmlab.core.descent.coordinates import coordinate_descent, suits_coordinates
from svmlab.core.descent.judging import TYPICAL_ERROR
from svmlab.core.descent.rounds import advance
from svmlab.core.descent.scratch import thread_scratch
from svmlab.core.descent.snapping import snap
from svmlab.core.descent.state import Course, Job, Phase, Request, Rules, State, Verdict, current
from svmlab.core.descent.subsets import choose_subset, pose_change, pulls_of, subset_room
from svmlab.core.descent.tactics import STRIKES_BEFORE_EXACT
from svmlab.core.gram import Gram
from svmlab.core.held import NOTHING_HELD
from svmlab.core.problem import DualProblem
from svmlab.core.solution import RANKS, Effort, Solutions, StopReason
from svmlab.core.solver import Limits
from svmlab.core.workers import checkpoint

_REASONS = {
    Verdict.RUNNING: StopReason.STALLED,
    Verdict.CONVERGED: StopReason.OPTIMAL,
    Verdict.STALLED: StopReason.STALLED,
    Verdict.ITERATION_LIMIT: StopReason.ITERATION_LIMIT,
    Verdict.TIME_LIMIT: StopReason.TIME_LIMIT,
    Verdict.NOT_SEPARABLE: StopReason.NOT_SEPARABLE,
}
_RANKS = np.array([RANKS[_REASONS[verdict]] for verdict in Verdict])


def descend(
    problem: DualProblem,
    Cs: Sequence[float],
    gram: Gram,
    limits: Limits,
    near: Floats | None = None,
    effort: Effort = Effort.TOLERANCE,
) -> Solutions:
    """Solve a problem, posed at C = 1, for each of the increasing Cs, within the limits."""
    return descend_all(Bundle.of([problem]), Cs, gram, limits, near, effort)[0]


def descend_all(
    bundle: Bundle,
    Cs: Sequence[float],
    gram: Gram,
    limits: Limits,
    near: Floats | None,
    effort: Effort,
) -> Answers:
    """As `descend`, for each problem in turn."""
    most_steps = sys.maxsize if limits.max_iter is None else int(limits.max_iter)
    rules = Rules.of(Cs, gram, limits.tol, most_steps, effort, checked=True)
    # Only float64 can tell a thin margin from none.
    gram = gram.exact() if effort == Effort.EXACT or math.isinf(Cs[-1]) else gram
    course, edges = Course.of(bundle, rules, gram), bundle.layout.edges
    course.betas[0] = bundle.feasible(Cs[0], near)
    _Run(course, gram, limits.time_limit or math.inf).finish()
    records = course.records
    refuse_overflow(records["squared_norm"])
    converged = StopReason.OPTIMAL if gram.convex else StopReason.STATIONARY
    return Answers(
        edges=edges,
        betas=course.betas,
        offsets=np.array([records["offset"], records["second_offset"]]).transpose(1, 2, 0),
        doubts=records["violation"] + np.minimum(2 * records["error"], records["allowed"]),
        squared_norms=records["squared_norm"],
        iterations=records["iterations"],
        ranks=np.maximum(_RANKS[records["verdict"]], RANKS[converged]),
    )


@dataclass
class _Run:
    """`job` and `state` are those of the problem that made the last request."""

    course: Course
    gram: Gram
    time_limit: float
    job: Job = field(init=False)
    state: State = field(init=False)

    def finish(self) -> None:
        course, now = self.course, self.course.room.progress[0]
        scratch = thread_scratch(course.rules)
        timed, deadline = (0, 0), time.monotonic() + self.time_limit
        while True:
            gram = self.gram
            request = advance(course, gram.held or NOTHING_HELD, gram.entry_error, scratch)
            if request == Request.DONE:
                return
            checkpoint()
            self.job, self.state = current.py_func(course)  # type: ignore[attr-defined]
            if timed != (now["problem"], now["step"]):
                timed, deadline = (now["problem"], now["step"]), time.monotonic() + self.time_limit
            if request == Request.REFRESH:
                self.recompute()
            elif time.monotonic() > deadline and request != Request.CHECK:
                now["verdict"], now["phase"] = Verdict.TIME_LIMIT, Phase.CHOOSE
            elif gram.entry_error and course.rules.checked and self._float32_fails(request):
                self._leave_float32()
            elif request == Request.ROWS:
                gram.hold(self.state.variables.rows[scratch.chosen[: now["size"]]])
            elif request == Request.ROUND:
                self._take_large_round(deadline)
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
        now, (rows, beta, lower, upper, _) = self.state.progress[0], self.state.variables
        pulls, reach = pulls_of(self.job, self.state), now["violation"] + now["error"]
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
            job.rules.most_steps - now["iterations"],
        )
        rules = Rules.of([1.0], gram, tol, steps_left, Effort.TOLERANCE, checked=False)
        inner = Course.of(Bundle.of([problem]), rules, gram)
        # What the last subset learned about crawling holds for this one.
        inner.room.progress["crawl"] = now["foretold"] / 2
        _Run(inner, gram, deadline - time.monotonic()).finish()
        outcome = inner.records[0, 0]
        now["foretold"] = outcome["crawl"] + outcome["foretold"]
        if outcome["verdict"] == Verdict.NOT_SEPARABLE:
            now["verdict"] = Verdict.NOT_SEPARABLE
        rows, old, lower, upper, _ = state.variables.take(chosen)
        new = old + inner.betas[0]
        snap(new, lower, upper, np.abs(old).max(), now["mass"], len(job.targets))
        state.variables.beta[chosen] = new
        moved, free = new != old, (lower < new) & (new < upper)
        self.gram.add_rows(state.fitted, rows[moved], (new - old)[moved], free[moved])
        return int(outcome["iterations"])

    @cached_property
    def _room(self) -> Floats:
        return subset_room(self.gram.budget)
