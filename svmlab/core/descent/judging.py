"""Where the descent stands after a round, and whether it should go on."""

import math

import numpy as np

from svmlab.core.arrays import EPSILON
from svmlab.core.compiled import inner, vectorised
from svmlab.core.descent.state import EXACT_BLOCK, Job, State, Verdict
from svmlab.core.optimality import Balance, balance, term_size, tolerance_unit
from svmlab.core.solution import Effort

POLISHED = 1e-11
# A free variable's slack averages a small part of the violation, so the gap ends well below this.
SMALL_GAP = 0.03
# A round that sets no record is a strike, and one within rounding noise is several.
MOST_STRIKES = 60
MOST_CHECKS = 4
# Rounding errors mostly cancel: their sum is about this share of its bound.
TYPICAL_ERROR = 0.0003


@vectorised
def survey(job: Job, state: State) -> tuple[Balance, Balance]:
    """Bring the residuals and the progress up to date. Returns each sum's balance."""
    now, (rows, beta, lower, upper, residuals) = state.progress[0], state.variables
    mass = linear = quadratic = price = 0.0
    for t in range(len(beta)):
        residuals[t] = state.fitted[np.uint64(rows[t])]
    for t in range(len(beta)):
        fitted = residuals[t]
        residuals[t] = job.targets[t] - fitted
        mass += abs(beta[t])
        price += upper[t] - lower[t] if (lower[t] < beta[t]) & (beta[t] < upper[t]) else 0.0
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
    now.mass, now.squared_norm, now.objective = mass, quadratic, linear - quadratic / 2
    now.free_price = price
    return first, second


@inner
def _headroom(error: float, allowed: float) -> float:
    """Room for all of a small error, which spares a check. A large one is checked anyway."""
    return error if error < 0.6 * allowed else 0.2 * allowed


@inner
def judge(job: Job, state: State, entry_error: float) -> int:
    """Set the goal for the next round, or say why there is none."""
    now, two_sums = state.progress[0], job.split < len(job.targets)
    terms = term_size(state.variables.beta, state.variables.rows, job.rules.lengths)
    gap, noise = now.second_offset - now.offset, EPSILON * terms
    unit = tolerance_unit(job.unit, two_sums, gap, now.mass * job.rules.spread, terms)
    now.noise, now.worst_noise = noise, max(noise, now.worst_noise)
    now.allowed, now.error = job.rules.tol * unit, 2 * (entry_error * now.mass + noise)
    # Leave room for the error, unless the residuals have just been checked.
    now.goal = now.allowed - (0.0 if now.fresh else _headroom(now.error, now.allowed))
    exact = max(POLISHED * unit, min(noise, now.allowed / 100))
    least_effort = Effort.IF_CHEAP.value if now.n_free <= EXACT_BLOCK else Effort.SMALL_GAP.value
    if job.rules.effort == Effort.EXACT:
        now.goal = min(now.goal, exact)
    elif job.rules.effort >= least_effort and 0 < now.free_price < math.inf:
        now.goal = min(now.goal, max(exact, SMALL_GAP * abs(now.objective) / now.free_price))
    if now.verdict != Verdict.RUNNING:
        return now.verdict
    if not math.isfinite(now.objective):
        return Verdict.STALLED.value
    if job.unit == 0 and two_sums and max(unit, now.violation) <= 16 * noise:
        return Verdict.NOT_SEPARABLE.value
    if now.violation <= now.goal:
        return Verdict.CONVERGED.value
    if math.isinf(state.variables.upper[0] - state.variables.lower[0]) and noise > unit:
        return Verdict.NOT_SEPARABLE.value
    if now.violation < now.least_violation / 2:
        now.strikes, now.least_violation = 0, now.violation
    elif now.violation <= 4 * noise + TYPICAL_ERROR * now.error:
        now.strikes += 10 if now.exact else 3
    else:
        now.strikes = 0 if now.objective > now.best_objective else now.strikes + 1
    now.best_objective = max(now.best_objective, now.objective)
    steps_left = now.iterations < job.rules.most_steps
    if steps_left and now.strikes < MOST_STRIKES and now.checks < MOST_CHECKS:
        return Verdict.RUNNING.value
    if now.violation <= now.allowed:
        return Verdict.CONVERGED.value
    return Verdict.STALLED.value if steps_left else Verdict.ITERATION_LIMIT.value
