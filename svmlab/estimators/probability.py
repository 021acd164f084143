"""Class probabilities: Platt's sigmoid for each pair of classes, and their coupling."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.compiled import compiled, inner, vectorised
from svmlab.core.curves import Curve
from svmlab.core.expansion import class_pairs

# Coupling needs no pair to be quite certain.
LEAST_PROBABILITY = 1e-7
# Held-out values of tiny classes can point the wrong way. The model's own order stands then.
LEAST_SLOPE = 1e-3
# Rows are coupled this many at a time, one to a vector lane.
LANES = 32


@dataclass(frozen=True, eq=False)
class Calibration:
    """A pair's second class has probability expit(slope * value + shift) against its first."""

    slopes: Floats
    shifts: Floats
    present: Indices
    n_classes: int

    @classmethod
    def fit(cls, values: Floats, edges: Indices, weights: Floats) -> Self:
        """`edges` bound each class's rows. values[other, row] is the held-out decision value of
        the pair that the row's class makes with `other`."""
        n_classes = len(edges) - 1
        slopes, shifts = np.zeros((2, n_classes * (n_classes - 1) // 2))
        _fit_sigmoids(values, edges, weights, np.empty((3, len(weights))), slopes, shifts)
        return cls(slopes, shifts, np.flatnonzero(np.diff(edges)), n_classes)

    def probabilities(self, values: Floats) -> Floats:
        """The p that best fits every pair's odds (Wu, Lin and Weng's second method), exactly."""
        n_present, logits = len(self.present), values * self.slopes[:, None] + self.shifts[:, None]
        if n_present < self.n_classes:
            logits = logits[np.isin(class_pairs(self.n_classes), self.present).all(axis=0)]
        limit = math.log(1 / LEAST_PROBABILITY - 1)
        odds = np.ascontiguousarray(logits.clip(-limit, limit, out=logits))
        Curve.exp(1.0).write(odds, odds)
        found = np.empty((n_present, values.shape[1]))
        _couple(odds, np.empty((n_present, n_present + 2, LANES)), found)
        probabilities = np.zeros((values.shape[1], self.n_classes))
        probabilities[:, self.present] = (found / found.sum(axis=0)).T
        return probabilities


@vectorised
def _couple(odds: Floats, system: Floats, out: Floats) -> None:
    """Minimise the sum of (wins[j, i] p[i] - wins[i, j] p[j])^2 for a fixed sum(p).

    Adding 1 to every entry of its matrix leaves the minimum where it is, and makes the matrix
    positive definite, so elimination needs no pivoting. `system` holds its upper triangle, then
    the right side, then each line's multiplier.
    """
    k = len(out)
    for start in range(0, out.shape[1], LANES):
        width, pair = min(LANES, out.shape[1] - start), 0
        for i in range(k):
            for t in range(width):
                system[i, i, t] = system[i, k, t] = 1.0
        for i in range(k):
            for j in range(i + 1, k):
                own = odds[pair, start:]
                for t in range(width):
                    first = 1 / (1 + own[t])
                    second = own[t] * first
                    system[i, j, t] = 1 - first * second
                    system[i, i, t] += second * second
                    system[j, j, t] += first * first
                pair += 1
        for i in range(k):
            for j in range(i + 1, k):
                factor = system[j, k + 1]
                for t in range(width):
                    factor[t] = system[i, j, t] / system[i, i, t]
                for column in range(j, k + 1):
                    source, target = system[i, column], system[j, column]
                    for t in range(width):
                        target[t] -= factor[t] * source[t]
        for i in range(k - 1, -1, -1):
            p = system[i, k]
            for j in range(i + 1, k):
                for t in range(width):
                    p[t] -= system[i, j, t] * system[j, k, t]
            for t in range(width):
                p[t] /= system[i, i, t]
                out[i, start + t] = max(p[t], 1e-300)


@compiled
def _fit_sigmoids(
    values: Floats, edges: Indices, weights: Floats, room: Floats, slopes: Floats, shifts: Floats
) -> None:
    pair = 0
    for first in range(len(edges) - 1):
        for second in range(first + 1, len(edges) - 1):
            size, split = 0, edges[first + 1] - edges[first]
            for own, other in ((first, second), (second, first)):
                for row in range(edges[own], edges[own + 1]):
                    room[0, size], room[1, size] = values[other, row], weights[row]
                    size += 1
            if 0 < split < size:
                fitted = _fit_sigmoid(room[0, :size], room[1, :size], room[2, :size], split)
                slopes[pair], shifts[pair] = fitted
            pair += 1


@inner
def _fit_sigmoid(values: Floats, weights: Floats, aims: Floats, split: int) -> tuple[float, float]:
    """Logistic regression on one value, with Platt's softened labels. The positives come last."""
    negatives = positives = centre = spread = 0.0
    for t in range(len(values)):
        negatives += weights[t] * (t < split)
        positives += weights[t] * (t >= split)
        centre += weights[t] * values[t]
    centre /= negatives + positives
    for t in range(len(values)):
        aims[t] = 1 / (negatives + 2) if t < split else (positives + 1) / (positives + 2)
        spread += weights[t] * (values[t] - centre) ** 2
    spread = math.sqrt(spread / (negatives + positives))
    spread = spread if spread > 1e-9 * abs(centre) else 1.0
    for t in range(len(values)):
        values[t] = (values[t] - centre) / spread
    prior = math.log((positives + 1) / (negatives + 1))
    slope, shift = _descend(values, weights, aims, prior, 1e-12 * (negatives + positives))
    if slope < LEAST_SLOPE * spread:
        return LEAST_SLOPE, prior
    return slope / spread, shift - slope * centre / spread


@inner
def _descend(
    values: Floats, weights: Floats, aims: Floats, shift: float, ridge: float
) -> tuple[float, float]:
    """Newton's method. A step that ends well uphill is halved, which needs no logarithms."""
    slope = by_slope = by_shift = gain = 0.0
    for _ in range(200):
        pull = push = mixed = 0.0
        bend = level = ridge
        for t in range(len(values)):
            p = 1 / (1 + math.exp(-slope * values[t] - shift))
            miss, curvature = weights[t] * (aims[t] - p), weights[t] * p * (1 - p)
            pull, push = pull + miss * values[t], push + miss
            bend += curvature * values[t] ** 2
            mixed, level = mixed + curvature * values[t], level + curvature
        if pull * by_slope + push * by_shift < -0.1 * gain:
            by_slope, by_shift, gain = by_slope / 2, by_shift / 2, gain / 2
            slope, shift = slope - by_slope, shift - by_shift
            continue
        by_slope = (pull - mixed * push / level) / max(bend - mixed**2 / level, ridge)
        by_shift = (push - mixed * by_slope) / level
        slope, shift, gain = slope + by_slope, shift + by_shift, pull * by_slope + push * by_shift
        # The error after a step is about the square of the step.
        if max(abs(by_slope), abs(by_shift)) < 1e-6:
            break
    return slope, shift
