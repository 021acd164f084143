"""A kernel matrix that the user has computed."""

from dataclasses import dataclass, replace
from typing import Any, Self, final

import numpy as np
from scipy import sparse

from svmlab.core.arrays import Floats, Indices, Rows
from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.core.kernel import PreparedKernel
from svmlab.core.loops import gather
from svmlab.core.points import Points
from svmlab.registry import register


@register("precomputed")
@final
@dataclass(frozen=True)
class Precomputed(PreparedKernel):
    """The data is the kernel matrix: each row holds K against every row of the training file.

    As in LIBSVM, a row begins with its own number, from 1. So rows can be split like any others.
    """

    input = Input.SIMILARITIES

    def points(self, X: Rows, balanced: bool) -> Points:
        table = _table(X)
        numbers, n_others = table[:, 0], table.shape[1] - 1
        if (wrong := ~np.isin(numbers, np.arange(1, n_others + 1))).any():
            raise UserError(
                "kernel=precomputed needs a kernel matrix: each row's own number, from 1 to "
                f"{n_others}, then its values against all the rows. One begins with "
                f"{numbers[wrong][0]:g}. For a table of features, use another kernel."
            )
        return Numbered(table, np.arange(len(table)), numbers.astype(np.int64))


@final
@dataclass(frozen=True, eq=False)
class Numbered(Points):
    """Point i has its values in the line lines[i] of `table`, and is column numbers[i] of any."""

    table: Floats
    lines: Indices
    numbers: Indices

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Indices | slice) -> Self:
        return replace(self, lines=self.lines[rows], numbers=self.numbers[rows])

    def place(self, X: Rows) -> Self:
        table = _table(X)
        if table.shape[1] != self.width:
            raise UserError(
                f"Each row needs its number and then {self.width - 1} kernel values, one for each "
                f"training row. These have {table.shape[1] - 1}."
            )
        return type(self)(table, np.arange(len(table)), np.zeros(len(table), np.int64))

    def base(self, others: Self, columns: slice) -> Floats:
        numbers = np.ascontiguousarray(others.numbers[columns])
        out = np.empty((len(self), len(numbers)))
        gather(self.table, np.ascontiguousarray(self.lines), numbers, out)
        return out

    def diagonal(self) -> Floats:
        return self.table[self.lines, self.numbers]

    @property
    def width(self) -> int:
        return self.table.shape[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.table[self.lines], np.arange(len(self)), self.numbers)


def _table(X: Rows) -> Floats:
    return np.array(X.toarray() if sparse.issparse(X) else X, float, order="C")
