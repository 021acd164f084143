"""Runs the compiled descent: serves it kernel values, checks its precision, and keeps time."""

import sys
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.blocks import refuse_overflow
from svmlab.core.descent import rounds
from svmlab.core.descent.rounds import Job, State, advance
from svmlab.core.descent.state import PROGRESS, Variables, thread_scratch
from svmlab.core.gram import Gram, WholeGram
from svmlab.core.problem import DualProblem
from svmlab.core.solution import Solutions, StopReason
from svmlab.core.solver import Solver
from svmlab.core.workers import checkpoint

TUNE = np.array([0.0, 0.3, 1.0, 30, 200, 6, 128, 128, 64, 0.5, 0.1])
# Rows that lie closer together than this are updated in one sweep, gaps included.
SPAN_GAP = 32
_REASONS = {
    rounds.OUT_OF_STEPS: StopReason.ITERATION_LIMIT,
    rounds.OUT_OF_TIME: StopReason.TIME_LIMIT,
    rounds.STALLED: StopReason.STALLED,
    rounds.NOT_SEPARABLE: StopReason.NOT_SEPARABLE,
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
    job = Job(
        *(problem.targets, problem.lower, problem.upper, problem.split, problem.unit or 0.0),
        *(np.array(Cs, float), _spans(problem.rows), float(limits.tol)),
        sys.maxsize if limits.max_iter is None else int(limits.max_iter),
        *(polish, gram.magnitude, gram.spread, TUNE),
    )
    n = len(problem)
    state = State(
        variables=Variables(problem.rows, *np.zeros((4, n))),
        fitted=np.zeros(gram.size),
        levels=np.empty(n, np.uint8),
        progress=np.zeros(1, PROGRESS),
        betas=np.empty((len(Cs), n)),
        records=np.empty(len(Cs), PROGRESS),
    )
    if near is not None or any(problem.sums):
        state.variables.beta[:] = problem.scaled(Cs[0]).feasible(near)
        _recompute(state, gram)
    _serve(job, state, gram, limits)
    records = state.records
    refuse_overflow(records["squared_norm"])
    converged = StopReason.OPTIMAL if gram.convex else StopReason.STATIONARY
    return Solutions(
        betas=state.betas,
        offsets=np.array([records["offset"], records["second_offset"]]).T,
        doubts=records["violation"] + np.minimum(2 * records["error"], records["allowed"]),
        squared_norms=records["squared_norm"],
        iterations=records["iterations"],
        stop_reasons=[_REASONS.get(code, converged) for code in records["verdict"].tolist()],
    )


def _serve(job: Job, state: State, gram: Gram, limits: Solver) -> None:
    scratch, now = thread_scratch(), state.progress[0]
    whole = isinstance(gram, WholeGram)
    matrix, diagonal = (gram.matrix, gram.diagonal) if isinstance(gram, WholeGram) else _NO_BLOCK
    step, deadline = 0, limits.deadline()
    while request := advance(job, state, matrix, diagonal, whole, gram.entry_error, scratch):
        checkpoint()
        if now["step"] != step:
            step, deadline = now["step"], limits.deadline()
        if time.monotonic() > deadline:
            now["verdict"] = rounds.OUT_OF_TIME
        if request == rounds.NEED_BLOCK:
            if now["exact"] and gram.entry_error:
                gram, now["phase"] = _leave_float32(state, gram), rounds.CHOOSE
                continue
            matrix = gram.block(state.variables.rows[scratch.chosen[: now["size"]]])
            diagonal = matrix.diagonal().copy()
        elif request == rounds.NEED_ROWS:
            moved = slice(0, now["n_moved"])
            rows, changes = scratch.moved_rows[moved], scratch.changes[moved]
            gram.add_rows(state.fitted, rows, changes, scratch.still_free[moved])
        elif request == rounds.NEED_CHECK:
            now["checks"] += 1
            if gram.entry_error and now["checks"] > 2:
                gram = _leave_float32(state, gram)
            else:
                _check_near_rows(job, state, gram, now)
            now["fresh"] = True


def _check_near_rows(job: Job, state: State, gram: Gram, now: Any) -> None:
    """Work out afresh, in float64, each residual that rounding could make the worst violator."""
    rows, beta, lower, upper, residuals = state.variables
    pulls = residuals - now["offset"]
    pulls[job.split :] += now["offset"] - now["second_offset"]
    reach = now["violation"] + now["error"]
    near = rows[((beta < upper) & (pulls > -reach)) | ((beta > lower) & (pulls < reach))]
    state.fitted[near] = gram.fitted(near, rows, beta)


def _leave_float32(state: State, gram: Gram) -> Gram:
    gram = gram.exact()
    _recompute(state, gram)
    now = state.progress[0]
    now["checks"], now["strikes"], now["best_objective"] = 0, 0, -np.inf
    return gram


def _recompute(state: State, gram: Gram) -> None:
    rows, beta, lower, upper, _ = state.variables
    support = np.flatnonzero(beta)
    state.fitted[:] = 0
    gram.add_rows(
        state.fitted, rows[support], beta[support], ((lower < beta) & (beta < upper))[support]
    )


def _spans(rows: Indices) -> Indices:
    """Runs of the matrix's columns that cover these rows."""
    ordered = np.sort(rows)
    breaks = np.flatnonzero(ordered[1:] - ordered[:-1] > SPAN_GAP)
    spans = np.empty((len(breaks) + 1, 2), np.int64)
    spans[0, 0], spans[1:, 0] = ordered[0], ordered[breaks + 1]
    spans[:-1, 1], spans[-1, 1] = ordered[breaks] + 1, ordered[-1] + 1
    return spans


_NO_BLOCK = np.zeros((0, 0)), np.zeros(0)
