"""The one optimisation problem that every formulation poses."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svmlab.core.arrays import EPSILON, Floats, Indices

# A pass over a row goes straight through gaps as short as this.
SPAN_GAP = 32


@dataclass(frozen=True, eq=False)
class DualProblem:
    """Minimise b'Kb/2 - targets'b over lower <= b <= upper, with one or two sums of b held fixed.

    b is the signed variable y * alpha, so one bound of each variable is zero. Variable i belongs
    to row `rows[i]` of the Gram matrix. The variables before `split` add up to sums[0]. Any
    others add up to sums[1].

    A solver's tolerance is a share of `unit`. None suits problems with no targets, whose unit
    comes from the kernel (one sum) or from the margin (two).

    A `ridge` adds to each variable's K[i, i]. It is moved into the matrix before a solver sees it.
    """

    rows: Indices
    targets: Floats
    lower: Floats
    upper: Floats
    split: int
    sums: tuple[float, ...] = (0.0,)
    unit: float | None = 1.0
    ridge: Floats | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def groups(self) -> list[slice]:
        """The variables of each sum."""
        return [slice(0, self.split), slice(self.split, len(self))][: len(self.sums)]

    @property
    def sides(self) -> Floats:
        """The sign that each variable may take."""
        return np.where(self.upper > 0, 1.0, -1.0)

    @cached_property
    def spans(self) -> Indices:
        """The starts and stops of a few runs of the matrix's columns that cover `rows`."""
        ordered = np.sort(self.rows)
        breaks = np.flatnonzero(np.diff(ordered) > SPAN_GAP)
        return np.column_stack(
            [ordered[np.append(0, breaks + 1)], ordered[np.append(breaks, -1)] + 1]
        )

    def sum_matrix(self) -> Floats:
        """A line for each sum, with a 1 for each of its variables."""
        lines = np.zeros((len(self.sums), len(self)))
        for line, group in zip(lines, self.groups, strict=True):
            line[group] = 1
        return lines

    def scaled(self, C: float) -> "DualProblem":
        """This problem, posed at C = 1, at another C. Infinity is the hard margin."""
        lower, upper = np.zeros((2, len(self)))
        np.multiply(self.lower, C, out=lower, where=self.lower != 0)
        np.multiply(self.upper, C, out=upper, where=self.upper != 0)
        sums = tuple(total * C if total else 0.0 for total in self.sums)
        ridge = None if self.ridge is None else self.ridge / C
        return replace(self, lower=lower, upper=upper, sums=sums, ridge=ridge)

    def feasible(self, near: Floats | None = None) -> Floats:
        """A point that meets every constraint, made from `near` by moving few of its bounds."""
        beta = np.zeros(len(self)) if near is None else np.clip(near, self.lower, self.upper)
        for group, total in zip(self.groups, self.sums, strict=True):
            part, lower, upper = beta[group], self.lower[group], self.upper[group]
            missing = total - part.sum()
            if missing == 0:
                continue
            # Free variables give way first, then those at a bound, each as far as it can.
            free = (lower < part) & (part < upper)
            order = np.concatenate([np.flatnonzero(free), np.flatnonzero(~free)])
            bounds = (upper if missing > 0 else lower)[order]
            room = np.abs(bounds - part[order])
            filled = int(np.searchsorted(np.cumsum(room), abs(missing), side="right"))
            part[order[:filled]] = bounds[:filled]
            if filled < len(part):
                last = order[filled]
                value = np.clip(part[last] + (total - part.sum()), lower[last], upper[last])
                # What the rounding of a sum leaves just short of a bound is at the bound.
                nearest = lower[last] if value - lower[last] < upper[last] - value else upper[last]
                rounding = 4 * EPSILON * np.abs(part).sum()
                part[last] = nearest if abs(nearest - value) <= rounding else value
        return beta
