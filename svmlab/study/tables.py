"""A run's per-row results, in the user's own labels and row numbers."""

import numpy as np
import pandas as pd

from svmlab.study.answer import classes_of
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
        # With two classes, f(x) is the second one's score. With more, give the predicted one's.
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
        if proof.mistakes is not None:
            table["mistakes"] = proof.mistakes
        if len(proofs) > 1:
            sides = [*map(str, target.decode(np.array(proof.classes))), "rest"]
            table["pair"] = " vs ".join(sides[:2])
        tables.append(table[proof.free | proof.bounded].sort_values("row"))
    return pd.concat(tables, ignore_index=True)
