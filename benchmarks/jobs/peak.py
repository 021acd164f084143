"""The share of the machine's measured limits that the two hottest operations reach."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from benchmarks.options import Options
from benchmarks.rows import Figure, Table
from benchmarks.timing import Watch, attempt

PEAK = Table("Share of the machine's peak, per cent")
FEATURES = 784


def _rates(watch: Watch, who: str, options: Options) -> None:
    """Each stage's answer is its work: floating-point operations, or bytes read."""
    from svmlab.core.arrays import tiles
    from svmlab.core.blocks import kernel_tile, tile_shape
    from svmlab.core.loops import add_rows
    from svmlab.core.workers import parallel_map, threads
    from svmlab_plugins.kernels.rbf import RBF

    def measure(stage: str, step: Callable[[Any], Any], items: Sequence[Any], work: int) -> None:
        with threads(options.threads):
            watch(stage, lambda: parallel_map(step, items), lambda _: work)

    rng, kernel, n = np.random.default_rng(0), RBF(gamma=1 / FEATURES), options.rows(2048)
    square, repeats = rng.random((n, n), np.float32), range(2 * options.threads)
    measure("product", lambda _: square @ square, repeats, 2 * n**3 * len(repeats))

    points = kernel.points(rng.normal(size=(4 * n, FEATURES)), balanced=False).single()
    assert points is not None
    tile_rows, tile_columns = tile_shape(points)

    def strip(rows: slice) -> None:
        left = points.take(rows)
        for columns in tiles(len(points), tile_columns):
            kernel_tile(kernel, left, points, columns)

    measure("tiles", strip, tiles(len(points), tile_rows), 2 * len(points) ** 2 * FEATURES)

    # Far larger than any cache. BLAS's matrix-vector product does little but read it.
    matrix = rng.random((2 * n, 24 * n), np.float32)
    height, width = matrix.shape
    ones, bands = np.ones(width, np.float32), tiles(height, -(-height // options.threads))
    measure("stream", lambda band: matrix[band] @ ones, bands, matrix.nbytes)

    total, order, weights = np.zeros(width), rng.permutation(height), np.ones(height)

    def update(part: slice) -> None:
        add_rows(total, matrix, order, weights, part.start, part.stop)

    measure("updates", update, tiles(width, -(-width // options.threads)), matrix.nbytes)


def peak(options: Options) -> Iterator[Figure]:
    if not options.chosen(["kernel", "residual"]):
        return
    timings = attempt(_rates, "svmlab", options)
    for name, stages, unit in [
        (f"Kernel tiles, {FEATURES} features", ("tiles", "product"), "float32 GFLOP/s"),
        ("Residual updates", ("updates", "stream"), "GB/s"),
    ]:
        ours, most = ((timings[s].answer or math.nan) / timings[s].seconds / 1e9 for s in stages)
        yield Figure(PEAK, name, 100 * ours / most, 70, detail=f"{ours:.1f} of {most:.1f} {unit}")
