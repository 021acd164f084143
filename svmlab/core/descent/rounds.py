"""The loop of the descent, along increasing C. It is compiled, and can be resumed.

It returns to ask for kernel rows that it lacks, and now and then for Ctrl-C and the time limit.
"""

import math

from svmlab.core.arrays import Floats
from svmlab.core.compiled import announced, compiled, inner, merged
from svmlab.core.descent.judging import judge, survey
from svmlab.core.descent.levelling import level, measure_ease
from svmlab.core.descent.pair_block import arrange
from svmlab.core.descent.scratch import Scratch
from svmlab.core.descent.selection import list_taken, select
from svmlab.core.descent.snapping import snap
from svmlab.core.descent.state import (
    Course,
    Job,
    Phase,
    Request,
    State,
    Variables,
    Verdict,
    current,
)
from svmlab.core.descent.tactics import levels_next, plan_round, take_steps
from svmlab.core.held import HeldRows, add_held_rows, fetch
from svmlab.core.sparse_rows import add_sparse_rows

WORK_BETWEEN_PAUSES = 2e8
MANY_BOUNDED = 0.1


@inner
def _pass_over(job: Job, state: State, held: HeldRows, scratch: Scratch, n_moved: int) -> None:
    """Add the changes of the rows that moved to `fitted`."""
    moved = scratch.moved[:n_moved]
    if len(held.neighbours.starts):
        add_sparse_rows(state.fitted, held.neighbours, moved, scratch.changes)
    else:
        for span in range(len(job.spans)):
            start, stop = job.spans[span, 0], job.spans[span, 1]
            add_held_rows(state.fitted, held, moved, scratch.changes, start, stop)
    state.progress[0].work += 2.0 * n_moved * len(job.targets)


@merged
def _open(job: Job, state: State, start: Floats, held: HeldRows, scratch: Scratch) -> bool:
    """Move on to the next problem. Returns whether the caller must work out its `fitted`."""
    now, (_, beta, lower, upper, _) = state.progress[0], state.variables
    problem, work, started = now.problem, now.work, False
    state.progress[0] = state.progress[1]
    now.problem, now.work, now.phase = problem, work, Phase.BEGIN.value
    for t in range(len(beta)):
        beta[t], lower[t], upper[t] = start[t], 0.0, 0.0
        started |= start[t] != 0
    for row in range(len(state.fitted)):
        state.fitted[row] = 0.0
    if len(held.neighbours.starts):
        measure_ease(state, held.neighbours)
    if not started or held.n_held[0] < len(state.fitted):
        return started
    n_moved = 0
    for t in range(len(beta)):
        scratch.moved[n_moved] = held.slots[state.variables.rows[t]]
        scratch.changes[n_moved] = beta[t]
        n_moved += beta[t] != 0
        if n_moved == len(scratch.moved) or t == len(beta) - 1:
            _pass_over(job, state, held, scratch, n_moved)
            n_moved = 0
    return False


@merged
def _begin(job: Job, state: State) -> None:
    """Move on to the next C, from the answer to the last."""
    now, (_, beta, lower, upper, _) = state.progress[0], state.variables
    C = job.rules.Cs[now.step]
    ratio = C / job.rules.Cs[now.step - 1] if now.step else 1.0
    bounded = support = 0
    for t in range(len(beta)):
        support += beta[t] != 0
        bounded += (beta[t] != 0) & ((beta[t] == lower[t]) | (beta[t] == upper[t]))
    # Multipliers at their bound tend to stay there, so where many are, all grow with C. Two fixed
    # sums grow with C in any case.
    many = bounded > MANY_BOUNDED * support and math.isfinite(ratio)
    growth = ratio if many or job.split < len(beta) else 1.0
    for t in range(len(beta)):
        low = job.lower[t] * C if job.lower[t] else 0.0
        high = job.upper[t] * C if job.upper[t] else 0.0
        if growth != 1:
            inside = min(high, max(low, beta[t] * growth))
            beta[t] = low if beta[t] == lower[t] else high if beta[t] == upper[t] else inside
        lower[t], upper[t] = low, high
    for row in range(len(state.fitted)):
        state.fitted[row] *= growth
    now.rounds = now.iterations = now.strikes = now.checks = now.verdict = now.fresh = 0
    now.least_violation, now.levelled_from, now.best_objective = math.inf, math.inf, -math.inf
    # A crawl at one C foretells a worse one at the next.
    now.foretold = 2 * max(now.crawl, now.foretold * now.exact)
    now.crawl = 0.0


@merged
def _improve(job: Job, state: State, held: HeldRows, scratch: Scratch) -> None:
    """Improve the chosen block, and pass over the rows that moved."""
    now, variables, room = state.progress[0], state.variables, scratch.block
    chosen, largest, n_moved = scratch.chosen[: now.size], 0.0, 0
    if not now.exact:
        size = arrange(scratch.pairs, state, held, now.size, job.rules.pair_block)
        chosen = scratch.pairs.members[:size]
    size = len(chosen)
    beta, lower, upper = room.beta[:size], room.lower[:size], room.upper[:size]
    block = Variables(room.rows[:size], beta, lower, upper, room.residuals[:size])
    for u in range(size):
        t = chosen[u]
        block.rows[u], beta[u] = variables.rows[t], variables.beta[t]
        lower[u], upper[u] = variables.lower[t], variables.upper[t]
        offset = now.offset if t < job.split else now.second_offset
        block.residuals[u] = variables.residuals[t] - offset
    take_steps(job, state, held, block, scratch)
    for u in range(size):
        largest = max(largest, abs(variables.beta[chosen[u]]))
    snap(beta, lower, upper, largest, now.mass, len(job.targets))
    for u in range(size):
        t, value = chosen[u], beta[u]
        if value != variables.beta[t]:
            scratch.moved[n_moved] = held.slots[block.rows[u]]
            scratch.changes[n_moved] = value - variables.beta[t]
            variables.beta[t] = value
            n_moved += 1
    _pass_over(job, state, held, scratch, n_moved)
    now.work, now.levelled_from = now.work + 32.0 * len(job.targets), math.inf
    now.rounds, now.fresh = now.rounds + 1, False


@announced
@compiled
def advance(course: Course, held: HeldRows, entry_error: float, scratch: Scratch) -> int:
    """Run until every C of every problem is done, or there is a Request for the caller.

    With no rows held, it only judges, and leaves each round to the caller.
    """
    now = course.room.progress[0]
    now.work = 0.0
    job, state = current(course)
    while True:
        if now.step == len(job.rules.Cs):
            if now.problem + 1 == len(course.records):
                return Request.DONE.value
            now.problem, now.phase = now.problem + 1, Phase.OPEN.value
            job, state = current(course)
        place = course.layout.edges[now.problem]
        if now.phase == Phase.OPEN and _open(job, state, course.betas[0][place:], held, scratch):
            return Request.REFRESH.value
        if now.phase == Phase.BEGIN:
            _begin(job, state)
            now.phase = Phase.CHOOSE.value
        if now.phase == Phase.CHOOSE:
            first, second = survey(job, state)
            verdict = judge(job, state, entry_error)
            # Huge terms that have since left the model leave their rounding errors behind.
            stale = now.worst_noise > max(100 * now.noise, now.goal / 100)
            if stale and job.rules.checked:
                now.strikes = 0
                return Request.REFRESH.value
            unsure = now.violation + now.error > now.allowed and job.rules.checked and not now.fresh
            if unsure and Verdict.CONVERGED <= verdict <= Verdict.STALLED:
                return Request.CHECK.value
            if verdict != Verdict.RUNNING:
                now.verdict = verdict
                course.records[now.problem, now.step] = now
                for t in range(len(job.targets)):
                    course.betas[now.step, place + t] = state.variables.beta[t]
                now.step, now.phase = now.step + 1, Phase.BEGIN.value
                continue
            if len(held.slots) == 0:
                return Request.ROUND.value
            if levels_next(state, held):
                level(job, state, held.neighbours)
                continue
            fits, others = plan_round(job, state, held)
            select(state, job.split, first, second, fits, others, scratch.counts)
            now.size = list_taken(state.levels, scratch.chosen)
            now.phase = Phase.IMPROVE.value
            n_new = fetch(held, state.variables.rows, scratch.chosen[: now.size], scratch.moved)
            if n_new < 0:
                return Request.ROWS.value
            now.work += n_new * held.recipe.by_feature.size / 8
        _improve(job, state, held, scratch)
        now.phase = Phase.CHOOSE.value
        if now.work > WORK_BETWEEN_PAUSES:
            return Request.PAUSE.value
