"""The rows that some chains share, their folds, and the problems that those pose."""

import copy
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import _check_method_params

from svmlab.core.arrays import Indices, Rows
from svmlab.core.kernel import Kernel
from svmlab.core.task import Task
from svmlab.estimators.base import BaseSVM
from svmlab.estimators.inner_folds import InnerFolds
from svmlab.estimators.inputs import Targets
from svmlab.search.cells import Search
from svmlab.search.matrices import Base
from svmlab.search.settings import Setting


@dataclass(frozen=True, eq=False)
class Fold:
    """One split of a table. `train` and `test` index its X, and `targets` go with `train`."""

    split: int
    train: Indices
    test: Indices
    targets: Targets


@dataclass(frozen=True, eq=False)
class Posed:
    """A fold's problems, and those that calibrate them, for any kernel and C."""

    task: Task
    inner_folds: InnerFolds | None


class Table:
    """A search's rows or, after a Pipeline's earlier steps, those of one split.

    `positions` place the rows in the matrices, sorted by class and then by fold, so that each
    problem's columns lie in a few long runs. `truth` is y as `metrics` takes it, if it can.
    """

    def __init__(self, search: Search, setting: Setting, split: int | None) -> None:
        self.search, self._sample = search, None
        self.earlier_steps: list[Any] = []
        if split is None or not setting.in_pipeline:
            X, y, weights = search.X, search.y, search.fit_params.get("sample_weight")
            splits = {k: rows for k, rows in enumerate(search.splits) if split in (None, k)}
        else:
            X, y, weights, n_train = self._prepare(setting, split)
            splits = {split: (np.arange(n_train), np.arange(n_train, X.shape[0]))}
        self.X, self.targets = copy.copy(setting.svm)._read(X, y, weights)
        self.size, self.kind = len(self.targets.y), get_tags(setting.svm).estimator_type
        self.truth = _inliers(y) if self.kind == "outlier_detector" else self.targets.y
        self.folds = [Fold(k, a, b, self.targets.take(a)) for k, (a, b) in splits.items()]
        held_in = np.zeros(self.size, int)
        for fold in self.folds:
            held_in[fold.test] = fold.split + 1
        by_class = () if self.targets.classes is None else (self.targets.y,)
        order = np.lexsort((held_in, *by_class))
        self.positions = np.argsort(order)
        kernel = setting.kernel if split is None else self.resolved(setting.kernel, self.folds[0])
        self.points = kernel.points(self.X, setting.balanced).take(order)
        self.base = Base(self.points, kernel)
        self._posed: dict[Hashable, Posed] = {}

    def resolved(self, kernel: Kernel, fold: Fold) -> Kernel:
        return kernel.resolved(self.X, np.bincount(fold.train, fold.targets.weights, self.size))

    def pose(self, setting: Setting, fold: Fold) -> Posed:
        if (key := (fold.split, setting.problem_key)) not in self._posed:
            task, inner = setting.svm._task(self.positions[fold.train], fold.targets), None
            if setting.calibrates:
                # A clone has a random state of its own, as each of GridSearchCV's fits has.
                svm = clone(setting.svm)
                inner = InnerFolds.of(svm, self.read_training_rows(svm, fold), fold.targets, task)
            self._posed[key] = Posed(task, inner)
        return self._posed[key]

    def read_training_rows(self, svm: BaseSVM, fold: Fold) -> Rows:
        """The fold's rows as `fit` would read them, so that `svm` learns their columns."""
        search = self.search
        X, y = _safe_split(svm, search.X, search.y, search.splits[fold.split][0])
        return svm._read(X if self._sample is None else self._sample, y, None)[0]

    def _prepare(self, setting: Setting, split: int) -> tuple[Rows, Any, Any, int]:
        search = self.search
        train, test = search.splits[split]
        both = np.concatenate([train, test])
        y = None if search.y is None else _safe_indexing(search.y, both)
        params = _check_method_params(search.X, search.fit_params, train)
        weights = params.pop(f"{setting.estimator.steps[-1][0]}__sample_weight", None)
        if weights is not None:
            weights = np.concatenate([np.broadcast_to(weights, len(train)), np.ones(len(test))])
        parts = [_safe_indexing(search.X, rows) for rows in (train, test)]
        if len(setting.estimator) > 1:
            earlier = clone(setting.estimator[:-1])
            y_train = None if search.y is None else _safe_indexing(search.y, train)
            parts = [
                earlier.fit_transform(parts[0], y_train, **params),
                earlier.transform(parts[1]),
            ]
            self.earlier_steps = earlier.steps
        self._sample = parts[0]
        stack = sparse.vstack if sparse.issparse(parts[0]) else np.concatenate
        return stack(parts), y, weights, len(train)


def _inliers(y: Any) -> Indices | None:
    """1 for each label of +1, and 0 for each -1."""
    labels = np.asarray(y)
    is_signs = labels.ndim == 1 and labels.dtype.kind in "if" and (np.abs(labels) == 1).all()
    return (labels > 0).astype(int) if is_signs else None
