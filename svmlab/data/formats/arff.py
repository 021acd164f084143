"""Weka's ARFF files, dense or sparse, through liac-arff."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import arff
import numpy as np
import pyarrow as pa
from scipy import sparse

from svmlab.core.errors import UserError
from svmlab.data.cells import Cells
from svmlab.data.grid import Grid, check_names

# The reader has no dates, and would cut the fraction off a value declared whole.
RETYPED = re.compile(r"""(@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)(date|integer)\b.*""", re.I)
CELLS_PER_GRID = 100_000
# Rows that die young spare the garbage collector, which pays where the grids are joined anyway.
CELLS_PER_JOINED_GRID = 10_000
UNREADABLE = (arff.ArffException, ValueError, TypeError, IndexError, OverflowError, StopIteration)

Attributes = list[tuple[str, Any]]


class _Lines:
    """Counts the lines as the reader takes them, since it does not say where a row is."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.number = 0
        self._counted = self._count(lines)

    def __iter__(self) -> Iterator[str]:
        return self._counted

    def _count(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            self.number += 1
            yield line


def _opening(lines: Iterator[str]) -> list[str]:
    """The header, as the reader takes it, and the lines up to the first row."""
    opening, in_header = [], True
    for line in map(str.strip, lines):
        if in_header and (found := RETYPED.match(line)):
            line = found[1] + ("string" if found[2].lower() == "date" else "numeric")
        opening.append(line.replace("\t", " ") if in_header else line)
        if not in_header and line and not line.startswith("%"):
            break
        in_header &= not line.lower().startswith("@data")
    return opening


def read_arff(path: Path, blocks: Iterable[bytes], whole: bool) -> Iterator[Grid]:
    rest = chain.from_iterable(io.StringIO(block.decode()) for block in blocks)
    opening = _opening(rest)
    lines, is_sparse = _Lines(chain(opening, rest)), opening[-1].startswith("{")
    try:
        form = arff.LOD_GEN if is_sparse else arff.DENSE_GEN
        content = arff.load(lines, encode_nominal=True, return_type=form)
        attributes = content["attributes"]
        check_names(path, [name for name, _ in attributes])
        numbered = ((lines.number, row) for row in content["data"])
        n_cells = CELLS_PER_JOINED_GRID if whole else CELLS_PER_GRID
        n_rows = None if whole and is_sparse else max(200, n_cells // max(1, len(attributes)))
        while attributes and (batch := list(islice(numbered, n_rows))):
            numbers, rows = zip(*batch, strict=True)
            make = _sparse_grid if is_sparse else _dense_grid
            yield make(str(path), attributes, rows, np.array(numbers))
    except UserError:
        raise
    except UNREADABLE as error:
        raise UserError(f"{path}, row {lines.number}, is not ARFF: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    # The reader's messages are templates, filled with a line number that it may not know.
    message = getattr(error, "message", None) or str(error)
    return re.sub(r",? (?:at|in) line %d", "", message)[:200]


def _dense_grid(source: str, attributes: Attributes, rows: Any, numbers: Any) -> Grid:
    columns = {
        name: _cells(values, declared)
        for (name, declared), values in zip(attributes, zip(*rows, strict=True), strict=True)
    }
    return Grid(source, columns, numbers, True, "ARFF")


def _cells(values: Any, declared: Any) -> Cells:
    if isinstance(declared, list):
        levels = pa.array([str(level or "") for level in declared], pa.string())
        return Cells(pa.DictionaryArray.from_arrays(pa.array(values, pa.int32()), levels), True)
    return Cells(pa.array(values, pa.string() if declared == "STRING" else pa.float64()))


def _sparse_grid(source: str, attributes: Attributes, rows: Any, numbers: Any) -> Grid:
    """A column is made only if it is asked for. An entry that a row leaves out is zero."""
    strings = [place for place, (_, declared) in enumerate(attributes) if declared == "STRING"]
    texts = {place: [row.pop(place, "") for row in rows] for place in strings}
    starts = np.cumsum([0, *map(len, rows)])
    places = np.fromiter(chain.from_iterable(rows), dtype=np.int32)
    values = np.array(list(chain.from_iterable(map(dict.values, rows))), dtype=float)
    matrix = sparse.csr_matrix((values, places, starts), shape=(len(rows), len(attributes)))
    matrix.check_format()
    matrix.sort_indices()

    def column(place: int) -> pa.Array:
        values: Any = texts.get(place) or pa.array(
            by_column[:, [place]].toarray()[:, 0], from_pandas=True
        )
        declared = attributes[place][1]
        return _cells(
            values.cast(pa.int32()) if isinstance(declared, list) else values, declared
        ).array

    by_column = matrix.tocsc()
    has_gaps = set(matrix.indices[~np.isfinite(matrix.data)].tolist())
    columns = {
        name: Cells(partial(column, place), isinstance(declared, list))
        for place, (name, declared) in enumerate(attributes)
    }
    usable = {
        name: place
        for place, (name, declared) in enumerate(attributes)
        if declared in ("NUMERIC", "REAL", ["0", "1"]) and place not in has_gaps
    }
    return Grid(source, columns, numbers, True, "sparse ARFF", matrix=matrix, matrix_columns=usable)
