"""The outer loop of the descent, along increasing C. It is compiled, and can be resumed.

With the whole matrix at hand it serves itself. Otherwise it returns to ask for each block and
each set of rows. It also returns now and then for Ctrl-C and the time limit.
"""

import math
from typing import Any, NamedTuple

from svmlab.core.arrays import EPSILON, Floats, Indices
from svmlab.core.compiled import compiled
from svmlab.core.descent.active_set import UNBOUNDED, exact_steps
from svmlab.core.descent.pair_steps import pair_steps
from svmlab.core.descent.selection import keep_free, list_taken, take_worst
from svmlab.core.descent.state import EXACT_BLOCK, PAIR_BLOCK, Scratch, Variables
from svmlab.core.loops import add_rows
from svmlab.core.optimality import Balance, balance, rounding_noise, tolerance_unit

DONE, PAUSE, NEED_BLOCK, NEED_ROWS, NEED_CHECK = range(5)
BEGIN, CHOOSE, IMPROVE = range(3)
RUNNING, CONVERGED, OUT_OF_STEPS, OUT_OF_TIME, STALLED, NOT_SEPARABLE = range(6)

WORK_BETWEEN_PAUSES = 2e8
POLISHED = 1e-11
MOST_STRIKES, MOST_CHECKS = 60, 4


class Job(NamedTuple):
    """A problem at C = 1, the Cs to solve it for, and the limits. `spans` cover its rows."""

    targets: Floats
    lower: Floats
    upper: Floats
    split: int
    unit: float
    Cs: Floats
    spans: Indices
    tol: float
    most_steps: int
    polish: bool
    magnitude: float
    spread: float
    tune: Floats


class State(NamedTuple):
    """`fitted` is Kb on the matrix's rows. `betas` and `records` get a row for each C."""

    variables: Variables
    fitted: Floats
    levels: Indices
    progress: Any
    betas: Floats
    records: Any


@compiled
def _begin(job: Job, state: State) -> None:
    """Move on to the next C, from the answer to the last."""
    now, (_, beta, lower, upper, _) = state.progress[0], state.variables
    C = job.Cs[now.step]
    ratio = C / job.Cs[now.step - 1] if now.step else 1.0
    bounded = support = 0
    for t in range(len(beta)):
        support += beta[t] != 0
        bounded += (beta[t] != 0) & ((beta[t] == lower[t]) | (beta[t] == upper[t]))
    # Multipliers at their bound tend to stay there, so where many are, all grow with C. Two fixed
    # sums grow with C in any case.
    many = bounded > (job.tune[0] if now.exact else job.tune[1]) * support
    grow = ratio if (many and math.isfinite(ratio)) or job.split < len(beta) else 1.0
    for t in range(len(beta)):
        low = job.lower[t] * C if job.lower[t] else 0.0
        high = job.upper[t] * C if job.upper[t] else 0.0
        if grow != 1:
            inside = min(high, max(low, beta[t] * grow))
            beta[t] = low if beta[t] == lower[t] else high if beta[t] == upper[t] else inside
        lower[t], upper[t] = low, high
    for row in range(len(state.fitted)):
        state.fitted[row] *= grow
    now.rounds = now.iterations = now.strikes = now.checks = now.verdict = now.size = 0
    now.least_violation, now.best_objective, now.pair_work = math.inf, -math.inf, 0.0


@compiled
def _survey(job: Job, state: State) -> tuple[Balance, Balance, float]:
    """Bring the residuals up to date. Returns each sum's balance, and the dual objective."""
    now, (rows, beta, lower, upper, residuals) = state.progress[0], state.variables
    mass = linear = quadratic = 0.0
    for t in range(len(beta)):
        fitted = state.fitted[rows[t]]
        residuals[t] = job.targets[t] - fitted
        mass += abs(beta[t])
        linear += beta[t] * job.targets[t]
        quadratic += beta[t] * fitted
    cut = job.split
    first = second = balance(residuals[:cut], beta[:cut], lower[:cut], upper[:cut])
    now.n_free = first.n_free
    if cut < len(beta):
        second = balance(residuals[cut:], beta[cut:], lower[cut:], upper[cut:])
        now.n_free += second.n_free
    now.violation = max(first.top - first.bottom, second.top - second.bottom, 0.0)
    now.offset, now.second_offset = first.offset, second.offset
    now.mass, now.squared_norm = mass, quadratic
    return first, second, linear - quadratic / 2


@compiled
def _judge(job: Job, state: State, objective: float, entry_error: float) -> int:
    """Set the goal for the next round, or say why there is none."""
    now, two_sums = state.progress[0], job.split < len(job.targets)
    unit = tolerance_unit(job.unit, two_sums, now.second_offset - now.offset, now.mass, job.spread)
    noise = rounding_noise(now.mass, job.magnitude)
    now.allowed, now.error = job.tol * unit, 2 * (entry_error * now.mass + noise)
    now.goal = now.allowed - min(now.error, 0.1 * now.allowed) * (not now.fresh)
    if job.polish:
        now.goal = min(now.goal, max(POLISHED * unit, min(noise, now.allowed / 100)))
    if now.verdict != RUNNING or not math.isfinite(objective):
        return now.verdict or STALLED
    if job.unit == 0 and two_sums and max(unit, now.violation) <= 16 * noise:
        return NOT_SEPARABLE
    if now.violation <= now.goal:
        return CONVERGED
    if math.isinf(state.variables.upper[0] - state.variables.lower[0]) and noise > unit:
        return NOT_SEPARABLE
    if now.violation < now.least_violation / 2:
        now.strikes, now.least_violation = 0, now.violation
    elif now.violation <= 4 * noise:
        now.strikes += 10 if now.exact else 2
    else:
        now.strikes = 0 if objective > now.best_objective else now.strikes + 1
    now.best_objective = max(now.best_objective, objective)
    if now.iterations < job.most_steps and now.strikes < MOST_STRIKES and now.checks < MOST_CHECKS:
        return RUNNING
    if now.violation <= now.allowed:
        return CONVERGED
    return STALLED if now.iterations < job.most_steps else OUT_OF_STEPS


@compiled
def _choose(job: Job, state: State, first: Balance, second: Balance, scratch: Scratch) -> None:
    """Decide between pair steps and exact ones, and pick the block."""
    now, variables, tune = state.progress[0], state.variables, job.tune
    free = float(now.n_free)
    exact_work = tune[2] * (free**3 / 6 + (tune[3] + free / 2) * (free + 64) * (2 * free + 128))
    # Pair steps get as much work as exact ones would need: never much worse than the better.
    if now.rounds == 0:
        now.exact = now.exact and free <= tune[4]
    elif now.strikes > 2 or (now.pair_work > exact_work and free < EXACT_BLOCK - 256):
        now.exact = True
    now.pair_allowance = exact_work - now.pair_work
    most_free = (
        EXACT_BLOCK - 256 if now.exact else PAIR_BLOCK - 256 if now.rounds >= tune[5] else 128
    )
    if now.n_free <= most_free:
        kept = keep_free(variables, state.levels, scratch.chosen[:0], most_free)
        room = int(tune[6] if now.exact else tune[7])
    else:
        most_kept = most_free if now.exact else int(tune[8])
        kept = keep_free(
            variables, state.levels, scratch.chosen[: now.size], most_kept * (now.size > 0)
        )
        room = (256 + most_free if now.exact else 256) - kept
    n, cut = len(job.targets), job.split
    quota = room // (4 if cut < n else 2)
    take_worst(variables, 0, cut, first, quota, state.levels, scratch.counts)
    if cut < n:
        take_worst(variables, cut, n, second, quota, state.levels, scratch.counts)
    now.size = list_taken(state.levels, scratch.chosen)


@compiled
def _improve(
    job: Job, state: State, matrix: Floats, diagonal: Floats, whole: bool, scratch: Scratch
) -> None:
    """Improve the chosen block, and list the rows that moved. `matrix` is K, or just the block."""
    now, variables, room = state.progress[0], state.variables, scratch.block
    size, cut, largest = now.size, 0, 0.0
    rows, beta, lower = room.rows[:size], room.beta[:size], room.lower[:size]
    block = Variables(rows, beta, lower, room.upper[:size], room.residuals[:size])
    for u in range(size):
        t = scratch.chosen[u]
        rows[u], beta[u] = variables.rows[t] if whole else u, variables.beta[t]
        lower[u], block.upper[u] = variables.lower[t], variables.upper[t]
        offset = now.offset if t < job.split else now.second_offset
        block.residuals[u] = variables.residuals[t] - offset
        cut += t < job.split
    cut = cut or size
    steps_left = job.most_steps - now.iterations
    if now.exact:
        most = min(steps_left, 10 * size, int(5 * WORK_BETWEEN_PAUSES / size**2) + 50)
        steps = exact_steps(matrix, block, cut, now.goal / 2, most, scratch)
        now.verdict = NOT_SEPARABLE if steps == UNBOUNDED else RUNNING
        now.work += size**2 * (steps + size / 6)
    else:
        goal = max(now.goal * job.tune[9], now.violation * job.tune[10])
        most = min(steps_left, 20 * size, int(max(now.pair_allowance / (4 * size + 256), size)))
        steps = pair_steps(matrix, diagonal, block, cut, now.violation, goal, most, scratch)
        now.pair_work += steps * (4 * size + 256)
        now.work += steps * (4 * size + 256)
    now.iterations += max(steps, 1)
    now.rounds += 1
    now.n_moved = now.fresh = 0
    for u in range(size):
        largest = max(largest, abs(beta[u]), abs(variables.beta[scratch.chosen[u]]))
    for u in range(size):
        t = scratch.chosen[u]
        # What rounding leaves just short of a bound is at the bound.
        slack = 16 * EPSILON * min(largest, block.upper[u] - lower[u])
        value = lower[u] if beta[u] - lower[u] <= slack else beta[u]
        value = block.upper[u] if block.upper[u] - value <= slack else value
        if value != variables.beta[t]:
            scratch.moved_rows[now.n_moved] = variables.rows[t]
            scratch.changes[now.n_moved] = value - variables.beta[t]
            scratch.still_free[now.n_moved] = lower[u] < value < block.upper[u]
            variables.beta[t] = value
            now.n_moved += 1
    update = (now.n_moved + 16.0) * len(variables.beta) * (2 if whole else 10)
    now.work += update
    now.pair_work += update


@compiled
def advance(
    job: Job,
    state: State,
    matrix: Floats,
    diagonal: Floats,
    whole: bool,
    entry_error: float,
    scratch: Scratch,
) -> int:
    """Run until every C is done, or there is something to ask of the caller."""
    now = state.progress[0]
    now.work = 0.0
    while now.step < len(job.Cs):
        if now.phase == BEGIN:
            _begin(job, state)
            now.phase = CHOOSE
        if now.phase == CHOOSE:
            first, second, objective = _survey(job, state)
            verdict = _judge(job, state, objective, entry_error)
            unsure = now.violation + now.error > now.allowed and not now.fresh
            if unsure and (verdict == CONVERGED or verdict == STALLED):
                return NEED_CHECK
            if verdict != RUNNING:
                now.verdict = verdict
                state.records[now.step] = now
                for t in range(len(job.targets)):
                    state.betas[now.step, t] = state.variables.beta[t]
                now.step, now.phase, now.fresh = now.step + 1, BEGIN, False
                continue
            _choose(job, state, first, second, scratch)
            now.phase = IMPROVE
            if not whole:
                return NEED_BLOCK
        _improve(job, state, matrix, diagonal, whole, scratch)
        now.phase = CHOOSE
        if not whole:
            return NEED_ROWS
        moved = scratch.moved_rows[: now.n_moved]
        for span in range(len(job.spans)):
            start, stop = job.spans[span, 0], job.spans[span, 1]
            add_rows(state.fitted, matrix, moved, scratch.changes, start, stop)
        if now.work > WORK_BETWEEN_PAUSES:
            return PAUSE
    return DONE
