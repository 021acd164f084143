"""Pairs of classes on whole matrices, with each entry of K computed once.

Consecutive classes form bands. A band's own block serves every pair that has a class in it, and
the block between two bands serves both of its places in their matrix.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.bundle import Answers
from svmlab.core.compiled import compiled
from svmlab.core.gram import Gram, WholeGram
from svmlab.core.part import Part
from svmlab.core.problem import DualProblem
from svmlab.core.solution import Solutions
from svmlab.core.workers import parallel_map

BAND_ROWS = 500
BLOCK = 16


class Bands:
    """`rows` index the matrix, in order of class, and `edges` bound the classes."""

    def __init__(self, rows: Indices, edges: Indices) -> None:
        self._rows, self._starts, self._band_of_class = rows, [0], []
        for start, stop in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
            if self._starts[-1] < start < stop and stop - self._starts[-1] > BAND_ROWS:
                self._starts.append(start)
            self._band_of_class.append(len(self._starts) - 1)
        self._sizes = np.diff([*self._starts, len(rows)])

    def most_at_once(self, budget: int) -> int:
        """How many matrices fit beside the bands' own blocks, in half of the budget."""
        spare = budget // 16 - int(self._sizes @ self._sizes)
        return max(0, spare // (5 * int(self._sizes.max()) ** 2))

    def solve(
        self,
        gram: Gram,
        parts: Sequence[Part],
        solve_all: Callable[[list[int], list[DualProblem], Gram], Answers],
    ) -> list[Solutions]:
        """`solve_all` gets some parts' numbers, their problems, and the matrix that they share."""
        rows = np.split(self._rows, self._starts[1:])
        own = parallel_map(lambda some: gram.values(some, some), rows)
        groups: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for number, part in enumerate(parts):
            groups[tuple(self._band_of_class[code] for code in part.classes or ())].append(number)
        found: list[Any] = [None] * len(parts)

        def solve(bands: tuple[int, ...]) -> None:
            (a, b), numbers = bands, groups[bands]
            matrix, places = own[a], np.arange(len(self._rows)) - self._starts[a]
            if a != b:
                matrix = _joined(own[a], gram.values(rows[a], rows[b]), own[b])
                places[self._starts[b] :] -= self._starts[b] - self._starts[a] - len(own[a])
            problems = [replace(parts[k].problem, rows=places[parts[k].members]) for k in numbers]
            whole = WholeGram(matrix, gram.convex, gram.budget)
            for number, each in zip(numbers, solve_all(numbers, problems, whole), strict=True):
                found[number] = each

        parallel_map(solve, list(groups), self.most_at_once(gram.budget))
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
