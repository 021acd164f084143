"""The linear kernel."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import final

from svmlab.core.arrays import Floats, Rows
from svmlab.core.curves import UNCHANGED, Curve
from svmlab.core.kernel import DotKernel
from svmlab.core.points import Points
from svmlab.core.vectors import Vectors
from svmlab.registry import register


@register("linear")
@final
@dataclass(frozen=True)
class Linear(DotKernel):
    """K(x, z) = x.z."""

    positive_semidefinite = True
    is_dot_product = True

    def from_base(self, base: Floats) -> Floats:
        return base

    def curve(self) -> Curve:
        return UNCHANGED

    def family(self) -> Hashable:
        return self

    def points(self, X: Rows, balanced: bool) -> Points:
        # Far from the origin, as timestamps are, dot products would spend every digit on it.
        # Only columns that are more than half filled can be, and w needs no others to be dense.
        return Vectors.of(X, distances=False, centred=balanced, dense_share=0.5)
