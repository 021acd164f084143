"""The perceptron's passes over the rows, on features (primal) or on the kernel matrix (dual)."""

from abc import ABC, abstractmethod
from typing import final

import numpy as np

from svmlab.core.arrays import Floats, Indices, tiles
from svmlab.core.compiled import prefetch, vectorised
from svmlab.core.gram import Gram
from svmlab.core.loops import dot

BLOCK = 256
# In a shuffled order, each row of features would wait for memory unless fetched this far ahead.
AHEAD = 8


class Learner(ABC):
    """A mistake on row i adds steps[i] times that row, which has the sign of its label.

    The bias is the weight of a constant feature, whose square is `constant`.
    """

    def __init__(self, steps: Floats, most_updates: int) -> None:
        self.steps, self.most_updates = steps, most_updates
        self.mistakes = np.zeros(len(steps), int)

    @abstractmethod
    def values(self) -> Floats:
        """f at each row."""

    @abstractmethod
    def learn(self, orders: Indices, count: int) -> int:
        """Make up to `count` passes, taking the orders in turn. Returns how many had a mistake."""

    @property
    def updates_left(self) -> int:
        return self.most_updates - int(self.mistakes.sum())


@final
class HeldLearner(Learner):
    """Both forms add a line of `matrix` to `total`: features to w, or kernel values to f."""

    def __init__(
        self, steps: Floats, most_updates: int, matrix: Floats, total: Floats, primal: bool
    ) -> None:
        super().__init__(steps, most_updates)
        self._matrix, self._total, self._primal = np.ascontiguousarray(matrix), total, primal

    def values(self) -> Floats:
        return self._matrix @ self._total if self._primal else self._total

    def learn(self, orders: Indices, count: int) -> int:
        model = self._matrix, self._total, self._primal
        return _passes(*model, self.steps, self.mistakes, orders, count, self.updates_left)


@final
class StreamedLearner(Learner):
    """The dual form, a block of rows at a time, on a matrix that is too large to hold."""

    def __init__(
        self, steps: Floats, most_updates: int, gram: Gram, rows: Indices, constant: float
    ) -> None:
        super().__init__(steps, most_updates)
        self._gram, self._rows, self._constant = gram, rows, constant
        self._fitted = np.zeros(gram.size)

    def add(self, variables: Indices, change: Floats, bias: float) -> None:
        self._gram.add_rows(self._fitted, self._rows[variables], change)
        self._fitted += bias

    def values(self) -> Floats:
        return self._fitted[self._rows]

    def learn(self, orders: Indices, count: int) -> int:
        for number in range(count):
            order, left = orders[number % len(orders)], self.updates_left
            for block in tiles(len(order), BLOCK):
                self._learn_block(order[block])
            if self.updates_left == left:
                return number
        return count

    def _learn_block(self, chosen: Indices) -> None:
        rows, steps, wrong = self._rows[chosen], self.steps[chosen], np.zeros(len(chosen), int)
        K, in_order = self._gram.values(rows, rows) + self._constant, np.arange(len(chosen))[None]
        _passes(K, self._fitted[rows], False, steps, wrong, in_order, 1, self.updates_left)
        self.mistakes[chosen] += wrong
        if wrong.any():
            self.add(chosen[wrong > 0], steps[wrong > 0], self._constant * (steps @ wrong))


@vectorised
def _passes(
    matrix: Floats,
    total: Floats,
    primal: bool,
    steps: Floats,
    mistakes: Indices,
    orders: Indices,
    count: int,
    updates_left: int,
) -> int:
    for number in range(count):
        before = updates_left
        order = orders[number % len(orders)]
        for place in range(len(order)):
            i = np.uint64(order[place])
            if primal and place + AHEAD < len(order):
                soon = matrix[order[place + AHEAD]]
                for t in range(0, len(soon), 8):
                    prefetch(soon, t)
            step = steps[i]
            if step * (dot(matrix[i], total) if primal else total[i]) <= 0 and updates_left:
                line = matrix[i]
                for t in range(len(total)):
                    total[t] += step * line[t]
                mistakes[i] += 1
                updates_left -= 1
        if updates_left == before:
            return number
    return count
