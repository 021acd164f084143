"""Many pairs of classes, solved a few to a matrix: consecutive classes form bands, and the pairs
between two bands share theirs."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.bundle import Answers
from svmlab.core.compiled import compiled
from svmlab.core.gram import Gram, WholeGram
from svmlab.core.part import Part
from svmlab.core.problem import DualProblem
from svmlab.core.solution import Solutions
from svmlab.core.workers import parallel_map

BLOCK = 16

# Gets some parts' numbers, their problems, and the matrix that they share.
SolveAll: TypeAlias = Callable[[list[int], list[DualProblem], Gram], Answers]


class Bands:
    """`rows` index the matrix, in order of class, and `edges` bound the classes.

    A band has at most `most_rows`, unless it is one class.
    """

    def __init__(self, gram: Gram, rows: Indices, edges: Indices, most_rows: int) -> None:
        self._gram, self._starts, self._band_of_class = gram, [0], []
        for start, stop in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
            if self._starts[-1] < start < stop and stop - self._starts[-1] > most_rows:
                self._starts.append(start)
            self._band_of_class.append(len(self._starts) - 1)
        self._rows = np.split(rows, self._starts[1:])
        self.sizes = np.diff([*self._starts, len(rows)])

    def most_whole(self) -> int:
        """How many whole matrices fit beside the bands' own blocks, in half of the budget."""
        spare = self._gram.budget // 16 - int(self.sizes @ self.sizes)
        return max(0, spare // (5 * int(self.sizes.max()) ** 2))

    def solve_whole(self, parts: Sequence[Part], solve_all: SolveAll) -> list[Solutions]:
        """Each entry of K is computed once: a band's own block serves all of its matrices."""
        gram, rows = self._gram, self._rows
        own = parallel_map(lambda some: gram.values(some, some), rows)

        def matrix(a: int, b: int) -> Gram:
            values = own[a] if a == b else _joined(own[a], gram.values(rows[a], rows[b]), own[b])
            return WholeGram(values, gram.convex, gram.budget)

        return self._solve(parts, solve_all, matrix, self.most_whole())

    def solve_sparing(
        self, parts: Sequence[Part], solve_all: SolveAll, share: int
    ) -> list[Solutions]:
        """Only the rows that a solver asks for are computed. Each matrix has a `share` of bytes."""

        def matrix(a: int, b: int) -> Gram:
            return self._gram.part(np.concatenate([self._rows[k] for k in sorted({a, b})]), share)

        return self._solve(parts, solve_all, matrix, self._gram.budget // share)

    def _solve(
        self,
        parts: Sequence[Part],
        solve_all: SolveAll,
        matrix: Callable[[int, int], Gram],
        most: int,
    ) -> list[Solutions]:
        groups: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for number, part in enumerate(parts):
            groups[tuple(self._band_of_class[code] for code in part.classes or ())].append(number)
        found: list[Any] = [None] * len(parts)

        def solve(bands: tuple[int, ...]) -> None:
            (a, b), numbers = bands, groups[bands]
            places = np.arange(self.sizes.sum()) - self._starts[a]
            if a != b:
                places[self._starts[b] :] -= self._starts[b] - self._starts[a] - self.sizes[a]
            problems = [replace(parts[k].problem, rows=places[parts[k].members]) for k in numbers]
            for number, each in zip(
                numbers, solve_all(numbers, problems, matrix(a, b)), strict=True
            ):
                found[number] = each

        parallel_map(solve, list(groups), most)
        return found


def _joined(first: Floats, between: Floats, second: Floats) -> Floats:
    n = len(first)
    out = np.empty((n + len(second),) * 2)
    out[:n, :n], out[:n, n:], out[n:, n:] = first, between, second
    _transpose(between, out[n:])
    return out


@compiled
def _transpose(source: Floats, out: Floats) -> None:
    """A few rows at a time, so that each cache line is read once: NumPy takes thrice as long."""
    for first in range(0, len(source), BLOCK):
        strip = source[first : first + BLOCK]
        for column in range(source.shape[1]):
            target = out[column][first:]
            for u in range(len(strip)):
                target[u] = strip[u, column]
