"""Decision values from coefficients: f(x) = sum(coefficient_i K(x_i, x)) + bias."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from svmlab.core.arrays import Floats, Indices, Rows, tiles
from svmlab.core.blocks import kernel_product
from svmlab.core.kernel import Kernel
from svmlab.core.points import Points
from svmlab.core.precision import sample_kernel

# With more coefficients than this, a product for each class beats one that multiplies zeros.
ONE_PRODUCT = 20_000
CHUNK_VALUES = 2**22
# Below this many kernel values, float32 would not repay the check of its error.
FLOAT32_ENTRIES = 500_000


@dataclass(frozen=True, eq=False)
class Terms:
    """Some support vectors, and their coefficient in each of the outputs that they enter."""

    support: Indices
    coefficients: Floats
    outputs: Indices | slice


@cache
def class_pairs(n_classes: int) -> tuple[Indices, ...]:
    """The first class of each pair, and the second, in LIBSVM's order."""
    return np.triu_indices(n_classes, 1)


def pair_numbers(n_classes: int) -> Indices:
    """The place in `class_pairs` of classes a and b, at [a, b] and at [b, a]."""
    numbers = np.zeros((n_classes, n_classes), int)
    numbers[class_pairs(n_classes)] = np.arange(n_classes * (n_classes - 1) // 2)
    return numbers + numbers.T


def group_terms(table: Floats, edges: Indices) -> list[Terms]:
    """Arrange LIBSVM's coefficient tables, one for each of several models, for matrix products.

    Output `model * pairs + pair` is that model's decision value for that pair of classes.
    """
    n_models, n_lines, n_rows = table.shape
    if n_lines in (1, len(edges) - 1):  # one problem, or each class against the rest
        support = np.flatnonzero(table.any(axis=(0, 1)))
        lines = table[:, :, support].reshape(n_models * n_lines, len(support))
        return [Terms(support, np.ascontiguousarray(lines.T), slice(None))]
    first, second = class_pairs(n_lines + 1)
    groups = []
    for code in range(n_lines + 1):
        own = table[:, :, edges[code] : edges[code + 1]].reshape(n_models * n_lines, -1)
        support = np.flatnonzero(own.any(axis=0))
        pairs = np.flatnonzero((first == code) | (second == code))
        outputs = (np.arange(n_models)[:, None] * len(first) + pairs).ravel()
        groups.append(
            Terms(support + edges[code], np.ascontiguousarray(own[:, support].T), outputs)
        )
    if n_rows * n_models * len(first) > ONE_PRODUCT:
        return groups
    merged = np.zeros((n_rows, n_models * len(first)))
    for terms in groups:
        merged[terms.support[:, None], terms.outputs] = terms.coefficients
    return [Terms(np.arange(n_rows), merged, slice(None))]


def chunks(n_rows: int, values_per_row: int) -> list[slice]:
    """Runs of rows whose decision values fit in a few tens of megabytes."""
    return tiles(n_rows, max(256, CHUNK_VALUES // values_per_row))


def add_up(
    groups: list[Terms], biases: Floats, n_rows: int, product: Callable[[int], Floats]
) -> Floats:
    """Decision values, an output to a line. `product(g)` is K(rows, group g) @ its coefficients."""
    values = np.repeat(biases.reshape(-1, 1), n_rows, axis=1)
    for index, terms in enumerate(groups):
        values[terms.outputs] += product(index).T
    return values


@dataclass(frozen=True, eq=False)
class Expansion:
    """One model: its support vectors, LIBSVM's table of their coefficients, and the biases.

    The biases go with the points' coordinates, which may be centred.
    """

    kernel: Kernel
    support: Points
    table: Floats
    edges: Indices
    biases: Floats

    def decisions(self, X: Rows, signs_only: bool = False) -> Iterator[Floats]:
        """Decision values, a chunk of rows at a time, an output to a line."""
        for rows in chunks(X.shape[0], len(self.biases) + self.support.width):
            points = self.support.place(X if rows == slice(0, X.shape[0]) else X[rows])
            quick = signs_only and len(points) * len(self.support) > FLOAT32_ENTRIES
            quick &= not self.kernel.is_dot_product
            yield self._decide_signs(points) if quick else self._decide(points, self._group_points)

    def intercepts(self) -> Floats:
        """The biases that go with the user's own coordinates."""
        displacement = self.support.displacement() + self.kernel.dropped_constant
        if not displacement.any():
            return self.biases.copy()
        shifts = [displacement[None, terms.support] @ terms.coefficients for terms in self._groups]
        return add_up(self._groups, self.biases, 1, lambda index: -shifts[index])[:, 0]

    def weights(self) -> Floats:
        """w for each output, where the kernel is the dot product."""
        sums = [
            points.combination(terms.coefficients)
            for points, terms in zip(self._group_points, self._groups, strict=True)
        ]
        return add_up(self._groups, np.zeros(len(self.biases)), len(sums[0]), sums.__getitem__)

    def with_support(self, support: Points) -> Self:
        return type(self)(self.kernel, support, self.table, self.edges, self.biases)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.kernel, self.support, self.table, self.edges, self.biases)

    def _decide_signs(self, points: Points) -> Floats:
        """Values in float32, and again in float64 for rows where its error could change a sign."""
        single = points.single()
        sampled = () if single is None else (points, self.support)
        errors = [sample_kernel(self.kernel, some).entry_error for some in sampled]
        if single is None or not all(errors):
            return self._decide(points, self._group_points)
        values = self._decide(single, [group.single() for group in self._group_points])
        sizes = [np.abs(terms.coefficients).sum(axis=0, keepdims=True) for terms in self._groups]
        masses = add_up(self._groups, np.zeros(len(values)), 1, sizes.__getitem__)
        unsure = np.flatnonzero((np.abs(values) <= max(errors) * masses).any(axis=0))
        values[:, unsure] = self._decide(points.take(unsure), self._group_points)
        return values

    def _decide(self, points: Any, supports: list[Any]) -> Floats:
        def product(index: int) -> Floats:
            coefficients = self._groups[index].coefficients
            return kernel_product(self.kernel, points, supports[index], coefficients)

        return add_up(self._groups, self.biases, len(points), product)

    @cached_property
    def _groups(self) -> list[Terms]:
        return group_terms(self.table[None], self.edges)

    @cached_property
    def _group_points(self) -> list[Points]:
        return [self.support.take(terms.support) for terms in self._groups]
