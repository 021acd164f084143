"""A run's per-row results, in the user's own labels and row numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from svmlab.data.dataset import Rows, Task
from svmlab.study.model import Targets
from svmlab.study.target import Target
from svmlab.study.training import Trained

PREDICTION_COLUMNS = ["row", "label", "prediction", "decision"]
SUPPORT_COLUMNS = ["row", "label", "alpha", "slack", "kind"]


def prediction_table(
    target: Target, trained: Trained, rows: Rows, X: Any, predicted: Targets
) -> pd.DataFrame:
    columns = [
        rows.numbers,
        target.decode(target.encode(rows)),
        target.decode(predicted),
        _decisions(target, trained.estimator, X, predicted),
    ]
    return pd.DataFrame(dict(zip(PREDICTION_COLUMNS, columns, strict=True)))


def joined_predictions(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    if not tables:
        return pd.DataFrame(columns=PREDICTION_COLUMNS)
    return pd.concat(tables).sort_values("row", ignore_index=True)


def support_table(target: Target, trained: Trained) -> pd.DataFrame:
    if not hasattr(trained.estimator, "certificate_"):
        return pd.DataFrame(columns=SUPPORT_COLUMNS)
    proofs = trained.estimator.certificate_.parts
    labels = target.decode(target.encode(trained.rows))
    tables = []
    for proof in proofs:
        columns = [
            trained.rows.numbers[proof.rows],
            labels[proof.rows],
            np.abs(proof.coefficients),
            proof.slacks,
            np.where(proof.bounded, "bounded", "free"),
        ]
        table = pd.DataFrame(dict(zip(SUPPORT_COLUMNS, columns, strict=True)))
        if len(proofs) > 1:
            table["pair"] = " vs ".join(map(str, target.decode(np.array(proof.classes))))
        tables.append(table[proof.free | proof.bounded].sort_values("row"))
    return pd.concat(tables, ignore_index=True)


def _decisions(target: Target, estimator: Any, X: Any, predicted: Targets) -> np.ndarray:
    """f(x); or, with many classes, the predicted class's score."""
    if target.task is Task.REGRESSION:
        return predicted
    if not hasattr(estimator, "decision_function"):
        return np.full(len(predicted), np.nan)
    values = estimator.decision_function(X)
    if values.ndim == 1:
        return values
    return values[np.arange(len(values)), np.searchsorted(estimator.classes_, predicted)]
