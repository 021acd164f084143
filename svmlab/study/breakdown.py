"""Where the model goes wrong: by class, and by row. Everything is in the user's own labels."""

import numpy as np
import pandas as pd
from scipy import sparse

from svmlab.core.arrays import Floats, Indices
from svmlab.data.dataset import Task
from svmlab.study.answer import classes_of
from svmlab.study.responses import Responses
from svmlab.study.scores import class_aucs
from svmlab.study.target import Target


def confusion(said: Responses, target: Target) -> pd.DataFrame:
    """Held-out rows, counted by their label (down) and their prediction (across)."""
    classes = _classes(target)
    labels = target.decode(classes)
    return pd.DataFrame(_cross(said, classes, np.ones(len(said.y), int)), labels, labels)


def per_class(said: Responses, target: Target) -> pd.DataFrame:
    """A figure is NaN where it has no rows to rest on."""
    classes = _classes(target)
    table = _cross(said, classes, said.weights)
    right, actual, predicted = table.diagonal(), table.sum(axis=1), table.sum(axis=0)
    with np.errstate(invalid="ignore"):
        columns = {
            "rows": np.bincount(np.searchsorted(classes, said.y), minlength=len(classes)),
            "precision": right / predicted,
            "recall": right / actual,
            "f1": 2 * right / (actual + predicted),
            "auc": class_aucs(said, classes),
        }
    return pd.DataFrame(columns, target.decode(classes))


def commonest_mistakes(matrix: pd.DataFrame, most: int) -> list[tuple[str, str, int]]:
    """Label, prediction and count, for classes too many to show as a matrix."""
    counts = matrix.to_numpy() * ~np.eye(len(matrix), dtype=bool)
    cells = np.unravel_index(np.argsort(-counts, axis=None, kind="stable")[:most], counts.shape)
    return [
        (str(matrix.index[row]), str(matrix.columns[column]), int(counts[row, column]))
        for row, column in zip(*cells, strict=True)
        if counts[row, column]
    ]


def hardest(said: Responses, target: Target, most: int) -> tuple[Indices, Floats]:
    """Positions of the worst rows, and for each its residual, places lost, or own class's lead."""
    if target.task is Task.REGRESSION:
        residuals = said.y - said.predicted
        worst = np.argsort(-np.abs(residuals), kind="stable")[:most]
        return worst, residuals[worst]
    if target.task is Task.RANKING:
        by_query = pd.DataFrame({"due": said.y, "got": said.predicted}).groupby(said.queries)
        places = by_query.rank(method="max", ascending=False)
        lost = (places["got"] - places["due"]).to_numpy()
        worst = np.argsort(-lost, kind="stable")[: min(most, np.count_nonzero(lost > 0))]
        return worst, lost[worst]
    classes = _classes(target)
    if said.class_scores is None:
        worst = np.flatnonzero(said.y != said.predicted)[:most]
        return worst, np.full(len(worst), np.nan)
    is_own = said.y[:, None] == classes
    leads = said.class_scores[is_own] - np.where(is_own, -np.inf, said.class_scores).max(axis=1)
    # With two classes the scores are f and -f, and y f(x) is the familiar figure.
    leads /= 2 if len(classes) == 2 and said.decisions is not None else 1
    worst = np.lexsort((leads, said.y == said.predicted))[:most]
    return worst, leads[worst]


def _classes(target: Target) -> np.ndarray:
    classes = classes_of(target)
    assert classes is not None, "only a task with classes has these figures"
    return classes


def _cross(said: Responses, classes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    cells = np.searchsorted(classes, said.y), np.searchsorted(classes, said.predicted)
    return sparse.coo_array((weights, cells), shape=(len(classes),) * 2).toarray()
