"""A table's base matrix, and the kernel matrices that its chains share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import numpy as np

from svmlab.core.arrays import Floats, tiles
from svmlab.core.gram import Gram, WholeGram
from svmlab.core.kernel import Kernel, VectorKernel
from svmlab.core.points import Points
from svmlab.core.workers import checkpoint, parallel_map

# A strip of the matrix stays in cache, but is tall enough for a fast matrix product.
STRIP_ENTRIES, STRIP_ROWS = 2**17, 64
# With fewer features than this, an entry is computed sooner than it is copied across the diagonal.
MIRRORED_WIDTH = 48


class Base:
    """The base matrix of some points, computed strip by strip until it is kept."""

    def __init__(self, points: Points, kernel: Kernel) -> None:
        self._points, self.size = points, len(points)
        self.strips = tiles(self.size, max(STRIP_ROWS, STRIP_ENTRIES // self.size))
        symmetric = isinstance(kernel, VectorKernel) or bool(kernel.positive_semidefinite)
        self.mirrored = symmetric and (points.has_fixed_tiles or points.width >= MIRRORED_WIDTH)
        self.n_bytes = 8 * self.size**2
        self._kept: Floats | None = None

    @property
    def is_kept(self) -> bool:
        return self._kept is not None

    def keep(self) -> None:
        """Compute it once, for every kernel to come."""
        if self.is_kept:
            return
        points, whole = self._points, np.empty((self.size, self.size))

        def fill(rows: slice) -> None:
            if not self.mirrored:
                whole[rows] = self.strip(rows)
                return
            own, first, stop = points.take(rows), rows.start, rows.stop
            width = points.tile_width if points.has_fixed_tiles else self.size
            for tile in tiles(self.size, width)[first // width :]:
                columns = tile if points.has_fixed_tiles else slice(first, self.size)
                values = own.base(points, columns)[:, max(first - columns.start, 0) :]
                whole[rows, max(first, columns.start) : columns.stop] = values
            whole[stop:, rows] = whole[rows, stop:].T

        parallel_map(fill, self.strips)
        self._kept = whole

    def strip(self, rows: slice) -> Floats:
        if self._kept is not None:
            return self._kept[rows]
        return self._points.take(rows).base(self._points, slice(None))

    def saturates(self, kernel: Kernel) -> bool:
        """Whether the kernel is 1 where the base is zero, and 0 elsewhere."""
        # Most kernels are ruled out by the first strip.
        return kernel.saturated(self._least_of_first) and kernel.saturated(self._least)

    def _least_in(self, rows: slice) -> float:
        strip = self.strip(rows)
        return strip.min(where=strip > 0, initial=np.inf)

    @cached_property
    def _least_of_first(self) -> float:
        return self._least_in(self.strips[0])

    @cached_property
    def _least(self) -> float:
        return min(parallel_map(self._least_in, self.strips))


class SharedMatrix:
    """One kernel's matrix. The chains that need it fill it together, and the last hands it back."""

    def __init__(self, base: Base, kernel: Kernel, spare: list[Floats], budget: int) -> None:
        self._base, self._kernel, self._users = base, kernel, 0
        self._spare, self._budget = spare, budget
        self._lock = threading.Lock()
        self._unfilled = {index: threading.Lock() for index in range(len(base.strips))}
        self._values: Floats | None = None
        self._gram: WholeGram | None = None

    def expect(self, n_users: int) -> None:
        """Each of them will call `gram` or `release`, once."""
        self._users += n_users

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            if not self._users and self._values is not None:
                self._spare.append(self._values)
                self._values = self._gram = None

    @contextmanager
    def gram(self) -> Iterator[Gram]:
        with self._lock:
            if self._values is None:
                self._values = self._take_spare()
            values = self._values
        try:
            for wait in (False, True):
                for index, lock in self._unfilled.copy().items():
                    if lock.acquire(wait):
                        self._fill(values, index, lock)
            # One for all the chains, so that its convexity is tested once.
            with self._lock:
                if (gram := self._gram) is None:
                    gram = WholeGram(values, self._kernel.positive_semidefinite, self._budget)
                    gram.positive_semidefinite = gram.convex
                    gram = self._gram = gram.thin()
            yield gram
        finally:
            self.release()

    def _take_spare(self) -> Floats:
        with suppress(IndexError):
            if len(spare := self._spare.pop()) == self._base.size:
                return spare
        return np.empty((self._base.size, self._base.size))

    def _fill(self, values: Floats, index: int, held: Any) -> None:
        try:
            checkpoint()
            if index in self._unfilled:
                rows = self._base.strips[index]
                self._kernel.write(self._base.strip(rows), values[rows])
                del self._unfilled[index]
        finally:
            held.release()
