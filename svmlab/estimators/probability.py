"""Class probabilities: Platt's sigmoid for each pair, fitted on held-out folds, then coupled."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit

from svmlab.core.arrays import Floats, Indices, Rows
from svmlab.core.expansion import class_pairs

FOLDS = 5
# Coupling needs no pair to be quite certain.
LEAST_PROBABILITY = 1e-7
# Held-out values of tiny classes can point the wrong way. The model's own order stands then.
LEAST_SLOPE = 1e-3


def assign_folds(X: Rows, codes: Indices, weights: Floats, random: Any) -> Indices:
    """Deal each class's distinct rows out to the folds, in an order that their values decide.

    So copies of a row stay together, and neither row order nor weights for copies matter.
    """
    if X is None:
        keys = random.random_sample(len(codes))
    else:
        keys = sparse.csr_array(X) @ random.standard_normal(X.shape[1])
    folds = np.full(len(codes), -1)
    for code in np.unique(codes):
        members = np.flatnonzero((codes == code) & (weights > 0))
        distinct, ranks = np.unique(keys[members], return_inverse=True)
        # A lone row cannot be held out: its class would vanish from that fold's fit.
        folds[members] = ranks % FOLDS if len(distinct) > 1 else -1
    return folds


@dataclass(frozen=True, eq=False)
class Calibration:
    """A pair's second class has probability expit(slope * value + shift) against its first."""

    slopes: Floats
    shifts: Floats
    present: Indices
    n_classes: int

    @classmethod
    def fit(cls, values: Floats, codes: Indices, weights: Floats, n_classes: int) -> Self:
        """`values` are held-out decision values, a pair to a line."""
        slopes, shifts = np.zeros((2, len(values)))
        present = np.unique(codes[weights > 0])
        for pair, (first, second) in enumerate(zip(*class_pairs(n_classes), strict=True)):
            if first in present and second in present:
                own = ((codes == first) | (codes == second)) & (weights > 0)
                fitted = _fit_sigmoid(values[pair, own], codes[own] == second, weights[own])
                slopes[pair], shifts[pair] = fitted
        return cls(slopes, shifts, present, n_classes)

    def probabilities(self, values: Floats) -> Floats:
        """The p that best fits every pair's odds (Wu, Lin and Weng's second method), exactly."""
        first, second = class_pairs(self.n_classes)
        wins = np.zeros((values.shape[1], self.n_classes, self.n_classes))
        odds = expit(values.T * self.slopes + self.shifts)
        wins[:, second, first] = np.clip(odds, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
        wins[:, first, second] = 1 - wins[:, second, first]
        wins = wins[:, self.present][:, :, self.present]
        # Minimise the sum of (wins[j, i] p[i] - wins[i, j] p[j])^2 with sum(p) = 1. Adding 1 to
        # every entry leaves that minimum where it is, and makes the matrix invertible.
        system = 1 - wins * wins.transpose(0, 2, 1)
        diagonal = np.arange(len(self.present))
        system[:, diagonal, diagonal] += np.square(wins).sum(axis=1)
        found = np.linalg.solve(system, np.ones(len(self.present))).clip(min=1e-300)
        probabilities = np.zeros((values.shape[1], self.n_classes))
        probabilities[:, self.present] = found / found.sum(axis=1, keepdims=True)
        return probabilities


def _fit_sigmoid(values: Floats, positive: Any, weights: Floats) -> tuple[float, float]:
    """Logistic regression on one value, with Platt's softened labels."""
    n_positive, n_negative = weights[positive].sum(), weights[~positive].sum()
    aims = np.where(positive, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    centre = np.average(values, weights=weights)
    spread = np.sqrt(np.average((values - centre) ** 2, weights=weights))
    spread = spread if spread > 1e-9 * abs(centre) else 1.0
    design = np.array([(values - centre) / spread, np.ones(len(values))])

    def loss(line: Floats) -> float:
        logits = line @ design
        return -weights @ (aims * log_expit(logits) + (1 - aims) * log_expit(-logits))

    prior = np.log((n_positive + 1) / (n_negative + 1))
    line = np.array([0.0, prior])
    for _ in range(100):
        p = expit(line @ design)
        curvature = design * (weights * p * (1 - p)) @ design.T + 1e-12 * weights.sum() * np.eye(2)
        step = np.linalg.solve(curvature, design @ (weights * (aims - p)))
        while np.abs(step).max() > 1e-4 and loss(line + step) > loss(line):
            step /= 2
        line += step
        if np.abs(step).max() < 1e-10:
            break
    if line[0] < LEAST_SLOPE * spread:
        return LEAST_SLOPE, prior
    return line[0] / spread, line[1] - line[0] * centre / spread
