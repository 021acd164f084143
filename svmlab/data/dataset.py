"""The Dataset contract, and the rows that a data set hands to a run."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from svmlab.core.arrays import Indices
from svmlab.core.input_kinds import Input
from svmlab.core.plugin import Plugin
from svmlab.data.schema import Schema

MOST_GUESSED_CLASSES = 20

# In a table, a numeric column is a quantity (NaN is a gap), one of the dtype schema.FREE_TEXT holds
# free text, and any other holds categories. Strings, trees and sets are a table of one column.
Features: TypeAlias = pd.DataFrame | sparse.csr_matrix


class Task(StrEnum):
    CLASSIFICATION = auto()
    REGRESSION = auto()
    NOVELTY = auto()
    RANKING = auto()


@dataclass(frozen=True, eq=False)
class Rows:
    """Examples as they were read. `numbers` says where the user finds each one."""

    features: Features
    labels: NDArray[Any] | None
    numbers: Indices
    weights: NDArray[np.float64] | None = None
    queries: NDArray[Any] | None = None

    @classmethod
    def of(cls, X: Any, y: ArrayLike | None = None, queries: ArrayLike | None = None) -> Self:
        """Rows from an array, a data frame, a sparse matrix or strings, numbered from 1."""
        features = sparse.csr_matrix(X) if sparse.issparse(X) else pd.DataFrame(X)
        labels, queries = (None if each is None else np.asarray(each) for each in (y, queries))
        return cls(features, labels, np.arange(1, features.shape[0] + 1), queries=queries)

    @classmethod
    def of_sets(cls, sets: Sequence[ArrayLike], y: ArrayLike | None = None) -> Self:
        """A row for each set, which is a matrix with a line for each of its vectors."""
        arrays = (np.asarray(vectors, dtype=float) for vectors in sets)
        return cls.of({"set": np.fromiter(arrays, dtype=object, count=len(sets))}, y)

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, indices: Indices) -> Self:
        features = self.features if sparse.issparse(self.features) else self.features.iloc
        others = {
            name: values[indices]
            for name, values in vars(self).items()
            if name != "features" and values is not None
        }
        return replace(self, features=features[indices], **others)


@dataclass(frozen=True, eq=False)
class Data:
    """A loaded data set. With no `task`, the model or else the labels decide it.

    Each of `keys` has a value for every training row, and no split parts rows that share one.
    """

    train: Rows
    test: Rows | None = None
    task: Task | None = None
    keys: tuple[NDArray[Any], ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    file_schema: Schema | None = None

    @property
    def schema(self) -> Schema:
        """How each column was read, which is how new data must be read."""
        return self.file_schema or Schema.of(self.train.features, self.train.labels)


@dataclass(frozen=True)
class Dataset(Plugin, ABC):
    """A source of rows. It neither scales nor splits them: the run does, so that nothing leaks."""

    kind: ClassVar[str] = "dataset"
    entry_point_group: ClassVar[str] = "svmlab.datasets"

    @abstractmethod
    def load(self, seed: int) -> Data:
        """Read or generate the rows."""

    def load_for(self, seed: int, form: Input) -> Data:
        """The rows for a kernel that takes this form. Most data sets have only one."""
        return self.load(seed)

    def check(self) -> None:
        """Raise UserError for whatever is known to be wrong before loading."""

    @property
    def title(self) -> str:
        """A short name, for runs and their folders."""
        return self.name


def is_numeric(labels: NDArray[Any]) -> bool:
    return labels.dtype.kind in "iuf"


def are_whole(values: NDArray[Any]) -> bool:
    return bool(np.all(values == np.round(values)))


def guess_task(labels: NDArray[Any] | None) -> Task:
    """Text, or a few distinct integers, are classes."""
    if labels is None:
        return Task.NOVELTY
    if is_numeric(labels) and (
        not are_whole(labels) or len(np.unique(labels)) > MOST_GUESSED_CLASSES
    ):
        return Task.REGRESSION
    return Task.CLASSIFICATION
