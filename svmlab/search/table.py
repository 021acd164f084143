"""The rows that some chains share, and the kernel matrices on them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import _check_method_params

from svmlab.core.arrays import Floats, Indices, Rows, tiles
from svmlab.core.gram import Gram, WholeGram
from svmlab.core.kernel import Kernel
from svmlab.core.workers import checkpoint, parallel_map
from svmlab.estimators.inputs import Targets
from svmlab.search.cells import Search
from svmlab.search.settings import Setting

# A strip of the matrix stays in cache, but is tall enough for a fast matrix product.
STRIP_ENTRIES, STRIP_ROWS = 2**17, 64


@dataclass(frozen=True, eq=False)
class Fold:
    """One split of a table. `train` and `test` index its X, and `targets` go with `train`."""

    split: int
    train: Indices
    test: Indices
    targets: Targets


class Table:
    """A search's rows or, after a Pipeline's earlier steps, those of one split.

    `positions` place the rows in the matrices, sorted by class and then by fold, so that each
    problem's columns lie in a few long runs.
    """

    def __init__(self, search: Search, setting: Setting, split: int | None) -> None:
        self.earlier_steps: list[Any] = []
        if split is None or not setting.in_pipeline:
            X, y, weights = search.X, search.y, search.fit_params.get("sample_weight")
            splits = {k: rows for k, rows in enumerate(search.splits) if split in (None, k)}
        else:
            X, y, weights, n_train = self._prepare(search, setting, split)
            splits = {split: (np.arange(n_train), np.arange(n_train, X.shape[0]))}
        self.X, self.targets = clone(setting.svm)._read(X, y, weights)
        self.size = len(self.targets.y)
        self.folds = [Fold(k, a, b, self.targets.take(a)) for k, (a, b) in splits.items()]
        held_in = np.zeros(self.size, int)
        for fold in self.folds:
            held_in[fold.test] = fold.split + 1
        by_class = () if self.targets.classes is None else (self.targets.y,)
        order = np.lexsort((held_in, *by_class))
        self.positions = np.argsort(order)
        kernel = setting.kernel
        if split is not None:
            kernel = kernel.resolved(self.X, self.weights_in(self.folds[0]))
        self.points = kernel.points(self.X, setting.balanced).take(order)
        self.strips = tiles(self.size, max(STRIP_ROWS, STRIP_ENTRIES // self.size))
        self.base: Floats | None = None

    def weights_in(self, fold: Fold) -> Floats:
        """How often each row counts in this fold's training."""
        return np.bincount(fold.train, fold.targets.weights, self.size)

    def keep_base(self) -> None:
        """Compute the base matrix once, for every kernel to come."""
        if self.base is None:
            base = np.empty((self.size, self.size))
            parallel_map(lambda rows: np.copyto(base[rows], self.base_strip(rows)), self.strips)
            self.base = base

    def base_strip(self, rows: slice) -> Floats:
        if self.base is not None:
            return self.base[rows]
        return self.points.take(rows).base(self.points, slice(None))

    @cached_property
    def least_base(self) -> float:
        """The least positive entry of the base matrix."""

        def least(rows: slice) -> float:
            strip = self.base_strip(rows)
            return strip.min(where=strip > 0, initial=np.inf)

        return min(parallel_map(least, self.strips))

    def _prepare(self, search: Search, setting: Setting, split: int) -> tuple[Rows, Any, Any, int]:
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
        self.sample = parts[0]
        stack = sparse.vstack if sparse.issparse(parts[0]) else np.concatenate
        return stack(parts), y, weights, len(train)


class SharedMatrix:
    """One kernel's matrix. The chains that need it fill it together, and the last hands it back."""

    def __init__(self, table: Table, kernel: Kernel, spare: list[Floats], budget: int) -> None:
        self._table, self._kernel, self._users = table, kernel, 0
        self._spare, self._budget = spare, budget
        self._lock = threading.Lock()
        self._unfilled = {index: threading.Lock() for index in range(len(table.strips))}
        self._values: Floats | None = None
        self._gram: Gram | None = None

    def expect(self, n_users: int) -> None:
        """Each of them will call `gram` or `release`, once."""
        self._users += n_users

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            if not self._users and self._values is not None:
                self._spare.append(self._values)
                self._values = self._gram = None

    @contextmanager
    def gram(self) -> Iterator[Gram]:
        with self._lock:
            if self._values is None:
                self._values = self._take_spare()
            values = self._values
        try:
            for wait in (False, True):
                for index, lock in self._unfilled.copy().items():
                    if lock.acquire(wait):
                        self._fill(values, index, lock)
            # One for all the chains, so that its convexity is tested once.
            with self._lock:
                claim = self._kernel.positive_semidefinite
                gram = self._gram = self._gram or WholeGram(values, claim, self._budget).thin()
            yield gram
        finally:
            self.release()

    def _take_spare(self) -> Floats:
        try:
            return self._spare.pop()
        except IndexError:
            return np.empty((self._table.size, self._table.size))

    def _fill(self, values: Floats, index: int, held: Any) -> None:
        try:
            checkpoint()
            if index in self._unfilled:
                rows = self._table.strips[index]
                self._kernel.write(self._table.base_strip(rows), values[rows])
                del self._unfilled[index]
        finally:
            held.release()
