"""Which kind of steps a round takes, on how large a block, and how far it goes.

Work is counted in multiply-adds. The figures here were tuned on real sweeps, whose time changes
by about a tenth at most when one is halved or doubled.
"""

from svmlab.core.compiled import inner, merged
from svmlab.core.descent.active_set import UNBOUNDED, exact_steps
from svmlab.core.descent.pair_steps import pair_steps
from svmlab.core.descent.scratch import Scratch
from svmlab.core.descent.state import Job, State, Variables, Verdict
from svmlab.core.held import HeldRows
from svmlab.core.solution import Effort

FIRST_NEWCOMERS, NEWCOMERS, EXACT_NEWCOMERS = 16, 128, 64
SMALL_BLOCK, USUAL_BLOCK = 256, 1024
STRIKES_BEFORE_EXACT = 3
MOST_EXACT_WORK = 1e9
LEVELLING_GAIN = 0.8
POLISH_FROM = 1e-2


@inner
def _exact_work(job: Job, n_free: int) -> float:
    """What exact steps would cost: one factorisation, and the pivots of a typical warm start."""
    size = float(min(n_free, job.rules.exact_block))
    return size**3 / 3 + (60 + size) * (size + 64) * (2 * size + 128)


@merged
def levels_next(state: State, held: HeldRows) -> bool:
    """Level between rounds, and again for as long as that cuts the violation."""
    now = state.progress[0]
    return len(held.neighbours.starts) > 0 and now.violation < LEVELLING_GAIN * now.levelled_from


@merged
def plan_round(job: Job, state: State, held: HeldRows) -> tuple[bool, int]:
    """Choose the kind of steps. Returns whether to take every free variable, and how many more."""
    now, n = state.progress[0], len(job.targets)
    # Pair steps may crawl for as long as exact ones would take: never much worse than the better.
    crawl = max(now.crawl, now.foretold) * (2 if now.exact else 1)
    fits_exact = now.n_free + EXACT_NEWCOMERS <= job.rules.exact_block
    now.exact = crawl >= _exact_work(job, now.n_free) or now.strikes >= STRIKES_BEFORE_EXACT
    # One Newton step polishes what pair steps would take many rounds over.
    now.exact |= (
        job.rules.effort == Effort.EXACT
        and now.violation < POLISH_FROM * now.allowed / job.rules.tol
    )
    if now.exact and not fits_exact:
        # Exact steps on some of the free variables may not be better, so the two kinds take turns.
        now.crawl = now.foretold = 1.0
    if now.exact:
        return fits_exact, EXACT_NEWCOMERS if fits_exact else job.rules.exact_block
    if n <= SMALL_BLOCK:
        return True, n
    # Many free variables go faster in small blocks, until those are seen to undo each other's work.
    coupled = now.foretold > 0 or now.rounds > 8 + (now.n_free + n) // 200
    if now.n_free + NEWCOMERS <= (job.rules.pair_block if coupled else USUAL_BLOCK):
        # Each newcomer may cost a row, and an easy problem needs few. So they start with few.
        few = FIRST_NEWCOMERS + now.n_free // 2 + 4 * now.rounds
        return True, min(few, NEWCOMERS) if len(held.recipe.left) else NEWCOMERS
    return False, job.rules.pair_block if coupled else SMALL_BLOCK


@merged
def take_steps(job: Job, state: State, held: HeldRows, block: Variables, scratch: Scratch) -> None:
    """Improve the block's multipliers, and count the work."""
    now, size, n = state.progress[0], len(block.rows), len(job.targets)
    most = min(job.rules.most_steps - now.iterations, 20 * size)
    if now.exact:
        cut = 0
        for u in range(size):
            cut += scratch.chosen[u] < job.split
        most = min(most, int(MOST_EXACT_WORK / size**2) + 50)
        steps = exact_steps(held, block, cut or size, now.goal / 2, most, scratch)
        now.verdict = Verdict.NOT_SEPARABLE.value if steps == UNBOUNDED else 0
        now.work += size**2 * (steps + size / 6)
    else:
        # Part of a problem is not worth solving far: the rest will disturb it.
        goal = max(0.8 * now.goal, (0.1 if size < n else 0.03) * now.violation)
        step_work, allowance = 5.0 * size + 256, _exact_work(job, now.n_free) - now.crawl
        most = min(most, 2 * size + int(max(allowance, 0) / step_work))
        steps = pair_steps(held, scratch.pairs, block, job.split, now.violation, goal, most)
        # Two steps a variable are not yet a crawl, nor are the first few passes over the rows.
        now.crawl += max(0, steps - 2 * size) * step_work
        now.crawl += 2.0 * size * n if now.rounds > 20 + n / 64 else 0
        now.work += steps * step_work
    now.iterations += max(steps, 1)
