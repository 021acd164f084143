"""What a run predicts: the task, and the way between the user's labels and the estimator's."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svmlab.core.errors import UserError, unknown
from svmlab.data.dataset import (
    MOST_GUESSED_CLASSES,
    Data,
    Rows,
    Task,
    are_whole,
    guess_task,
    is_numeric,
)
from svmlab.data.limits import MOST_CLASSES
from svmlab.data.saved import damaged, validated
from svmlab.study.model import Model, Targets

NORMAL, NOVEL = 1, -1
QUANTITIES = (Task.REGRESSION, Task.RANKING)


@dataclass(frozen=True)
class _Saved:
    task: Task
    classes: list[bool] | list[int] | list[float] | list[str] | None


@dataclass(frozen=True, eq=False)
class Target:
    """Estimators see classes as 0, 1, ... in sorted order, which every scorer accepts.

    In novelty detection, `classes` holds the normal label alone, or is None if all rows are normal.
    """

    task: Task
    classes: pd.Index | None = None

    def encode(self, rows: Rows) -> Targets:
        """A label that is none of the classes becomes -1."""
        if self.task in QUANTITIES:
            return np.asarray(rows.labels, dtype=float)
        if self.classes is None:
            return np.full(len(rows), NORMAL)
        cells, labels = pd.factorize(rows.labels, use_na_sentinel=False)
        codes = self.classes.get_indexer(pd.Index(labels))[cells]
        return np.where(codes == 0, NORMAL, NOVEL) if self.task is Task.NOVELTY else codes

    def decode(self, y: Targets) -> NDArray[Any]:
        if self.task is Task.NOVELTY:
            return np.where(y == NORMAL, "normal", "novel")
        return y if self.classes is None else self.classes.to_numpy()[y]

    def learnt(self, y: Targets) -> NDArray[np.bool_]:
        """Which training rows the model learns from. Novelties are only there to be detected."""
        return y == NORMAL if self.task is Task.NOVELTY else np.ones(len(y), dtype=bool)

    def strata(self, y: Targets) -> Targets:
        """What a split keeps in proportion."""
        return np.zeros(len(y), dtype=int) if self.task in QUANTITIES else y

    def describe(self) -> str:
        if self.task is Task.NOVELTY:
            normal = "every row" if self.classes is None else f"the label {self.classes[0]}"
            return f"novelty detection, where {normal} is normal"
        if self.classes is None:
            return str(self.task)
        return f"classification into {len(self.classes)} classes"

    def state(self) -> dict[str, Any]:
        """Plain JSON."""
        classes = None if self.classes is None else self.classes.tolist()
        return {"task": str(self.task), "classes": classes}

    @classmethod
    def from_state(cls, state: Any) -> Self:
        saved = validated(_Saved, state, "target")
        classes = None if saved.classes is None else pd.Index(saved.classes)
        n_classes = 0 if classes is None else len(classes)
        is_distinct = classes is None or (classes.is_unique and n_classes > 0)
        if not is_distinct or (saved.task is Task.CLASSIFICATION) != (n_classes > 1):
            raise damaged("its classes do not suit its task")
        return cls(saved.task, classes)


def find_target(data: Data, model: Model) -> Target:
    labels = data.train.labels
    has_queries = data.train.queries is not None
    natural = data.task or (Task.RANKING if has_queries else guess_task(labels))
    task = model.task or natural
    if task is Task.NOVELTY:
        has_classes = natural is Task.CLASSIFICATION
        return _novelty(labels if has_classes else None, model.normal_label())
    if labels is None:
        raise UserError(f"model={model.name} needs a target. Name one, or use model=one_class.")
    if data.task not in (None, task):
        raise UserError(
            f"model={model.name} is for {task}, and the data for {natural}. Use model=auto."
        )
    if task is Task.CLASSIFICATION:
        return _classification(data, labels)
    if task is Task.RANKING and not has_queries:
        raise UserError("Ranking needs queries: qid fields, or a column named by dataset.query.")
    if not is_numeric(labels):
        raise UserError(f"{task.title()} needs numbers, and the target holds text: {labels[0]!r}.")
    if np.ptp(labels) == 0:
        raise UserError(f"The target is {labels[0]:g} in every row, so there is nothing to learn.")
    return Target(task)


def _classification(data: Data, labels: NDArray[Any]) -> Target:
    seen = _classes(labels)
    if len(seen) < 2:
        raise UserError(
            f"The target has only one class, {seen[0]}. Classification needs two or more: "
            "name another column with dataset.target, or use model=one_class."
        )
    if len(seen) > max(MOST_GUESSED_CLASSES, len(labels) / 2):
        raise UserError(
            f"The target has {len(seen):,} different values in {len(labels):,} rows, too many to "
            "be classes. Name another column with dataset.target, or use model=svr for quantities."
        )
    if len(seen) > MOST_CLASSES:
        raise UserError(
            f"The target has {len(seen):,} classes, and the limit is {MOST_CLASSES:,}. Merge rare "
            "ones, name another column with dataset.target, or use model=svr for quantities."
        )
    if data.test is None:
        return Target(Task.CLASSIFICATION, seen)
    tested = _classes(np.asarray(data.test.labels))
    if not tested.isin(seen).any():
        raise UserError(
            f"The test labels ({tested[0]}, ...) are none of the training labels ({seen[0]}, ...)."
        )
    return Target(Task.CLASSIFICATION, seen.append(tested[~tested.isin(seen)]))


def _novelty(labels: NDArray[Any] | None, normal: str | None) -> Target:
    if labels is None:
        if normal is not None:
            raise UserError("model.normal names a class, and the data has no classes.")
        return Target(Task.NOVELTY)
    classes = _classes(labels)
    if normal is None:
        position = int(np.bincount(classes.get_indexer(pd.Index(labels))).argmax())
    elif normal in (names := [str(label) for label in classes]):
        position = names.index(normal)
    else:
        raise unknown("model.normal", normal, names)
    return Target(Task.NOVELTY, classes[[position]])


def _classes(labels: NDArray[Any]) -> pd.Index:
    """The sorted labels. Whole numbers are written as such, though files are read as floats."""
    distinct = np.sort(pd.unique(labels))
    are_counts = is_numeric(distinct) and are_whole(distinct) and np.abs(distinct).max() < 2**63
    return pd.Index(distinct.astype(int) if are_counts else distinct)
