"""The one optimisation problem that every formulation poses."""

from dataclasses import dataclass, replace

import numpy as np

from svmlab.core.arrays import EPSILON, Floats, Indices
from svmlab.core.compiled import compiled, inner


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

    def sum_matrix(self) -> Floats:
        """A line for each sum, with a 1 for each of its variables."""
        lines = np.zeros((len(self.sums), len(self)))
        for line, group in zip(lines, self.groups, strict=True):
            line[group] = 1
        return lines

    def scaled(self, C: float) -> "DualProblem":
        """This problem, posed at C = 1, at another C. Infinity is the hard margin."""
        lower, upper = times(self.lower, C), times(self.upper, C)
        sums = tuple(total * C if total else 0.0 for total in self.sums)
        ridge = None if self.ridge is None else self.ridge / C
        return replace(self, lower=lower, upper=upper, sums=sums, ridge=ridge)

    def feasible(self, near: Floats | None = None) -> Floats:
        """A point that meets every constraint, made from `near` by moving few of its bounds."""
        beta = np.zeros(len(self)) if near is None else np.array(near, float)
        edges = np.array([0, *(group.stop for group in self.groups)])
        lower, upper = np.array([self.lower, self.upper], float)
        make_feasible(beta, lower, upper, edges, np.array(self.sums, float))
        return beta


def times(values: Floats, C: float) -> Floats:
    """Zeros stay zero, even where C is infinite."""
    return np.multiply(values, C, out=np.zeros(len(values)), where=values != 0)


@compiled
def make_feasible(beta: Floats, lower: Floats, upper: Floats, edges: Indices, sums: Floats) -> None:
    """Bring beta within its bounds, and each run between two edges to its sum."""
    for t in range(len(beta)):
        beta[t] = min(upper[t], max(lower[t], beta[t]))
    for index in range(len(sums)):
        own = slice(edges[index], edges[index + 1])
        _meet_sum(beta[own], lower[own], upper[own], sums[index])


@inner
def _meet_sum(beta: Floats, lower: Floats, upper: Floats, total: float) -> None:
    """Free variables give way first, then those at a bound, each as far as it can."""
    missing, _ = _shortfall(beta, total)
    bounds, left = upper if missing > 0 else lower, abs(missing)
    for turn in range(2 if missing else 0):
        for t in range(len(beta)):
            if turn == 0 and not lower[t] < beta[t] < upper[t]:
                continue
            left -= abs(bounds[t] - beta[t])
            if left >= 0:
                beta[t] = bounds[t]
                continue
            missing, rounding = _shortfall(beta, total)
            value = min(upper[t], max(lower[t], beta[t] + missing))
            # What the rounding of a sum leaves just short of a bound is at the bound.
            nearest = lower[t] if value - lower[t] < upper[t] - value else upper[t]
            beta[t] = nearest if abs(nearest - value) <= rounding else value
            return


@inner
def _shortfall(beta: Floats, total: float) -> tuple[float, float]:
    """total - sum(beta), by Kahan's summation, and a bound on its error."""
    found = lost = size = 0.0
    for t in range(len(beta)):
        term = beta[t] - lost
        lost, found, size = (found + term - found) - term, found + term, size + abs(beta[t])
    return total - found, 4 * EPSILON * size
