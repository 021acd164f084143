"""Whether one column alone predicts the target, which usually means that it leaks it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmlab.core.arrays import Floats
from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Data, Features, Indices, Task
from svmlab.study import splits
from svmlab.study.model import Targets
from svmlab.study.plan import Plan
from svmlab.study.target import Target

# A column is named if it leaves at most this share of the error of always giving one answer.
MOST_ERROR_LEFT = 0.05
# With fewer errors to remove, one of many columns could do it by chance.
LEAST_TRIVIAL_ERRORS = 10
MOST_ROWS, MOST_COLUMNS = 4000, 100
LARGEST_BIN = 10


@dataclass(frozen=True)
class Giveaway:
    """`score` is the column's own cross-validated accuracy, or R2."""

    column: str
    score: float


def giveaways(
    data: Data, y: Targets, target: Target, groups: Indices, plan: Plan
) -> list[Giveaway]:
    """Each column's rule is learnt on one half of the rows and tried on the other. Best first."""
    features, seed = data.train.features, plan.seed
    if plan.input is not Input.VECTORS or features.shape[1] < 2:
        return []
    if target.task not in (Task.CLASSIFICATION, Task.REGRESSION):
        return []
    rows = np.sort(np.random.default_rng(seed).permutation(len(y))[:MOST_ROWS])
    y, is_class = y[rows], target.task is Task.CLASSIFICATION
    halves = splits.folds(target.strata(y), groups[rows], 2, seed)
    trivial = len(y) - np.bincount(y).max() if is_class else len(y) * y.var()
    if not halves or not trivial or (trivial if is_class else len(y) / 2) < LEAST_TRIVIAL_ERRORS:
        return []
    answers = np.eye(y.max() + 1)[y] if is_class else y[:, None].astype(float)
    found = []
    for name, values in _candidates(features, rows, answers):
        error = 0.0
        for train, test in halves:
            guess = _look_up(values[train], answers[train], values[test])
            wrong = guess.argmax(axis=1) != y[test] if is_class else (guess[:, 0] - y[test]) ** 2
            if (error := error + wrong.sum()) > MOST_ERROR_LEFT * trivial:
                break
        else:
            found.append(Giveaway(name, float(1 - error / (len(y) if is_class else trivial))))
    return sorted(found, key=lambda each: -each.score)


def _candidates(features: Features, rows: Indices, answers: Floats) -> Iterator[tuple[str, Any]]:
    """Numbers as floats and anything else as whole codes. Of many numbers, only the likeliest."""
    if sparse.issparse(features):
        numbers, names = features[rows].tocsc(), None
    else:
        table = features.iloc[rows]
        is_number = np.array([pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes])
        for name, column in table.loc[:, ~is_number].items():
            yield str(name), pd.factorize(column, use_na_sentinel=False)[0]
        numbers = table.loc[:, is_number].to_numpy(dtype=float, na_value=np.nan)
        names = table.columns[is_number]
    for index in likeliest(numbers, answers):
        if names is None:
            yield f"feature {index + 1}", numbers[:, [index]].toarray().ravel()
        else:
            yield str(names[index]), np.nan_to_num(numbers[:, index], nan=np.inf)


def likeliest(numbers: Any, answers: Floats) -> Indices:
    """The columns that correlate most with the target, or with one of its classes."""
    if numbers.shape[1] <= MOST_COLUMNS:
        return np.arange(numbers.shape[1])
    if sparse.issparse(numbers):
        used = np.unique(numbers.nonzero()[1])
        numbers = numbers[:, used]
        squares = numbers.power(2)
    else:
        used, numbers = np.arange(numbers.shape[1]), np.nan_to_num(numbers)
        numbers = numbers - numbers.mean(axis=0)
        squares = numbers**2
    spread = np.ravel(squares.mean(axis=0)) - np.ravel(numbers.mean(axis=0)) ** 2
    shared = ((numbers.T @ (answers - answers.mean(axis=0))) ** 2).sum(axis=1)
    strength = np.divide(shared, spread, out=np.zeros(len(used)), where=spread > 0)
    return used[np.argsort(-strength)[:MOST_COLUMNS]]


def _look_up(known: Any, answers: Floats, asked: Any) -> Floats:
    """The mean answer among known rows of the same category, or of a few neighbouring numbers."""
    if known.dtype.kind == "f":
        # A frequent value gets a bin to itself, from its own edge to the next value's.
        ordered, size = np.sort(known), np.clip(len(known) // 100, 1, LARGEST_BIN)
        distinct, counts = np.unique(ordered, return_counts=True)
        edges = np.union1d(ordered[::size], distinct[1:][counts[:-1] >= size])[1:]
        known, asked = (
            np.searchsorted(edges, known, "right"),
            np.searchsorted(edges, asked, "right"),
        )
    n_bins = max(known.max(), asked.max()) + 1
    sums, counts = np.zeros((n_bins, answers.shape[1])), np.bincount(known, minlength=n_bins)
    np.add.at(sums, known, answers)
    sums[counts == 0] = answers.mean(axis=0)
    return (sums / np.maximum(counts, 1)[:, None])[asked]
