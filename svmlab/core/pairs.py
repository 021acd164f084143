"""Ranking: a variable for each pair of rows that one query puts in order.

The pairs' matrix is never stored. Its entries and products come from the rows' own matrix.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import final

import numpy as np
from scipy import sparse

from svmlab.core.arrays import Flags, Floats, Indices, tiles
from svmlab.core.errors import UserError
from svmlab.core.gram import Gram
from svmlab.core.loops import gather
from svmlab.core.newton_start import few_features, hinge_start, if_useful
from svmlab.core.part import Part
from svmlab.core.problem import DualProblem
from svmlab.core.solution import Effort, Solutions
from svmlab.core.solver import Solver

MOST_PAIRS = 20_000_000


def ordered_pairs(relevance: Floats, queries: Floats) -> Indices:
    """Two lines: the more relevant row of each pair within a query, and the less relevant one."""
    order = np.lexsort((relevance, queries))
    query_starts = _run_starts(queries[order])
    # In this order, the rows below one are those from its query's start to its grade's start.
    counts = np.maximum(_run_starts(relevance[order]), query_starts) - query_starts
    if (total := counts.sum()) > MOST_PAIRS:
        raise UserError(
            f"The queries hold {total:,} ordered pairs, and ranking takes at most {MOST_PAIRS:,}. "
            "Check the query column, or use fewer rows in each query."
        )
    below = np.arange(total) + np.repeat(query_starts - (np.cumsum(counts) - counts), counts)
    return np.array([np.repeat(order, counts), order[below]])


def _run_starts(values: Floats) -> Indices:
    """For each value, where its run of equal ones begins."""
    changes = np.append(True, values[1:] != values[:-1])
    return np.maximum.accumulate(np.arange(len(values)) * changes)


@final
@dataclass(frozen=True, eq=False)
class PairsPart(Part):
    """`pairs` are positions among the members, whose `rows` index the Gram matrix.

    The problem's last variable belongs to no pair: see `formulations.Ranking`.
    """

    pairs: Indices
    rows: Indices

    def focus(self, gram: Gram, budget: int) -> tuple[DualProblem, Gram]:
        # A row less itself is the zero vector that the last variable needs.
        return self.problem, PairGram(gram, *self.rows[np.pad(self.pairs, ((0, 0), (0, 1)))])

    def solve(
        self,
        problem: DualProblem,
        Cs: Sequence[float],
        gram: Gram,
        solver: Solver,
        near: Floats | None,
        effort: Effort,
    ) -> Solutions:
        assert isinstance(gram, PairGram)
        can_start = solver.warm_starts and Cs[-1] < np.inf
        F = few_features(gram.source, self.rows, len(problem)) if can_start else None
        if F is None:
            found = solver.solve_path(problem, Cs, gram, near, effort)
        else:
            each = sparse.eye_array(len(self.members), format="csr")
            D, runs = each[self.pairs[0]] - each[self.pairs[1]], []
            for C in Cs:
                alpha = hinge_start(D, F, C * problem.upper[:-1], solver.tol)
                start = if_useful(np.append(alpha, -alpha.sum()), problem.scaled(C), gram)
                runs.append(solver.solve_path(problem, [C], gram, start, effort))
            found = Solutions.joined(runs)
        return replace(found, offsets=np.zeros_like(found.offsets))

    def coefficients(self, betas: Floats) -> Floats:
        def net(beta: Floats) -> Floats:
            return _net(self.pairs[0], self.pairs[1], beta[:-1], len(self.members))

        return np.apply_along_axis(net, -1, betas)

    def largest(self, values: Floats) -> Floats:
        out = np.full(len(self.members), -np.inf)
        for side in self.pairs:
            np.maximum.at(out, side, values[:-1])
        return out

    def bounded(self, beta: Floats, limits: Floats) -> Flags:
        return (self.largest(beta - limits) >= 0) & (self.coefficients(beta) != 0)


@final
class PairGram(Gram):
    """The dot products of the differences phi(above) - phi(below)."""

    def __init__(self, source: Gram, above: Indices, below: Indices) -> None:
        self.source, self.above, self.below = source.exact(), above, below
        self.size, self.budget = len(above), source.budget
        self.positive_semidefinite = source.convex
        self.magnitude, self.spread = 4 * source.magnitude, 4 * source.spread
        self.lengths = (source.lengths[above] + source.lengths[below]) * (above != below)

    def values(self, rows: Indices, columns: Indices) -> Floats:
        across, (plus, minus) = self._distinct(columns)
        out = np.empty((len(rows), len(columns)))
        for strip in tiles(len(rows), max(16, 2**16 // max(len(columns), 1))):
            down, (above, below) = self._distinct(rows[strip])
            block = self.source.values(down, across)
            less = np.empty_like(out[strip])
            differences, in_order = block[above] - block[below], np.arange(len(less))
            gather(differences, in_order, plus, out[strip])
            gather(differences, in_order, minus, less)
            out[strip] -= less
        return out

    def product(self, at: Indices, rows: Indices, coefficients: Floats) -> Floats:
        (down, (above, below)), (across, (plus, minus)) = self._distinct(at), self._distinct(rows)
        net = np.zeros((len(across), *coefficients.shape[1:]))
        np.add.at(net, plus, coefficients)
        np.subtract.at(net, minus, coefficients)
        scores = self.source.product(down, across, net)
        return scores[above] - scores[below]

    def add_rows(
        self, total: Floats, rows: Indices, change: Floats, again: Flags | None = None
    ) -> None:
        net = _net(self.above[rows], self.below[rows], change, self.source.size)
        moved, scores = np.flatnonzero(net), np.zeros(self.source.size)
        self.source.add_rows(scores, moved, net[moved])
        total += scores[self.above] - scores[self.below]

    def _distinct(self, pairs: Indices) -> tuple[Indices, Indices]:
        """The rows in these pairs, and two lines of positions among them."""
        both = np.concatenate([self.above[pairs], self.below[pairs]])
        rows, positions = np.unique(both, return_inverse=True)
        return rows, positions.reshape(2, -1)


def _net(above: Indices, below: Indices, values: Floats, n_rows: int) -> Floats:
    return np.bincount(above, values, n_rows) - np.bincount(below, values, n_rows)
