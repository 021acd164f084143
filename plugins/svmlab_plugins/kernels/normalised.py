"""K(x, z) / sqrt(K(x, x) K(z, z)): the cosine in feature space, whatever the rows' sizes."""

from dataclasses import dataclass
from typing import Self, final

import numpy as np

from svmlab.core.arrays import Floats, Indices, Rows
from svmlab.core.blocks import refuse_overflow
from svmlab.core.compiled import vectorised
from svmlab.core.errors import UserError
from svmlab.core.points import Points


def unit_scales(diagonal: Floats) -> Floats:
    """What gives each feature vector length 1. One of length 0 stays as it is."""
    if (diagonal < 0).any():
        raise UserError(
            "This kernel cannot be normalised: K(x, x) is negative for some row. "
            "Use kernel.normalise=false."
        )
    return np.divide(1, np.sqrt(diagonal), out=np.zeros(len(diagonal)), where=diagonal > 0)


def finished(points: Points, normalise: bool) -> Points:
    """For points whose base matrix is K itself: normalise it if asked, and refuse an overflow."""
    diagonal = points.diagonal()
    refuse_overflow(diagonal)
    return Normalised(points, unit_scales(diagonal)) if normalise else points


@final
@dataclass(frozen=True, eq=False)
class Normalised(Points):
    """Points whose base matrix is that of `raw`, with each row and column times its scale."""

    raw: Points
    scales: Floats

    def __len__(self) -> int:
        return len(self.scales)

    def take(self, rows: Indices | slice) -> Self:
        return type(self)(self.raw.take(rows), self.scales[rows])

    def place(self, X: Rows) -> Self:
        raw = self.raw.place(X)
        return type(self)(raw, unit_scales(raw.diagonal()))

    def base(self, others: Self, columns: slice) -> Floats:
        out = self.raw.base(others.raw, columns)
        refuse_overflow(_scale(out, self.scales, others.scales[columns]))
        return out

    def diagonal(self) -> Floats:
        return np.sign(self.scales)

    @property
    def width(self) -> int:
        return self.raw.width

    @property
    def tile_width(self) -> int:
        return self.raw.tile_width


@vectorised
def _scale(out: Floats, left: Floats, right: Floats) -> float:
    """Returns the sum of the results, which is finite if each one is."""
    total = 0.0
    for row in range(len(out)):
        target, own = out[row], left[row]
        for t in range(len(target)):
            target[t] *= own * right[t]
            total += target[t]
    return total
