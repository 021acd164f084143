"""A saved model's answers as a table, in the user's own labels and row numbers."""

from typing import Any

import pandas as pd

from svmlab.core.arrays import Flags
from svmlab.data.batch import Batch
from svmlab.data.dataset import Task
from svmlab.storage.predictor import Answers
from svmlab.study.target import Target

ROW, PREDICTION, DECISION, FAR = "row", "prediction", "decision", "out_of_range"
OWN_COLUMNS = (ROW, PREDICTION, DECISION, FAR)
PROBABILITY = "probability_"


def answer_table(target: Target, batch: Batch, answers: Answers, far: Flags) -> pd.DataFrame:
    """A line for each row, in order."""
    own = {PREDICTION: _decoded(target, answers.predicted)}
    if answers.scores is not None:
        own[DECISION] = answers.decisions
    if answers.probabilities is not None:
        labels = target.decode(answers.classes)
        own |= {
            f"{PROBABILITY}{n}": p for n, p in zip(labels, answers.probabilities.T, strict=True)
        }
    own[FAR] = far
    ids: dict[str, Any] = {}
    for name, column in batch.ids.items():
        ids[id_heading(str(name), {*own, *ids, *batch.ids} - {name})] = column.array
    return pd.DataFrame({ROW: batch.rows.numbers, **ids, **own}, copy=False)


def id_heading(name: str, taken: set[Any]) -> str:
    """The user's own name, unless one of svmlab's columns has it."""
    while name in OWN_COLUMNS or name.startswith(PROBABILITY) or name in taken:
        name = f"input_{name}"
    return name


def _decoded(target: Target, predicted: Any) -> Any:
    """As categories, each label is turned into text once, and not once for each row."""
    if target.task is Task.CLASSIFICATION:
        return pd.Categorical.from_codes(predicted, target.classes)
    return target.decode(predicted)
