"""The linear spline kernel, with a knot at every point of every feature."""

import math
from dataclasses import dataclass
from typing import Any, Self, final

import numpy as np

from svmlab.core.arrays import Floats, Rows
from svmlab.core.axis import Axis
from svmlab.core.compiled import finite, inlined
from svmlab.core.kernel import PreparedKernel
from svmlab.core.points import Points
from svmlab.core.settings import check_gamma, resolve_gamma
from svmlab.core.sparse_rows import SparseRows
from svmlab.registry import register
from svmlab_plugins.kernels.checks import check_flag, require_resolved
from svmlab_plugins.kernels.featurewise import RUN, Featurewise
from svmlab_plugins.kernels.normalised import finished
from svmlab_plugins.kernels.norms import mean_squared_norm


@register("spline")
@final
@dataclass(frozen=True)
class Spline(PreparedKernel):
    """The product over features of 1 + xz + m (3xz - m^2) / 6, on rows times sqrt(gamma).

    m is the lesser of |x| and |z|, or 0 where their signs differ. In one feature, a model is a
    cubic spline with a knot at each support vector.
    """

    gamma: float | str = "scale"
    normalise: bool = True

    positive_semidefinite = True

    def __post_init__(self) -> None:
        check_gamma(self.gamma)
        check_flag("kernel.normalise", self.normalise)

    def axes(self, X: Rows) -> tuple[Axis, ...]:
        """From nearly linear, up to where K is nearly diagonal."""
        unit = 1 / mean_squared_norm(X)
        values = tuple(unit * 4.0**k for k in range(-2, 3))
        return (Axis("gamma", values, limits=(unit / 4**4, unit * 4**3)),)

    def resolved(self, X: Rows, weights: Floats) -> Self:
        return self.replace(gamma=resolve_gamma(self.gamma, X, weights))

    def points(self, X: Rows, balanced: bool) -> Points:
        require_resolved(self)
        return finished(Splines.of(X, math.sqrt(float(self.gamma))), self.normalise)


@final
class Splines(Featurewise):
    """The base is K itself. A feature that is zero in either row gives a factor of 1."""

    def dense_base(self, by_feature: Floats) -> Floats:
        out = np.ones((len(self), by_feature.shape[1]))
        _multiply_dense(self.values, by_feature, out)
        return out

    def sparse_base(self, by_feature: SparseRows) -> Floats:
        out = np.ones((len(self), by_feature.width))
        _multiply_sparse(self.values, by_feature, out)
        return out

    def diagonal(self) -> Floats:
        sizes = np.abs(self.values.values if self.thin else self.values)
        with np.errstate(over="ignore"):
            factors = 1 + sizes**2 * (1 + sizes / 3)
            if not self.thin:
                return factors.prod(axis=1)
            out, counts = np.ones(len(self)), np.diff(self.values.starts)
            np.multiply.at(out, np.repeat(np.arange(len(self)), counts), factors)
        return out


@inlined
def _factor(x: Any, z: Any) -> Any:
    product = x * z
    least = min(abs(x), abs(z)) if product > 0 else 0.0
    return 1 + product + least * (0.5 * product - least * least * (1 / 6))


@finite
def _multiply_dense(left: Floats, by_feature: Floats, out: Floats) -> None:
    for first in range(0, out.shape[1], RUN):
        for row in range(len(out)):
            target = out[row][first : first + RUN]
            for feature in range(len(by_feature)):
                x, z = left[row, feature], by_feature[feature][first:]
                for t in range(len(target) if x else 0):
                    target[t] *= _factor(x, z[t])


@finite
def _multiply_sparse(left: SparseRows, by_feature: SparseRows, out: Floats) -> None:
    for row in range(len(out)):
        for entry in range(left.starts[row], left.starts[row + 1]):
            x, feature = left.values[entry], left.columns[entry]
            for other in range(by_feature.starts[feature], by_feature.starts[feature + 1]):
                out[row, by_feature.columns[other]] *= _factor(x, by_feature.values[other])
