"""Preprocessed training rows, and the folds and subsamples that a search scores points on."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Task
from svmlab.study import splits
from svmlab.study.model import Targets
from svmlab.study.random_novelties import with_random_novelties
from svmlab.study.target import Target

# A later stage of a search only compares a few neighbours, and this many rows tell them apart.
ENOUGH_SCORED_ROWS = 4000


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows as the estimator takes them. No split parts a group."""

    X: Any
    y: Targets
    groups: Indices
    weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def fit_params(self) -> dict[str, Floats]:
        return {} if self.weights is None else {"sample_weight": self.weights}

    def take(self, rows: Indices) -> Self:
        if len(rows) == len(self):
            return self
        weights = None if self.weights is None else self.weights[rows]
        return type(self)(self.X[rows], self.y[rows], self.groups[rows], weights)

    def drawn(self, n_rows: int, target: Target, seed: int) -> Self:
        """About this many rows, with classes in proportion, and queries whole if they can be."""
        if n_rows >= len(self):
            return self
        strata, share = target.strata(self.y), n_rows / len(self)
        held = target.task is Task.RANKING and splits.holdout(strata, self.groups, share, seed)
        held = held or splits.holdout(strata, np.arange(len(self)), share, seed)
        return self.take(held[0][1]) if held else self

    def against_random_rows(self, kind: Input, seed: int) -> Self:
        """These rows as normal ones, and as many artificial novelties."""
        if kind is not Input.VECTORS:
            raise UserError(
                f"With no novel rows to tune on, model=one_class needs vectors, not {kind}. "
                "Name a target with two classes, or use tuning=none."
            )
        X, y = with_random_novelties(self.X, seed)
        groups = np.concatenate([self.groups, -1 - np.arange(len(self))])
        weights = None if self.weights is None else np.tile(self.weights, 2)
        return replace(self, X=X, y=y, groups=groups, weights=weights)

    def folds(self, target: Target, wanted: int, seed: int) -> list[splits.Split]:
        """Novelties are only ever on the scored side."""
        learnt = target.learnt(self.y)
        folds = splits.folds(target.strata(self.y), self.groups, wanted, seed)
        return [(train[learnt[train]], test) for train, test in folds]


def enough_of(folds: list[splits.Split]) -> list[splits.Split]:
    n_scored = sum(len(test) for _, test in folds)
    return folds[: math.ceil(len(folds) * ENOUGH_SCORED_ROWS / n_scored - 0.1)]
