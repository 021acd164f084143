"""Kernel values between two sets of points, a tile at a time."""

import numpy as np

from svmlab.core.arrays import TILE_COLUMNS, TILE_ROWS, Floats, tiles
from svmlab.core.errors import UserError
from svmlab.core.kernel import Kernel
from svmlab.core.points import Points
from svmlab.core.workers import checkpoint, parallel_map


def kernel_tile(kernel: Kernel, left: Points, right: Points, columns: slice) -> Floats:
    """K(left, right[columns]), in the precision of the points."""
    tile = left.base(right, columns)
    kernel.write(tile, tile)
    return tile


def kernel_matrix(kernel: Kernel, left: Points, right: Points) -> Floats:
    """K(left, right), whole."""
    out = np.empty((len(left), len(right)))

    def fill(rows: slice) -> None:
        kernel.write(left.take(rows).base(right, slice(None)), out[rows])

    parallel_map(fill, strips(len(left), len(right)))
    return out


def strips(n_rows: int, n_columns: int) -> list[slice]:
    """Runs of whole rows that are each about a tile, but tall enough for a matrix product."""
    return tiles(n_rows, max(TILE_ROWS // 4, TILE_ROWS * TILE_COLUMNS // 4 // max(n_columns, 1)))


def kernel_product(kernel: Kernel, left: Points, right: Points, coefficients: Floats) -> Floats:
    """K(left, right) @ coefficients, without holding K."""
    out = np.zeros((len(left), *coefficients.shape[1:]))

    def add(rows: slice) -> None:
        part = left.take(rows)
        for columns in tiles(len(right), TILE_COLUMNS // 2):
            checkpoint()
            out[rows] += kernel_tile(kernel, part, right, columns) @ coefficients[columns]

    parallel_map(add, tiles(len(left), TILE_ROWS))
    return out


def refuse_overflow(values: Floats | float) -> None:
    if not np.isfinite(values).all():
        raise UserError(
            "The kernel's values overflow: they are not finite. Scale X, or lower gamma or degree."
        )
