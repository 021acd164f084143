"""How the problems of one fit share matrices and threads."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from svmlab.core.arrays import Floats
from svmlab.core.bands import Bands
from svmlab.core.bundle import Answers, Bundle, parted
from svmlab.core.gram import Gram, WholeGram
from svmlab.core.problem import DualProblem
from svmlab.core.resources import budget_share
from svmlab.core.solution import Effort, Solutions
from svmlab.core.solver import Solver
from svmlab.core.streaming_gram import WHOLE_ROWS, most_filled_rows
from svmlab.core.workers import parallel_map, team_size

if TYPE_CHECKING:
    from svmlab.core.task import Task

# Bands pay from this many pairs of classes, and whole matrices from this share of support vectors.
MANY_PAIRS, MUCH_SUPPORT = 10, 0.35
WHOLE_BAND, SPARING_BAND = 500, 900


def solve_parts(
    task: "Task",
    gram: Gram,
    solver: Solver,
    Cs: Sequence[float],
    effort: Effort,
    start: Floats | None,
) -> Answers:
    """In one call on a whole matrix; or side by side, in bands or each on a matrix of its own."""
    parts, plain, is_whole = task.parts, task.parts[0].is_plain, isinstance(gram, WholeGram)
    if plain and is_whole and (team_size() == 1 or gram.size <= WHOLE_ROWS):
        return solver.solve_all(task.bundle, Cs, gram, start, effort)
    # The share does not depend on the number of threads, so neither does the answer.
    share = budget_share(gram.budget, len(parts))
    starts = parted(start, [part.problem for part in parts])

    def solve(index: int) -> Solutions:
        problem, own = parts[index].focus(gram, share)
        return parts[index].solve(problem, Cs, own, solver, starts[index], effort)

    def solve_all(numbers: list[int], problems: list[DualProblem], whole: Gram) -> Answers:
        near = None if start is None else np.hstack([cast(Floats, starts[k]) for k in numbers])
        return solver.solve_all(Bundle.of(problems), Cs, whole, near, effort)

    many_pairs = len(parts) >= MANY_PAIRS and len(parts[0].classes or ()) == 2
    if not (many_pairs and plain) or is_whole:
        return Answers.of(parallel_map(solve, range(len(parts)), gram.budget // share))
    # A pair of middling size shows whether most rows will be needed.
    middling = np.argsort([len(part.members) for part in parts], kind="stable")[len(parts) // 2]
    bands = Bands(gram, task.rows, task.edges, WHOLE_BAND)
    if bands.most_whole() and np.mean(solve(middling).betas[-1] != 0) > MUCH_SUPPORT:
        return Answers.of(bands.solve_whole(parts, solve_all))
    bands = Bands(gram, task.rows, task.edges, min(SPARING_BAND, most_filled_rows(share) // 2))
    return Answers.of(bands.solve_sparing(parts, solve_all, share))
