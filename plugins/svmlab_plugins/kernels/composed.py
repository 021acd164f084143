"""Sums and products of kernels."""

import dataclasses
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self, final

import numpy as np

from svmlab.core.arrays import Floats, Indices, Rows
from svmlab.core.axis import Axis
from svmlab.core.errors import UserError, unknown
from svmlab.core.input_kinds import Input
from svmlab.core.kernel import Kernel, PreparedKernel
from svmlab.core.points import Points
from svmlab.core.settings import check_number
from svmlab.registry import from_description, register
from svmlab_plugins.kernels.checks import check_flag, require_resolved
from svmlab_plugins.kernels.normalised import finished

# Each further axis multiplies the grid, so with several, each starts from its middle values.
MOST_FIRST_POINTS, FEWEST_FIRST_VALUES = 30, 2


@dataclass(frozen=True)
class Composed(PreparedKernel):
    """A part is a Kernel, a name, or {name: NAME, SETTING: VALUE}. `sigma_2` is part 2's sigma."""

    parts: tuple[Any, ...]
    normalise: bool = False

    # Each instance has its own: the settings of parts that were given a value, as `sigma_2`.
    _pinned: ClassVar[frozenset[str]]

    def __post_init__(self) -> None:
        if not isinstance(self.parts, tuple | list) or not self.parts:
            raise UserError(
                f"kernel.parts must list kernels, as in [linear,rbf], not {self.parts!r}."
            )
        check_flag("kernel.normalise", self.normalise)
        parts = tuple(
            each if isinstance(each, Kernel) else from_description(Kernel, each)  # type: ignore[type-abstract]
            for each in self.parts
        )
        if len(kinds := {part.input for part in parts}) > 1:
            raise UserError(
                f"The parts of kernel={self.name} must compare the same thing, and these compare "
                f"{' and '.join(sorted(kinds))}."
            )
        if self.normalise and Input.SIMILARITIES in kinds:
            raise UserError("A precomputed kernel cannot be normalised: new rows lack K(x, x).")
        vars(self)["_pinned"] = frozenset(
            f"{name}_{number}" for number, each in enumerate(self.parts, 1) for name in _given(each)
        )
        object.__setattr__(self, "parts", parts)

    @abstractmethod
    def join(self, total: Floats | None, number: int, values: Floats) -> Floats:
        """Take one more part's values into the total. Both may be overwritten."""

    @property
    def input(self) -> Input:
        return self.parts[0].input

    @property
    def positive_semidefinite(self) -> bool | None:
        claims = {part.positive_semidefinite for part in self.parts}
        return False if False in claims else None if None in claims else True

    def axes(self, X: Rows) -> tuple[Axis, ...]:
        axes = [
            dataclasses.replace(axis, name=f"{axis.name}_{number}", aliases=())
            for number, part in enumerate(self.parts, 1)
            for axis in part.axes(X)
            if self._pinned.isdisjoint(f"{name}_{number}" for name in (axis.name, *axis.aliases))
        ]
        most = max(FEWEST_FIRST_VALUES, int(MOST_FIRST_POINTS ** (1 / max(len(axes), 1))))
        return tuple(_middle(axis, most) for axis in axes)

    @property
    def awaits_rows(self) -> bool:
        return any(part.awaits_rows for part in self.parts)

    def check_rows(self, X: Rows) -> None:
        for part in self.parts:
            part.check_rows(X)

    def resolved(self, X: Rows, weights: Floats) -> Self:
        return self.replace(parts=tuple(part.resolved(X, weights) for part in self.parts))

    def settings(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in self._fields()}
        own["parts"] = [part.name for part in self.parts]
        return own | {
            f"{name}_{number}": value
            for number, part in enumerate(self.parts, 1)
            for name, value in part.settings().items()
        }

    def replace(self, **changes: Any) -> Self:
        own = {name: changes.pop(name) for name in self._fields() if name in changes}
        whole = dataclasses.replace(self, **own)
        parts = list(whole.parts)
        for key, value in changes.items():
            name, _, number = key.rpartition("_")
            if not (number.isdecimal() and 1 <= int(number) <= len(parts)):
                raise unknown(f"setting of the {self.name} kernel", key, whole.settings())
            parts[int(number) - 1] = parts[int(number) - 1].replace(**{name: value})
        changed = dataclasses.replace(whole, parts=tuple(parts))
        vars(changed)["_pinned"] = (whole if "parts" in own else self)._pinned.union(changes)
        return changed

    def points(self, X: Rows, balanced: bool) -> Points:
        require_resolved(self)
        # A part may drop no term: a product, or normalising, would not cancel it.
        own = tuple(part.points(X, balanced=False) for part in self.parts)
        return finished(Joined(self, own), self.normalise)

    def _fields(self) -> list[str]:
        return [field.name for field in dataclasses.fields(self)]


@register("sum")
@final
@dataclass(frozen=True)
class Sum(Composed):
    """The sum of the `parts`, each times its weight: kernel.parts=[linear,{name:rbf,sigma:2}]."""

    parts: tuple[Any, ...] = ("linear", "rbf")
    weights: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights is not None:
            if np.shape(self.weights) != (len(self.parts),):
                raise UserError(
                    f"kernel.weights needs a number for each of the {len(self.parts)} parts, "
                    f"not {self.weights!r}."
                )
            for weight in self.weights:
                check_number("Each of kernel.weights", weight, least=0)
            object.__setattr__(self, "weights", tuple(map(float, self.weights)))

    def join(self, total: Floats | None, number: int, values: Floats) -> Floats:
        if self.weights is not None:
            values *= self.weights[number]
        return values if total is None else np.add(total, values, out=total)


@register("product")
@final
@dataclass(frozen=True)
class Product(Composed):
    """The product of the `parts`, entry by entry: kernel.parts=[{name:polynomial,degree:2},rbf]."""

    parts: tuple[Any, ...] = ("laplacian", "rbf")

    def join(self, total: Floats | None, number: int, values: Floats) -> Floats:
        return values if total is None else np.multiply(total, values, out=total)


@final
@dataclass(frozen=True, eq=False)
class Joined(Points):
    """The same rows as each part prepares them. The base is K itself."""

    kernel: Composed
    own: tuple[Points, ...]

    def __len__(self) -> int:
        return len(self.own[0])

    def take(self, rows: Indices | slice) -> Self:
        return type(self)(self.kernel, tuple(points.take(rows) for points in self.own))

    def place(self, X: Rows) -> Self:
        return type(self)(self.kernel, tuple(points.place(X) for points in self.own))

    def base(self, others: Self, columns: slice) -> Floats:
        return self._joined(a.base(b, columns) for a, b in zip(self.own, others.own, strict=True))

    def diagonal(self) -> Floats:
        return self._joined(points.diagonal()[None] for points in self.own)[0]

    @property
    def width(self) -> int:
        return sum(points.width for points in self.own)

    @property
    def tile_width(self) -> int:
        return max(points.tile_width for points in self.own)

    def _joined(self, bases: Any) -> Floats:
        total: Any = None
        for number, (part, values) in enumerate(zip(self.kernel.parts, bases, strict=True)):
            part.write(values, values)
            with np.errstate(over="ignore", invalid="ignore"):
                total = self.kernel.join(total, number, values)
        return total


def _middle(axis: Axis, most: int) -> Axis:
    first = max(len(axis.values) - most, 0) // 2
    return dataclasses.replace(axis, values=axis.values[first : first + most])


def _given(part: Any) -> frozenset[str]:
    """The settings that were given a value. Of a Kernel, those that are not at their default."""
    if isinstance(part, Mapping):
        return frozenset(name for name, value in part.items() if value is not None)
    fields = dataclasses.fields(part) if dataclasses.is_dataclass(part) else ()
    return frozenset(field.name for field in fields if getattr(part, field.name) != field.default)
