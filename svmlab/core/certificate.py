"""The proof of a fit, worked out in float64 from the kernel and the data, outside the solver."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmlab.core.arrays import Flags, Floats, Indices
from svmlab.core.solution import StopReason, worst


class RowKind(StrEnum):
    """Where a training row lies. In regression, the margin is the edge of the tube."""

    UNUSED = auto()
    BEYOND_MARGIN = auto()
    ON_MARGIN = auto()
    INSIDE_MARGIN = auto()
    MISCLASSIFIED = auto()


@dataclass(frozen=True, eq=False)
class Proof:
    """The certificate of one problem. Each array has an entry for each of its training rows.

    With two `classes`, a positive coefficient or bias speaks for the second; one class stands
    against the rest. The objectives and the violation are None where the solver does not optimise.
    An objective below `resolution` is zero as far as the tolerance can tell.
    """

    classes: tuple[Any, ...] | None
    stop_reason: StopReason
    primal_objective: float | None
    dual_objective: float | None
    kkt_violation: float | None
    resolution: float = field(repr=False)
    bias: float
    margin: float
    functional_margin: float | None
    rows: Indices = field(repr=False)
    coefficients: Floats = field(repr=False)
    slacks: Floats = field(repr=False)
    free: Flags = field(repr=False)
    bounded: Flags = field(repr=False)
    kind_ranks: Indices = field(repr=False)
    mistakes: Indices | None = field(repr=False)

    @property
    def geometric_margin(self) -> float | None:
        if self.functional_margin is None:
            return None
        return self.functional_margin * self.margin if math.isfinite(self.margin) else 0.0

    @property
    def kinds(self) -> NDArray[np.str_]:
        return _KINDS[self.kind_ranks]

    @property
    def relative_gap(self) -> float | None:
        """No model has a primal objective below the dual one, so this bounds what is left."""
        if self.primal_objective is None or self.dual_objective is None:
            return None
        size = max(abs(self.primal_objective), abs(self.dual_objective), self.resolution)
        return max(self.primal_objective - self.dual_objective, 0.0) / size if size else 0.0


_KINDS = np.array([kind.value for kind in RowKind])


def kind_ranks(wrong: Flags, on_margin: Flags, inside: Flags) -> NDArray[np.int8]:
    """Each row's place in RowKind, by the first of these that holds."""
    kinds = RowKind.MISCLASSIFIED, RowKind.ON_MARGIN, RowKind.INSIDE_MARGIN, RowKind.BEYOND_MARGIN
    *ranks, otherwise = map(list(RowKind).index, kinds)
    return np.select([wrong, on_margin, inside], ranks, otherwise).astype(np.int8)


@dataclass(frozen=True, eq=False, repr=False)
class Certificate:
    """The proofs of a model's problems. Objectives add up; other figures are the worst part's.

    A classifier's rows lie within `radius` of one point in feature space. `path` is the solver's
    progress, a column for each figure, if it was asked to record that. Unless the kernel's matrix
    is `convex` there is no feature space, and neither the gap nor any count bounds anything.
    """

    parts: tuple[Proof, ...]
    n_rows: int
    convex: bool
    radius: float | None = None
    path: dict[str, Floats] | None = None

    @property
    def stop_reason(self) -> StopReason:
        return worst(part.stop_reason for part in self.parts)

    @property
    def primal_objective(self) -> float | None:
        return self._over_parts(math.fsum, "primal_objective")

    @property
    def dual_objective(self) -> float | None:
        return self._over_parts(math.fsum, "dual_objective")

    @property
    def relative_gap(self) -> float | None:
        return self._over_parts(max, "relative_gap")

    @property
    def kkt_violation(self) -> float | None:
        return self._over_parts(max, "kkt_violation")

    @property
    def bias(self) -> float | None:
        return self.parts[0].bias if len(self.parts) == 1 else None

    @property
    def margin(self) -> float:
        """1 / |w|."""
        return min(part.margin for part in self.parts)

    @property
    def margin_width(self) -> float:
        return 2 * self.margin

    @property
    def geometric_margin(self) -> float | None:
        """The least y f(x) / |w| over the training rows."""
        # With an indefinite kernel, |w|^2 can be negative.
        has_length = self.convex or all(math.isfinite(part.margin) for part in self.parts)
        return self._over_parts(min, "geometric_margin") if has_length else None

    @property
    def functional_margin(self) -> float | None:
        """The least y f(x) over the training rows."""
        return self._over_parts(min, "functional_margin")

    @property
    def loo_bound(self) -> float | None:
        """Support vectors over rows. Leaving out any other row leaves the classifier as it is."""
        if self.functional_margin is None or not self.convex:
            return None
        return self.n_support / _count_distinct([part.rows for part in self.parts])

    @property
    def radius_margin_bound(self) -> float | None:
        """radius^2 / margin^2, which bounds the capacity in any dimension.

        Where the solver does not optimise, 1 / |w| means nothing, and the geometric margin serves.
        """
        margin = self.geometric_margin if self.dual_objective is None else self.margin
        return (
            None if self.radius is None or not margin or margin < 0 else (self.radius / margin) ** 2
        )

    @property
    def n_support(self) -> int:
        return _count_distinct([part.rows[part.free | part.bounded] for part in self.parts])

    @property
    def n_support_bounded(self) -> int:
        """Rows whose multiplier is at its limit in any pair of classes."""
        return _count_distinct([part.rows[part.bounded] for part in self.parts])

    @property
    def n_support_free(self) -> int:
        return self.n_support - self.n_support_bounded

    @property
    def kinds(self) -> NDArray[np.str_]:
        """Each training row's RowKind: its worst over class pairs, or `unused` at zero weight."""
        return _KINDS[self._kind_ranks()]

    @property
    def mistakes(self) -> Indices | None:
        """How often the solver got each training row wrong, if it counts that."""
        counts = np.zeros(self.n_rows, int)
        for part in self.parts:
            if part.mistakes is None:
                return None
            counts[part.rows] += part.mistakes
        return counts

    def kind_counts(self) -> dict[str, int]:
        """How many rows have each kind of slack: `n_on_margin`, `n_misclassified` and so on."""
        counts = np.bincount(self._kind_ranks(), minlength=len(_KINDS)).tolist()
        kinds = _KINDS[1 : -1 if self.functional_margin is None else None]
        return {f"n_{kind}": counts[rank] for rank, kind in enumerate(kinds, 1)}

    def metrics(self) -> dict[str, float]:
        """The figures that apply to this model, under the names that a run logs."""
        values = {name: getattr(self, name) for name in _METRICS} | self.kind_counts()
        if not self.convex:
            del values["relative_gap"]
        return {name: value for name, value in values.items() if value is not None}

    def __repr__(self) -> str:
        figures = ", ".join(f"{name}={value:.6g}" for name, value in self.metrics().items())
        return f"Certificate({self.stop_reason}, {figures})"

    def _kind_ranks(self) -> Indices:
        ranks = np.zeros(self.n_rows, int)
        for part in self.parts:
            ranks[part.rows] = np.maximum(ranks[part.rows], part.kind_ranks)
        return ranks

    def _over_parts(self, combine: Any, name: str) -> float | None:
        values = [getattr(part, name) for part in self.parts]
        return None if None in values else float(combine(values))


_METRICS = (
    *("n_support", "n_support_free", "n_support_bounded", "margin", "margin_width"),
    *("geometric_margin", "bias", "dual_objective", "relative_gap", "kkt_violation"),
    *("functional_margin", "loo_bound", "radius", "radius_margin_bound"),
)


def _count_distinct(rows: Sequence[Indices]) -> int:
    return len(np.unique(np.concatenate(rows)))
