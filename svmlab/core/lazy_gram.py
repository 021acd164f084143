"""A kernel matrix whose rows are computed when a solver moves them, and cached within a budget."""

from dataclasses import replace
from functools import cached_property
from typing import final

import numpy as np

from svmlab.core.arrays import TILE_COLUMNS, TILE_ROWS, Flags, Floats, Indices, tiles
from svmlab.core.blocks import kernel_matrix, kernel_product, kernel_tile, refuse_overflow
from svmlab.core.gram import Gram, WholeGram
from svmlab.core.kernel import Kernel
from svmlab.core.loops import add_rows
from svmlab.core.points import Points
from svmlab.core.problem import DualProblem
from svmlab.core.row_cache import RowCache
from svmlab.core.workers import checkpoint, parallel_map

# Up to this many rows, computing the whole matrix costs less than asking for rows one round at a
# time.
WHOLE_ROWS = 600
PROBES = 64
# The probes miss the very worst entry; this margin stands in for it.
ERROR_MARGIN = 4.0
# With errors above this share of the kernel's range, float32 would not even point the way.
USELESS_ERROR = 1e-3


def make_gram(kernel: Kernel, points: Points, budget: int) -> Gram:
    """The Gram for one fit."""
    if len(points) <= WHOLE_ROWS and 8 * len(points) ** 2 <= budget:
        matrix = kernel_matrix(kernel, points, points)
        return WholeGram(matrix, kernel.positive_semidefinite, budget)
    return LazyGram(kernel, points, budget)


@final
class LazyGram(Gram):
    """Works in float32 where the points allow it, until `exact` is called."""

    def __init__(self, kernel: Kernel, points: Points, budget: int) -> None:
        self.kernel, self.points, self.budget = kernel, points, budget
        self.size = len(points)
        self.positive_semidefinite = kernel.positive_semidefinite
        probes = points.take(points.probes(PROBES))
        sample = kernel_tile(kernel, probes, probes, slice(None))
        refuse_overflow(sample)
        self.magnitude, self.spread = float(np.abs(sample).max()), float(np.ptp(sample))
        if (single := probes.single()) is not None:
            with np.errstate(all="ignore"):
                errors = kernel_tile(kernel, single, single, slice(None)) - sample
            floor = float(np.finfo(np.float32).eps) * self.magnitude
            error = ERROR_MARGIN * max(float(np.abs(errors).max()), floor)
            self.entry_error = error if error < USELESS_ERROR * self.spread else 0.0

    def values(self, rows: Indices, columns: Indices) -> Floats:
        return kernel_matrix(self.kernel, self.points.take(rows), self.points.take(columns))

    def product(self, at: Indices, rows: Indices, coefficients: Floats) -> Floats:
        left, right = self.points.take(at), self.points.take(rows)
        return kernel_product(self.kernel, left, right, coefficients)

    def block(self, rows: Indices) -> Floats:
        chosen = self._working.take(rows)
        return kernel_matrix(self.kernel, chosen, chosen)

    def add_rows(
        self, total: Floats, rows: Indices, change: Floats, again: Flags | None = None
    ) -> None:
        # Regression has two variables a row. Rows that are worth caching go first.
        distinct, repeats = np.unique(rows, return_inverse=True)
        change = np.bincount(repeats, change)
        wanted = np.ones(len(distinct), bool) if again is None else np.bincount(repeats, again) > 0
        cache = self._cache
        held, held_slots = cache.find(distinct)
        new = np.flatnonzero(~held)
        new = new[np.argsort(~wanted[new], kind="stable")]
        slots = cache.admit(distinct[new[wanted[new]]])
        batches = [
            (self._working.take(distinct[new[batch]]), change[new[batch]], slots[batch])
            for batch in tiles(len(new), TILE_ROWS)
        ]
        held_change, in_order = change[held], np.arange(TILE_ROWS)

        def update(columns: slice) -> None:
            part, stored = total[columns], cache.strip(columns)
            add_rows(part, stored, held_slots, held_change, 0, len(part))
            for points, weights, places in batches:
                checkpoint()
                tile = kernel_tile(self.kernel, points, self._working, columns)
                add_rows(part, tile, in_order[: len(tile)], weights, 0, len(part))
                stored[places] = tile[: len(places)]

        parallel_map(update, tiles(self.size, TILE_COLUMNS))

    def exact(self) -> Gram:
        self.entry_error = 0.0
        vars(self).pop("_working", None)
        vars(self).pop("_cache", None)
        return self

    def focus(self, problem: DualProblem, budget: int) -> tuple[DualProblem, Gram]:
        rows, positions = np.unique(problem.rows, return_inverse=True)
        points = self.points if len(rows) == self.size else self.points.take(rows)
        return replace(problem, rows=positions), make_gram(self.kernel, points, budget)

    @cached_property
    def _working(self) -> Points:
        single = self.points.single() if self.entry_error else None
        return self.points if single is None else single

    @cached_property
    def _cache(self) -> RowCache:
        return RowCache(self.size, np.float32 if self.entry_error else np.float64, self.budget)
