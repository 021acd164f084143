"""Whether one column alone predicts the target, which usually means that it leaks it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmlab.core.arrays import Floats, Indices
from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Data, Features, Task
from svmlab.data.schema import Kind, Schema, kind_of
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
# Far from every number, so that gaps get a bin of their own.
GAP = 1e300


@dataclass(frozen=True)
class Giveaway:
    """`score` is the column's own cross-validated accuracy, or R2 on the target's ranks."""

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
    # By rank, the few largest values of a skewed target cannot hide a column that copies it.
    y = y if is_class else pd.Series(y).rank().to_numpy()
    halves = splits.folds(target.strata(y), groups[rows], 2, seed)
    trivial = len(y) - np.bincount(y).max() if is_class else len(y) * y.var()
    if not halves or not trivial or (trivial if is_class else len(y) / 2) < LEAST_TRIVIAL_ERRORS:
        return []
    answers = np.eye(y.max() + 1)[y] if is_class else y[:, None].astype(float)
    found = []
    for place, values in _candidates(features, rows, answers):
        error = 0.0
        for train, test in halves:
            guess = _look_up(values[train], answers[train], values[test])
            wrong = guess.argmax(axis=1) != y[test] if is_class else (guess[:, 0] - y[test]) ** 2
            if (error := error + wrong.sum()) > MOST_ERROR_LEFT * trivial:
                break
        else:
            score = 1 - error / (len(y) if is_class else trivial)
            found.append(Giveaway(feature_name(data.schema, place), float(score)))
    return sorted(found, key=lambda each: -each.score)


def feature_name(schema: Schema, place: int) -> str:
    return schema.features[place].name if schema.columns else f"feature {place + schema.index_base}"


def _candidates(features: Features, rows: Indices, answers: Floats) -> Iterator[tuple[int, Any]]:
    """Each column's place, and its numbers or category codes. Of many numbers, the likeliest."""
    if sparse.issparse(features):
        by_column = features[rows].tocsc()
        for place in likeliest(by_column, answers):
            yield place, by_column[:, [place]].toarray().ravel()
        return
    table = features.iloc[rows]
    is_number = np.array([kind_of(dtype) is Kind.NUMBER for dtype in table.dtypes])
    for place in np.flatnonzero(~is_number):
        yield int(place), pd.factorize(table.iloc[:, place], use_na_sentinel=False)[0]
    places = np.flatnonzero(is_number)
    numbers = table.iloc[:, places].to_numpy(dtype=float, na_value=np.nan)
    for index in likeliest(numbers, answers):
        yield places[index], np.nan_to_num(numbers[:, index], nan=GAP)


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
        edges = _bin_edges(known)
        known, asked = np.searchsorted(edges, known), np.searchsorted(edges, asked)
    n_bins = max(known.max(), asked.max()) + 1
    sums, counts = np.zeros((n_bins, answers.shape[1])), np.bincount(known, minlength=n_bins)
    np.add.at(sums, known, answers)
    sums[counts == 0] = answers.mean(axis=0)
    return (sums / np.maximum(counts, 1)[:, None])[asked]


def _bin_edges(values: Floats) -> Floats:
    """Midway between values, a few rows apart. A frequent value gets a bin to itself."""
    distinct, counts = np.unique(values, return_counts=True)
    size = np.clip(len(values) // 100, 1, LARGEST_BIN)
    ends_a_bin = np.diff(np.cumsum(counts) // size, prepend=0) > 0
    cuts = np.flatnonzero(ends_a_bin[:-1] | (counts[1:] >= size))
    return distinct[cuts] / 2 + distinct[cuts + 1] / 2
