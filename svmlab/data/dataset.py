"""The Dataset contract, and the rows that a data set hands to a run."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from svmlab.core.plugin import Plugin

MOST_GUESSED_CLASSES = 20

# In a table, a numeric column is a quantity (NaN is a gap) and any other column holds categories.
Features: TypeAlias = pd.DataFrame | sparse.csr_matrix
Indices: TypeAlias = NDArray[np.intp]


class Task(StrEnum):
    CLASSIFICATION = auto()
    REGRESSION = auto()
    NOVELTY = auto()


@dataclass(frozen=True, eq=False)
class Rows:
    """Examples as they were read. `numbers` says where the user finds each one."""

    features: Features
    labels: NDArray[Any] | None
    numbers: Indices

    @classmethod
    def of(cls, X: Any, y: ArrayLike | None = None) -> Self:
        """Rows from an array, a data frame or a sparse matrix, numbered from 1."""
        features = sparse.csr_matrix(X) if sparse.issparse(X) else pd.DataFrame(X)
        labels = None if y is None else np.asarray(y)
        return cls(features, labels, np.arange(1, features.shape[0] + 1))

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, indices: Indices) -> Self:
        features = self.features if sparse.issparse(self.features) else self.features.iloc
        labels = None if self.labels is None else self.labels[indices]
        return replace(
            self, features=features[indices], labels=labels, numbers=self.numbers[indices]
        )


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


@dataclass(frozen=True)
class Dataset(Plugin, ABC):
    """A source of rows. It neither scales nor splits them: the run does, so that nothing leaks."""

    kind: ClassVar[str] = "dataset"
    entry_point_group: ClassVar[str] = "svmlab.datasets"

    @abstractmethod
    def load(self, seed: int) -> Data:
        """Read or generate the rows."""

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
