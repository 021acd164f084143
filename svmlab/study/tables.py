"""A run's per-row results, in the user's own labels and row numbers."""

from typing import Any

import numpy as np
import pandas as pd

from svmlab.data.dataset import Task
from svmlab.study.answer import classes_of
from svmlab.study.model import Targets
from svmlab.study.responses import Responses
from svmlab.study.target import Target
from svmlab.study.training import Trained

PREDICTION_COLUMNS = ["row", "label", "prediction", "decision"]
SUPPORT_COLUMNS = ["row", "label", "alpha", "slack", "kind"]


def prediction_table(target: Target, said: Responses | None) -> pd.DataFrame:
    if said is None:
        return pd.DataFrame(columns=PREDICTION_COLUMNS)
    classes, values = classes_of(target), np.full(len(said.y), np.nan)
    if classes is None:
        values = said.predicted
    elif said.decisions is not None:
        # With two classes, f(x) is the second one's score.
        own = np.searchsorted(classes, said.predicted)
        is_pair = np.array_equal(said.decisions[:, 0], -said.decisions[:, 1])
        values = said.decisions[:, 1] if is_pair else said.decisions[np.arange(len(own)), own]
    columns = [said.numbers, target.decode(said.y), target.decode(said.predicted), values]
    table = pd.DataFrame(dict(zip(PREDICTION_COLUMNS, columns, strict=True)))
    return table.sort_values("row", ignore_index=True)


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
            sides = [*map(str, target.decode(np.array(proof.classes))), "rest"]
            table["pair"] = " vs ".join(sides[:2])
        tables.append(table[proof.free | proof.bounded].sort_values("row"))
    return pd.concat(tables, ignore_index=True)


def decisions(target: Target, estimator: Any, X: Any, predicted: Targets) -> np.ndarray:
    """f(x); or, with many classes, the predicted class's score."""
    if target.task in (Task.REGRESSION, Task.RANKING):
        return predicted
    if not hasattr(estimator, "decision_function"):
        return np.full(len(predicted), np.nan)
    values = estimator.decision_function(X)
    if values.ndim == 1:
        return values
    return values[np.arange(len(values)), np.searchsorted(estimator.classes_, predicted)]
