"""A table's base matrix, and the kernel matrices that its chains share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from svmlab.core.arrays import Floats, tiles
from svmlab.core.compiled import compiled
from svmlab.core.gram import Gram, WholeGram
from svmlab.core.kernel import Kernel, VectorKernel
from svmlab.core.points import Points
from svmlab.core.workers import checkpoint, parallel_map

# A strip of the matrix stays in cache, but is tall enough for a fast matrix product.
STRIP_ENTRIES, STRIP_ROWS = 2**16, 64


class Base:
    """The base matrix, by strips of rows. Where it is symmetric, they start at the diagonal."""

    def __init__(self, points: Points, kernel: Kernel) -> None:
        self._points, self.size = points, len(points)
        self.strips = tiles(self.size, max(STRIP_ROWS, STRIP_ENTRIES // self.size // 8 * 8))
        self._symmetric = isinstance(kernel, VectorKernel) or bool(kernel.positive_semidefinite)
        self._kept: list[Floats] = []

    @property
    def n_bytes(self) -> int:
        """What it takes now."""
        return sum(strip.nbytes for strip in self._kept)

    def keep(self) -> None:
        """Compute it once, for every kernel to come."""
        self._kept = self._kept or parallel_map(self._strip, range(len(self.strips)))

    def saturates(self, kernel: Kernel) -> bool:
        """Whether the kernel is 1 where the base is zero, and 0 elsewhere."""
        # Most kernels are ruled out by the first strip.
        return kernel.saturated(self._least_of_first) and kernel.saturated(self._least)

    def write(self, kernel: Kernel, index: int, matrix: Floats) -> None:
        """Fill in the entries of the kernel's matrix that this strip decides."""
        rows, base = self.strips[index], self._strip(index)
        if self._symmetric:
            values = np.empty_like(base) if self._kept else base
            kernel.write(base, values)
            _mirror(values, matrix, rows.start)
        else:
            kernel.write(base, matrix[rows])

    def _strip(self, index: int) -> Floats:
        if self._kept:
            return self._kept[index]
        points, rows = self._points, self.strips[index]
        own, first = points.take(rows), rows.start * self._symmetric
        if not (self._symmetric and points.has_fixed_tiles):
            return own.base(points, slice(first, self.size))
        return np.hstack(
            [
                own.base(points, columns)[:, max(first - columns.start, 0) :]
                for columns in tiles(self.size, points.tile_width)
                if columns.stop > first
            ]
        )

    def _least_in(self, index: int) -> float:
        strip = self._strip(index)
        return strip.min(where=strip > 0, initial=np.inf)

    @cached_property
    def _least_of_first(self) -> float:
        return self._least_in(0)

    @cached_property
    def _least(self) -> float:
        return min(parallel_map(self._least_in, range(len(self.strips))))


@compiled
def _mirror(strip: Floats, matrix: Floats, first: int) -> None:
    """Put a strip that starts at the diagonal in its place, and its transpose below it."""
    height, width = strip.shape
    for u in range(height):
        source, target = strip[u], matrix[first + u, first:]
        for v in range(width):
            target[v] = source[v]
    for v in range(height, width):
        target = matrix[first + v, first:]
        for u in range(height):
            target[u] = strip[u, v]


class SharedMatrix:
    """One kernel's matrix. The chains that need it fill it together, and the last hands it back."""

    def __init__(self, base: Base, kernel: Kernel, spare: list[Floats], budget: int) -> None:
        self._base, self._kernel, self._users = base, kernel, 0
        self._spare, self._budget = spare, budget
        self._lock = threading.Lock()
        self._unfilled = {index: threading.Lock() for index in range(len(base.strips))}
        self._values: Floats | None = None
        self._gram: Gram | None = None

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
                claim = self._kernel.positive_semidefinite
                gram = self._gram = self._gram or WholeGram(values, claim, self._budget).thin()
            yield gram
        finally:
            self.release()

    def _take_spare(self) -> Floats:
        try:
            return self._spare.pop()
        except IndexError:
            return np.empty((self._base.size, self._base.size))

    def _fill(self, values: Floats, index: int, held: Any) -> None:
        try:
            checkpoint()
            if index in self._unfilled:
                self._base.write(self._kernel, index, values)
                del self._unfilled[index]
        finally:
            held.release()
