"""What every table format is read into: named columns of cells, with numbered rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from svmlab.core.arrays import Indices
from svmlab.core.errors import UserError, unknown
from svmlab.data import limits
from svmlab.data.cells import Cells
from svmlab.data.numerals import Mark
from svmlab.data.spellings import essence

COLUMNS_RANKED = 20


@dataclass(frozen=True, eq=False)
class Grid:
    """All of a file's rows, or a run of them. `source` names the file in messages.

    `mark` is the decimal mark that its first rows prove.
    A sparse format also gives a `matrix`, in which the `matrix_columns` can be used as they are.
    """

    source: str
    columns: Mapping[str, Cells]
    numbers: Indices
    has_header: bool
    description: str
    mark: Mark | None = None
    delimiter: str | None = None
    n_notes: int = 0
    matrix: sparse.csr_matrix | None = None
    matrix_columns: Mapping[str, int] | None = None

    def __len__(self) -> int:
        return len(self.numbers)

    def find(self, name: str) -> str | None:
        """The column of this name, or else the only one that differs in case or spaces alone."""
        return name if name in self.columns else self._by_essence.get(essence(name))

    def column(self, name_or_number: str | int) -> str:
        """The name of the column that the user means."""
        given, names = str(name_or_number), list(self.columns)
        if (found := self.find(given)) is not None:
            return found
        if given.isdecimal() and len(given) < 10 and 1 <= int(given) <= len(names):
            return names[int(given) - 1]
        raise UserError(
            f"{self.source}: {unknown('column', given, names)} Or give a number, 1 to {len(names)}."
        )

    def take(self, rows: Indices) -> Self:
        if len(rows) == len(self):
            return self
        columns = {name: cells.take(rows) for name, cells in self.columns.items()}
        matrix = None if self.matrix is None else self.matrix[rows]
        return replace(self, columns=columns, numbers=self.numbers[rows], matrix=matrix)

    def without(self, rows: Indices) -> Self:
        return self.take(np.delete(np.arange(len(self)), rows)) if len(rows) else self

    def rows_holding(self, texts: Iterable[str]) -> Indices:
        """The rows whose cells are these. Each column looks only at those still in question."""
        rows = None
        pairs = zip(self.columns.values(), texts, strict=False)
        quickest_first = sorted(islice(pairs, COLUMNS_RANKED), key=lambda p: not p[0].is_packed)
        for cells, text in chain(quickest_first, pairs):
            matches = np.flatnonzero(cells.equals(text, rows))
            rows = matches if rows is None else rows[matches]
            if not len(rows):
                break
        return np.arange(len(self)) if rows is None else rows

    def place(self, row: int, name: str) -> str:
        return f"{self.source}, row {self.numbers[row]}, column {name!r}"

    @cached_property
    def _by_essence(self) -> dict[str, str | None]:
        found: dict[str, str | None] = {}
        for name in self.columns:
            found[essence(name)] = None if essence(name) in found else name
        return found


def joined(parts: Iterable[Grid]) -> Grid:
    """One grid from the runs of a file's rows."""
    grids, n_rows = [], 0
    for grid in parts:
        grids.append(grid)
        n_rows += len(grid)
        if grid.matrix is None:
            check_shape(grid.source, n_rows, len(grid.columns))
    if len(grids) == 1:
        return grids[0]
    columns = {
        name: Cells(_chained(grid.columns[name].array for grid in grids), cells.has_levels)
        for name, cells in grids[0].columns.items()
    }
    numbers = np.concatenate([grid.numbers for grid in grids])
    return replace(
        grids[0], columns=columns, numbers=numbers, n_notes=sum(g.n_notes for g in grids)
    )


def check_shape(source: object, n_rows: int, n_columns: int) -> None:
    if n_columns > limits.MOST_COLUMNS:
        raise UserError(
            f"{source} has {n_columns:,} columns, and the limit is {limits.MOST_COLUMNS:,}. "
            "Keep fewer, or save it in the LIBSVM format."
        )
    if n_rows * n_columns > limits.MOST_CELLS:
        raise UserError(
            f"{source} has more than {limits.MOST_CELLS:,} cells, which is the limit. "
            "Use a sample of its rows, or the LIBSVM format if most cells are zero."
        )


def check_names(source: object, names: list[str]) -> None:
    check_shape(source, 0, len(names))
    seen = set()
    for name in names:
        if name in seen:
            raise UserError(f"{source} has two columns named {name!r}. Rename one.")
        seen.add(name)


def _chained(arrays: Iterable[pa.Array | pa.ChunkedArray]) -> pa.ChunkedArray:
    parts = [part for each in arrays for part in getattr(each, "chunks", [each])]
    if len({part.type for part in parts}) > 1:
        parts = [part.cast(pa.string()) for part in parts]
    return pa.chunked_array(parts)
