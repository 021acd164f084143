"""Reading a fit's answers on some rows, as the run itself would."""

from typing import Any

import numpy as np
from scipy import sparse

from svmlab.core.arrays import Floats, Indices
from svmlab.data.dataset import Rows
from svmlab.study.study import Study
from svmlab.study.target import Target
from svmlab.study.training import Trained


def dense(X: Any) -> Floats:
    return X.toarray() if sparse.issparse(X) else np.asarray(X)


def predictions(trained: Trained, rows: Rows) -> Any:
    return trained.estimator.predict(trained.matrix(rows))


def accuracy(study: Study, trained: Trained, rows: Rows) -> float:
    return share(predictions(trained, rows) == study.target.encode(rows), rows)


def weights_of(rows: Rows) -> Floats:
    return np.ones(len(rows)) if rows.weights is None else rows.weights


def share(flags: Any, rows: Rows) -> float:
    """By weight, as a run's own scores are. NaN where the rows weigh nothing."""
    weights = weights_of(rows)
    return float(flags @ weights / weights.sum()) if weights.any() else np.nan


def signs(target: Target, rows: Rows) -> Indices:
    """Two classes as y = -1 and y = +1."""
    return 2 * target.encode(rows) - 1


def agreements(trained: Trained, target: Target, rows: Rows) -> Floats:
    """y f(x), which is positive where the row is on its own side."""
    return signs(target, rows) * trained.estimator.decision_function(trained.matrix(rows))
