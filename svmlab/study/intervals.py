"""95% intervals. Rows of one group err together, so the groups are the independent draws."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, stdtrit

from svmlab.core.arrays import Flags, Floats, Indices

UPPER_QUANTILE = 0.975
JACKKNIFE_BLOCKS = 20


@dataclass(frozen=True)
class Interval:
    """The ends are NaN where there are too few groups to tell."""

    value: float
    low: float = math.nan
    high: float = math.nan

    @property
    def is_known(self) -> bool:
        return math.isfinite(self.low) and math.isfinite(self.high)

    def __neg__(self) -> "Interval":
        return Interval(-self.value, -self.high, -self.low)


@dataclass(frozen=True, eq=False)
class Tally:
    """A value for each row, whose weighted mean is the figure of interest."""

    values: Floats
    weights: Floats
    groups: Indices

    def mean(self, added_variance: float = 0.0) -> Interval:
        """Student's interval, with the variance taken between groups."""
        mean, variance, shares = self._moments()
        if (n_groups := len(shares)) < 2:
            return Interval(mean)
        variance = variance * n_groups / (n_groups - 1) + added_variance / n_groups**2
        return _around(mean, variance, n_groups)

    def share(self) -> Interval:
        """For values of 0 or 1: Wilson's interval, on as many independent rows as vary as much."""
        share, variance, shares = self._moments()
        n_rows = self.weights.sum() ** 2 / (self.weights @ self.weights)
        if len(shares) < 2:
            return Interval(share)
        if len(shares) == np.count_nonzero(self.weights):
            z = float(ndtri(UPPER_QUANTILE))
        else:
            z = float(stdtrit(len(shares) - 1, UPPER_QUANTILE))
        n = min(n_rows, share * (1 - share) / variance) if variance else 1 / (shares @ shares)
        n = n or n_rows
        centre = (share + z * z / (2 * n)) / (1 + z * z / n)
        half = z * math.sqrt(share * (1 - share) / n + (z / (2 * n)) ** 2) / (1 + z * z / n)
        # At 0 or 1 an end is the share itself, and rounding must not leave it outside.
        return Interval(share, centre - half if share else 0.0, centre + half if share < 1 else 1.0)

    def root(self) -> Interval:
        """For squared errors: the root of their mean. They are skewed, so its ends are ratios."""
        unit = float(self.values.max()) or 1.0
        mean = replace(self, values=self.values / unit).mean()
        ratio = math.exp((mean.high - mean.value) / mean.value / 2) if mean.value else 1.0
        root = math.sqrt(mean.value * unit)
        return Interval(root, root / ratio, root * ratio)

    def lead_over(self, other: "Tally") -> Interval:
        """The difference of the means, row by row, which cancels what is hard for both."""
        differences = self.values - other.values
        unit = float(np.abs(differences).max()) or 1.0
        # A few rows that all agree are no proof, so count in one more of the largest size.
        lead = replace(self, values=differences / unit).mean(float(differences.any()))
        return Interval(lead.value * unit, lead.low * unit, lead.high * unit)

    def _moments(self) -> tuple[float, float, Floats]:
        """The mean, its variance, and each group's share of the weight."""
        total, groups = self.weights.sum(), np.unique(self.groups, return_inverse=True)[1]
        mean = float(np.clip(self.weights @ self.values / total, *np.sort(self.values)[[0, -1]]))
        pulls = np.bincount(groups, self.weights * (self.values - mean)) / total
        shares = np.bincount(groups, self.weights) / total
        return mean, float(pulls @ pulls), shares[shares > 0]


def jackknife(statistic: Callable[[Flags], float], groups: Indices, seed: int) -> Interval:
    """For any figure of the rows in a mask: how it moves as each block of groups is left out."""
    value = statistic(np.ones(len(groups), bool))
    distinct, codes = np.unique(groups, return_inverse=True)
    if (n_blocks := min(JACKKNIFE_BLOCKS, len(distinct))) < 2:
        return Interval(value)
    blocks = np.random.default_rng(seed).permutation(len(distinct))[codes] % n_blocks
    try:
        without = [statistic(blocks != block) for block in range(n_blocks)]
    except ValueError:
        return Interval(value)
    return _around(value, (n_blocks - 1) * float(np.var(without)), n_blocks)


def _around(value: float, variance: float, n_draws: int) -> Interval:
    half = float(stdtrit(n_draws - 1, UPPER_QUANTILE)) * math.sqrt(variance)
    return Interval(value, value - half, value + half)
