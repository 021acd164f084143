"""The pyramid match kernel on sets of vectors."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self, final

import numpy as np

from svmlab.core.arrays import Floats, Indices, Rows, spread_over
from svmlab.core.axis import Axis
from svmlab.core.compiled import compiled
from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.core.kernel import PreparedKernel
from svmlab.core.points import Points
from svmlab.core.settings import check_number, resolve_gamma
from svmlab.registry import register
from svmlab_plugins.kernels.checks import check_count, check_flag, require_resolved
from svmlab_plugins.kernels.counted import Bags, Counted
from svmlab_plugins.kernels.hashing import extended
from svmlab_plugins.kernels.runs import starts_of

MOST_LEVELS, MOST_SHIFTS = 32, 64
# Multiples of these spread evenly over [0, 1), so the shifts need no random numbers.
SHIFT_STEP, FEATURE_STEP = (math.sqrt(5) - 1) / 2, math.sqrt(2) - 1
FARTHEST_CELL = 2.0**62


@register("pyramid")
@final
@dataclass(frozen=True)
class Pyramid(PreparedKernel):
    """On sets of vectors: matches in ever coarser grids, each worth half as much as the last.

    It averages `shifts` pyramids over each `group_size` features. `width` is the finest cell's
    side: by default, half the standard deviation of the vectors' entries.
    """

    width: float | None = None
    levels: int = 4
    group_size: int = 2
    shifts: int = 2
    normalise: bool = True

    input = Input.SETS
    positive_semidefinite = True

    def __post_init__(self) -> None:
        if self.width is not None:
            check_number("kernel.width", self.width, above=0)
        check_count("kernel.levels", self.levels, MOST_LEVELS)
        check_number("kernel.group_size", self.group_size, least=1, whole=True)
        check_count("kernel.shifts", self.shifts, MOST_SHIFTS)
        check_flag("kernel.normalise", self.normalise)

    def axes(self, X: Rows) -> tuple[Axis, ...]:
        sample = X[spread_over(len(X), 256)]
        spread = _spread(sample, np.ones(len(sample)))
        values = tuple(spread * 2.0**k for k in range(1, -4, -1))
        return (Axis("width", values, limits=(spread / 2**10, spread * 2**3)),)

    @property
    def awaits_rows(self) -> bool:
        return self.width is None

    def resolved(self, X: Rows, weights: Floats) -> Self:
        return self.replace(width=_spread(X, weights) / 2) if self.width is None else self

    def points(self, X: Rows, balanced: bool) -> Points:
        require_resolved(self)
        return Counted.of(partial(self._cells, X[0].shape[1]), self.normalise, X)

    def _cells(self, n_features: int, sets: Rows) -> Bags:
        """A cell's j-th vector gets a key of its own, so a dot product gives the lesser count."""
        if sets[0].shape[1] != n_features:
            raise UserError(
                f"These vectors have {sets[0].shape[1]} features, and the training sets' "
                f"have {n_features}."
            )
        n_groups = -(-n_features // self.group_size)
        steps = np.add.outer(
            SHIFT_STEP * np.arange(1, self.shifts + 1), FEATURE_STEP * np.arange(n_features)
        )
        offsets = steps % 1 * 2.0 ** (self.levels - 1)
        # A match is found again at every coarser level, and these add up to its worth.
        worths = -np.diff(0.5 ** np.arange(self.levels), append=0)
        values = np.tile(np.sqrt(worths / (self.shifts * n_groups)), self.shifts * n_groups)
        sizes = np.array([len(vectors) for vectors in sets])
        starts = starts_of(sizes * len(values))
        keys = np.empty(starts[-1], np.uint64)
        for vectors, first, last in zip(sets, starts, starts[1:], strict=False):
            own = keys[first:last].reshape(len(vectors), len(values))
            with np.errstate(over="ignore"):
                scaled = np.clip(vectors / self.width, -FARTHEST_CELL, FARTHEST_CELL)
            _cell_keys(scaled, offsets, int(self.group_size), int(self.levels), own)
            own.sort(axis=0)
            _number_repeats(own)
        return Bags(keys, np.tile(values, sizes.sum()), starts)


def _spread(sets: Rows, weights: Floats) -> float:
    """The standard deviation of a feature, taken over all of them."""
    vectors, counts = np.concatenate(sets), np.repeat(weights, [len(each) for each in sets])
    if not counts.any():
        return 1.0
    centred = vectors - np.average(vectors, axis=0, weights=counts)
    return (resolve_gamma("scale", centred, counts) * vectors.shape[1]) ** -0.5


@compiled
def _cell_keys(
    vectors: Floats, offsets: Floats, group_size: int, levels: int, keys: Indices
) -> None:
    """A line for each vector, and a column for each shift, group and level."""
    for row in range(len(vectors)):
        vector, column = vectors[row], 0
        for shift in range(len(offsets)):
            for first in range(0, len(vector), group_size):
                for level in range(levels):
                    key = extended(column, 0)
                    for feature in range(first, min(first + group_size, len(vector))):
                        finest = np.int64(np.floor(vector[feature] + offsets[shift, feature]))
                        key = extended(key, finest >> level)
                    keys[row, column] = key
                    column += 1


@compiled
def _number_repeats(keys: Indices) -> None:
    """In sorted columns, give the second and later copies of a key their own keys."""
    for column in range(keys.shape[1]):
        first = 0
        for row in range(1, len(keys)):
            if keys[row, column] == keys[first, column]:
                keys[row, column] = extended(extended(keys[first, column], 0), row - first)
            else:
                first = row
