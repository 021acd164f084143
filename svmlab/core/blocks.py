"""Kernel values between two sets of points, a tile at a time."""

import sys

import numpy as np

from svmlab.core.arrays import Floats, tiles
from svmlab.core.errors import UserError
from svmlab.core.kernel import Kernel
from svmlab.core.points import Points
from svmlab.core.workers import checkpoint, parallel_map

# A tile stays in cache between the matrix product and the kernel's function. Its shape never
# depends on the number of threads, so neither does any result.
TILE_BYTES = 2**20


def tile_shape(right: Points, n_rows: int = sys.maxsize) -> tuple[int, int]:
    """The most rows and columns in a tile of so many rows against these points."""
    width = min(right.tile_width, max(len(right), 1))
    height = max(32, TILE_BYTES // (width * right.dtype.itemsize))
    if right.has_fixed_tiles:
        return height, width
    # A few rows take wider tiles: each tile costs turns with the interpreter's lock.
    return height, width * max(1, height // max(n_rows, 32))


def kernel_tile(kernel: Kernel, left: Points, right: Points, columns: slice) -> Floats:
    """K(left, right[columns]), in the precision of the points."""
    tile = left.base(right, columns)
    kernel.write(tile, tile)
    return tile


def kernel_matrix(kernel: Kernel, left: Points, right: Points, out: Floats | None = None) -> Floats:
    """K(left, right), whole: in `out`, or in a new float64 array."""
    out = np.empty((len(left), len(right))) if out is None else out
    height, width = tile_shape(right, len(left))
    strips = [(rows, left.take(rows)) for rows in tiles(len(left), height)]

    def fill(place: tuple[slice, Points, slice]) -> None:
        rows, points, columns = place
        out[rows, columns] = kernel_tile(kernel, points, right, columns)

    parallel_map(fill, [(*strip, part) for strip in strips for part in tiles(len(right), width)])
    return out


def kernel_product(kernel: Kernel, left: Points, right: Points, coefficients: Floats) -> Floats:
    """K(left, right) @ coefficients, without holding K."""
    if kernel.is_dot_product:
        return left.dot(right.combination(coefficients))
    out = np.zeros((len(left), *coefficients.shape[1:]))
    coefficients = coefficients.astype(right.dtype, copy=False)
    height, width = tile_shape(right)

    def add(rows: slice) -> None:
        part = left.take(rows)
        for columns in tiles(len(right), width):
            checkpoint()
            out[rows] += kernel_tile(kernel, part, right, columns) @ coefficients[columns]

    parallel_map(add, tiles(len(left), height))
    return out


def refuse_overflow(values: Floats | float) -> None:
    if not np.isfinite(values).all():
        raise UserError(
            "The kernel's values overflow: they are not finite. Scale X, or lower gamma or degree."
        )
