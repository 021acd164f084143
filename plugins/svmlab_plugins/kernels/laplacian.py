"""The Laplacian kernel."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self, final

import numpy as np

from svmlab.core.arrays import Floats, Rows, spread_over
from svmlab.core.axis import Axis
from svmlab.core.compiled import compiled, vectorised
from svmlab.core.curves import Curve
from svmlab.core.kernel import VectorKernel
from svmlab.core.points import Points
from svmlab.core.settings import check_gamma, resolve_gamma
from svmlab.core.sparse_rows import SparseRows
from svmlab.registry import register
from svmlab_plugins.kernels.featurewise import RUN, Featurewise


@register("laplacian")
@final
@dataclass(frozen=True)
class Laplacian(VectorKernel):
    """K(x, z) = exp(-gamma sum|x_i - z_i|). "scale" is 1 / (features * standard deviation)."""

    gamma: float | str = "scale"

    positive_semidefinite = True

    def __post_init__(self) -> None:
        check_gamma(self.gamma)

    def axes(self, X: Rows) -> tuple[Axis, ...]:
        """Rates in steps of two, around one over the median distance between rows."""
        sample = self.points(X[spread_over(X.shape[0], 256)], balanced=False)
        distances = sample.base(sample, slice(None))
        apart = distances[distances > 1e-12 * distances.max()]
        rate = 1 / float(np.median(apart)) if len(apart) else 1.0
        values = tuple(rate * 2.0**k for k in range(-3, 3))
        return (Axis("gamma", values, limits=(rate / 2**8, rate * 2**10)),)

    def resolved(self, X: Rows, weights: Floats) -> Self:
        gamma = resolve_gamma(self.gamma, X, weights)
        return self.replace(gamma=math.sqrt(gamma / X.shape[1]) if self.gamma == "scale" else gamma)

    def family(self) -> Hashable:
        return Laplacian

    def points(self, X: Rows, balanced: bool) -> Points:
        return CityBlocks.of(X)

    def from_base(self, base: Floats) -> Floats:
        return np.exp(-float(self.gamma) * base)

    def curve(self) -> Curve:
        return Curve.exp(-float(self.gamma))


@final
class CityBlocks(Featurewise):
    """The base is sum|x_i - z_i|."""

    def dense_base(self, by_feature: Floats) -> Floats:
        out = np.zeros((len(self), by_feature.shape[1]))
        _add_distances(self.values, by_feature, out)
        return out

    def sparse_base(self, by_feature: SparseRows) -> Floats:
        own = abs(self.values.as_matrix()).sum(axis=1)
        theirs = np.bincount(by_feature.columns, np.abs(by_feature.values), by_feature.width)
        out = np.add.outer(own, theirs)
        _take_overlaps(self.values, by_feature, out)
        return np.maximum(out, 0, out=out)

    def diagonal(self) -> Floats:
        return np.zeros(len(self))


@vectorised
def _add_distances(left: Floats, by_feature: Floats, out: Floats) -> None:
    """Four features to a pass: the totals are loaded and stored a quarter as often."""
    whole = len(by_feature) - len(by_feature) % 4
    for first in range(0, out.shape[1], RUN):
        for row in range(len(out)):
            x, total = left[row], out[row][first : first + RUN]
            for k in range(0, whole, 4):
                z0, z1 = by_feature[k][first:], by_feature[k + 1][first:]
                z2, z3 = by_feature[k + 2][first:], by_feature[k + 3][first:]
                x0, x1, x2, x3 = x[k], x[k + 1], x[k + 2], x[k + 3]
                for t in range(len(total)):
                    total[t] += (
                        abs(x0 - z0[t]) + abs(x1 - z1[t]) + abs(x2 - z2[t]) + abs(x3 - z3[t])
                    )
            for k in range(whole, len(by_feature)):
                z0, x0 = by_feature[k][first:], x[k]
                for t in range(len(total)):
                    total[t] += abs(x0 - z0[t])


@compiled
def _take_overlaps(left: SparseRows, by_feature: SparseRows, out: Floats) -> None:
    """Turn |x| + |z| into |x - z|, in the features that both rows have."""
    for row in range(len(out)):
        for entry in range(left.starts[row], left.starts[row + 1]):
            x, feature = left.values[entry], left.columns[entry]
            for other in range(by_feature.starts[feature], by_feature.starts[feature + 1]):
                z = by_feature.values[other]
                out[row, by_feature.columns[other]] -= abs(x) + abs(z) - abs(x - z)
