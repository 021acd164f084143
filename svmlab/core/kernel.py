"""The Kernel contract. A kernel is a small frozen value that computes blocks, and holds no data."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Any, ClassVar, Self

import numpy as np

from svmlab.core.arrays import Floats, Rows
from svmlab.core.axis import Axis
from svmlab.core.curves import Curve
from svmlab.core.errors import unknown
from svmlab.core.input_kinds import Input
from svmlab.core.plugin import Plugin
from svmlab.core.points import Listed, Points
from svmlab.core.rows import as_rows
from svmlab.core.settings import GAMMA_RULES
from svmlab.core.vectors import Vectors


class Kernel(Plugin, ABC):
    """Subclass this and write `block`; or `DistanceKernel` or `DotKernel`, and `from_base`."""

    kind: ClassVar[str] = "kernel"
    entry_point_group: ClassVar[str] = "svmlab.kernels"
    dropped_constant: ClassVar[float] = 0.0
    is_dot_product: ClassVar[bool] = False
    """Whether K is x.z itself, so that a weighted sum of its rows needs only w."""

    @abstractmethod
    def block(self, A: Rows, B: Rows) -> Floats:
        """K(a, b) for every row a of A and b of B."""

    @property
    def input(self) -> Input:
        """What the rows are, which selects a run's preprocessing."""
        return Input.VECTORS

    @property
    def positive_semidefinite(self) -> bool | None:
        """Whether every matrix of this kernel is. With None, each one is tested."""
        return None

    def axes(self, X: Rows) -> tuple[Axis, ...]:
        """The settings that an automatic search should tune on these rows."""
        return ()

    def check_rows(self, X: Rows) -> None:
        """Raise RowError for a string or tree that this kernel cannot take. A run asks early."""

    def resolved(self, X: Rows, weights: Floats) -> Self:
        """This kernel with numbers for any settings that depend on the training rows."""
        return self

    @property
    def awaits_rows(self) -> bool:
        """Whether `resolved` may still change a setting.

        If the kernel is also its own `family`, a sweep then prepares each fold's rows apart.
        """
        return any(isinstance(v, str) and v in GAMMA_RULES for v in self.settings().values())

    def settings(self) -> dict[str, Any]:
        """The settings to record."""
        return dict(vars(self))

    def replace(self, **changes: Any) -> Self:
        """A copy with other settings."""
        for name in changes.keys() - vars(self).keys():
            raise unknown(f"setting of the {self.name} kernel", name, vars(self))
        return dataclasses.replace(self, **changes)  # type: ignore[type-var]

    # The rest is how the engine computes blocks: rows -> points -> base matrix -> values.
    # `balanced` says that the coefficients sum to zero, so that terms of K which depend on one
    # argument alone change nothing, and may be dropped to save digits.

    def family(self) -> Hashable:
        """Kernels of one family share their points and their base matrix."""
        return self

    def points(self, X: Rows, balanced: bool) -> Points:
        return Listed(X.copy(), self.block)

    def conditioned(self, points: Points) -> "Kernel":
        """A kernel with less rounding error that is this one less its `dropped_constant`.

        Where the coefficients' sum is fixed, that changes only the bias.
        """
        return self

    def saturated(self, least_base: float) -> bool:
        """Whether K is 1 where the base is zero, and exactly 0 from `least_base` upward."""
        return False

    def curve(self) -> Curve | None:
        """The function of the base, compiled. The engine then uses it in place of `from_base`."""
        return None

    def write(self, base: Floats, out: Floats) -> None:
        """Put the values for this block of the base matrix in `out`, leaving `base` as it is."""
        if curve := self.curve():
            curve.write(base, out)
        elif out is not base:
            out[...] = base


class PreparedKernel(Kernel):
    """Prepares its rows once, as its own kind of Points. By default their base matrix is K."""

    @abstractmethod
    def points(self, X: Rows, balanced: bool) -> Points: ...

    def block(self, A: Rows, B: Rows) -> Floats:
        same, B = A is B, as_rows(self.input, B)
        kernel = self.resolved(B, np.ones(B.shape[0]))
        right = kernel.points(B, balanced=False)
        left = right if same else right.place(as_rows(self.input, A))
        values = left.base(right, slice(None))
        kernel.write(values, values)
        return values


class VectorKernel(PreparedKernel):
    """A cheap function of a base matrix, which a sweep computes once for all its settings."""

    @abstractmethod
    def from_base(self, base: Floats) -> Floats:
        """The kernel's values, entry by entry, leaving `base` as it is."""

    def write(self, base: Floats, out: Floats) -> None:
        if self.curve():
            super().write(base, out)
            return
        with np.errstate(over="ignore", invalid="ignore"):
            out[...] = self.from_base(base)


class DistanceKernel(VectorKernel):
    """A function of the squared distance |x - z|^2."""

    def family(self) -> Hashable:
        return DistanceKernel

    def points(self, X: Rows, balanced: bool) -> Points:
        return Vectors.of(X, distances=True, centred=True)


class DotKernel(VectorKernel):
    """A function of the dot product x.z."""

    def family(self) -> Hashable:
        return DotKernel

    def points(self, X: Rows, balanced: bool) -> Points:
        return Vectors.of(X, distances=False, centred=False)
