"""What a saved model says about new rows, and what it finds odd in them."""

import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from svmlab.core.arrays import Flags, Floats
from svmlab.data.batch import Batch
from svmlab.data.dataset import Task
from svmlab.data.preprocessor import Surprises
from svmlab.estimators.classifiers import BaseClassifier
from svmlab.estimators.one_class import OneClassSVM
from svmlab.study.target import NORMAL, NOVEL, Target

ROW, PREDICTION, DECISION, FAR = "row", "prediction", "decision", "out_of_range"
OWN_COLUMNS = (ROW, PREDICTION, DECISION, FAR)
PROBABILITY = "probability_"
MOST_COLUMNS_NAMED = 5


@dataclass(frozen=True, eq=False)
class Answers:
    """`predicted` and `classes` are in the estimator's codes. A model may lack the last three."""

    far: Flags
    predicted: Any
    scores: Any = None
    probabilities: Any = None
    classes: Any = None

    @property
    def decisions(self) -> Floats | None:
        """f(x); or, with many classes, the predicted class's score."""
        if self.scores is None or self.scores.ndim == 1:
            return self.scores
        own = np.searchsorted(self.classes, self.predicted)
        return self.scores[np.arange(len(own)), own]


def answer(estimator: Any, X: Any, far: Flags) -> Answers:
    if isinstance(estimator, BaseClassifier):
        return Answers(far, *_in_one_pass(estimator, X), estimator.classes_)
    scores, probabilities = (
        getattr(estimator, method)(X) if hasattr(estimator, method) else None
        for method in ("decision_function", "predict_proba")
    )
    if isinstance(estimator, OneClassSVM):
        return Answers(far, np.where(np.asarray(scores) >= 0, NORMAL, NOVEL), scores)
    classes = getattr(estimator, "classes_", None)
    predicted = estimator.predict(X)
    return Answers(far, predicted, predicted if classes is None else scores, probabilities, classes)


def _in_one_pass(svm: Any, X: Any) -> tuple[Any, Floats, Floats | None]:
    """The kernel is nearly all the cost, and each of the estimator's methods would pay it."""
    scores, probabilities = [], []

    def finish(values: Floats) -> Any:
        ballot = svm._ballot()
        scores.append(ballot.scores(values))
        if svm._calibration is not None:
            probabilities.append(ballot.probabilities(values))
        return svm.classes_[ballot.choose(values)]

    predicted = svm._decide(X, finish)
    return predicted, np.concatenate(scores), np.vstack(probabilities) if probabilities else None


def answer_table(target: Target, batch: Batch, answers: Answers) -> pd.DataFrame:
    """A line for each row, in order."""
    own = {PREDICTION: _decoded(target, answers.predicted)}
    if answers.scores is not None:
        own[DECISION] = answers.decisions
    if answers.probabilities is not None:
        labels = target.decode(answers.classes)
        own |= {
            f"{PROBABILITY}{n}": p for n, p in zip(labels, answers.probabilities.T, strict=True)
        }
    own[FAR] = answers.far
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


@dataclass
class Cautions:
    """Counts of rows, summed over batches."""

    n_far: int = 0
    far_columns: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)
    remarks: Counter[str] = field(default_factory=Counter)

    def add(self, batch: Batch, surprises: Surprises) -> None:
        self.n_far += int(surprises.far.sum())
        self.far_columns.update(surprises.far_columns)
        self.unseen.update(surprises.unseen)
        self.remarks.update(batch.remarks)

    def sentences(self) -> Iterator[str]:
        if self.unseen:
            yield (
                f"{self.unseen.total():,} value(s) are categories unseen in training"
                f"{_by_column(self.unseen)}. Each counts as none of the known ones."
            )
        if self.n_far:
            yield (
                f"{self.n_far:,} row(s) lie far outside the training range"
                f"{_by_column(self.far_columns)}, so their predictions are doubtful. "
                f"The column {FAR} of the predictions marks them."
            )
        yield from (f"{n:,} row(s) {remark}" for remark, n in self.remarks.items() if n)

    def warn(self, stacklevel: int) -> None:
        for sentence in self.sentences():
            warnings.warn(sentence, stacklevel=stacklevel)


def _by_column(counts: Counter[str]) -> str:
    named = [f"{n:,} in {column!r}" for column, n in counts.most_common(MOST_COLUMNS_NAMED)]
    more = ", ..." if len(counts) > MOST_COLUMNS_NAMED else ""
    return f" ({', '.join(named)}{more})" if counts else ""
