"""New data, from a file or from Python, read as the training data was."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.data.batch import Batch, as_trained, gathered_into_sets, sparse_batch, table_batch
from svmlab.data.dataset import Rows
from svmlab.data.dates import day_order
from svmlab.data.formats.detect import read_parts
from svmlab.data.formats.frames import SOURCE, grid_of
from svmlab.data.formats.header import Expected
from svmlab.data.formats.libsvm import SparseRows
from svmlab.data.grid import Grid, joined
from svmlab.data.matching import match_columns
from svmlab.data.numerals import Mark
from svmlab.data.options import FileOptions
from svmlab.data.schema import Column, Kind, Schema, unnamed
from svmlab.data.values import Values

AS_GUESSED = FileOptions()
DENSE_CELLS_PER_BATCH = 4_000_000


def read_batches(schema: Schema, path: Path, options: FileOptions = AS_GUESSED) -> Iterator[Batch]:
    """Text and Parquet files stream, unless the kernel compares sets, whose rows may lie apart."""
    whole = schema.form is Input.SETS
    parts: Iterator[Any] = read_parts(path, options, Expected.like(schema), whole)
    first = next(parts)
    parts = chain([first], parts)
    if isinstance(first, SparseRows):
        return (sparse_batch(piece, schema) for part in parts for piece in _pieces(part, schema))
    mark = mark_of(first, schema, options)
    names = match_columns(first, _as_table(schema, first))
    schema = with_own_day_order(schema, first, names)
    grids = [joined(parts)] if whole else parts
    return (grid_batch(Values(grid, options, mark), schema, names) for grid in grids)


def batch_of(schema: Schema, data: Any) -> Batch:
    """From a data frame, a matrix, or a list of rows, of strings or of sets."""
    if isinstance(data, str | bytes | Path) or not hasattr(data, "__len__"):
        raise UserError(f"Expected a data frame, an array or a list, not {type(data).__name__}.")
    if schema.form is Input.SETS and not isinstance(data, pd.DataFrame):
        return _unlabelled(_sets(data, len(schema.features)))
    if (not schema.columns or schema.is_sparse) and (
        sparse.issparse(data) or isinstance(data, np.ndarray)
    ):
        return _unlabelled(Rows.of(as_trained(_matrix(data, schema), schema)))
    try:
        frame = pd.DataFrame(data.toarray() if sparse.issparse(data) else data)
    except (ValueError, TypeError) as error:
        raise UserError(f"{SOURCE} is not a table: {error}") from error
    if not len(frame):
        raise UserError(f"{SOURCE} holds no rows.")
    grid = grid_of(frame)
    values = Values(grid, AS_GUESSED, schema.decimal)
    names = match_columns(grid, _as_table(schema, grid))
    return grid_batch(values, with_own_day_order(schema, grid, names), names)


def mark_of(grid: Grid, schema: Schema, options: FileOptions) -> Mark | None:
    return options.decimal or grid.mark or schema.decimal_with(grid.delimiter)


def with_own_day_order(schema: Schema, grid: Grid, names: dict[str, str]) -> Schema:
    """Where a later file's dates show whether the day comes first, that outweighs training's."""

    def adapted(column: Column) -> Column:
        if column.kind is not Kind.DATE or (cells := grid.columns[names[column.name]]).is_date:
            return column
        dayfirst, _ = day_order(cells.coded.distinct)
        return column if dayfirst is None else replace(column, dayfirst=dayfirst)

    return replace(schema, columns=tuple(map(adapted, schema.columns)))


def grid_batch(values: Values, schema: Schema, names: dict[str, str]) -> Batch:
    if schema.columns:
        batch = table_batch(values, schema, names)
        is_sets = schema.form is Input.SETS
        return gathered_into_sets(batch, schema, values.grid.source) if is_sets else batch
    batch = table_batch(values, _as_table(schema, values.grid), names)
    features = batch.rows.features
    X = as_trained(features if schema.is_sparse else features.to_numpy(), schema)
    return replace(batch, rows=replace(batch.rows, features=X))


def _as_table(schema: Schema, grid: Grid) -> Schema:
    """For a model trained on LIBSVM data, a table has a column for each index."""
    if schema.columns:
        return schema
    if len(grid.columns) != schema.width:
        raise UserError(
            f"{grid.source} has {len(grid.columns):,} column(s). The model was trained on LIBSVM "
            f"data, and needs such a file, or a table of its {schema.width:,} feature(s) alone."
        )
    columns = tuple(Column(unnamed(place)) for place in range(schema.width))
    return Schema(columns, has_header=False, is_sparse=schema.is_sparse)


def _pieces(part: SparseRows, schema: Schema) -> Iterator[SparseRows]:
    """Short lines could otherwise become a large dense batch."""
    n_rows = len(part.numbers)
    step = n_rows if schema.is_sparse else max(1, DENSE_CELLS_PER_BATCH // max(1, schema.width))
    for start in range(0, n_rows, step):
        rows = slice(start, start + step)
        cut = {
            name: v[rows] for name, v in vars(part).items() if name != "source" and v is not None
        }
        yield part if step >= n_rows else replace(part, **cut)


def _matrix(data: Any, schema: Schema) -> Any:
    width = schema.width or len(schema.features)
    if data.ndim != 2 or data.shape[1] != width or not data.shape[0]:
        raise UserError(
            f"{SOURCE} has the shape {data.shape}, and needs rows of {width:,} numbers."
        )
    try:
        X = sparse.csr_matrix(data, dtype=float) if sparse.issparse(data) else data.astype(float)
    except (ValueError, TypeError) as error:
        raise UserError(f"{SOURCE} must hold numbers: {error}") from error
    entries = X.data if sparse.issparse(X) else X
    has_fills = not schema.is_sparse and schema.form is Input.VECTORS
    if np.isinf(entries).any() or (not has_fills and np.isnan(entries).any()):
        raise UserError(f"{SOURCE} holds a value that is not a finite number.")
    return X


def _sets(data: Any, width: int) -> Rows:
    wanted = f"{SOURCE} must be a list of sets, each with one or more rows of {width} numbers"
    try:
        rows = Rows.of_sets(data)
    except (ValueError, TypeError) as error:
        raise UserError(f"{wanted}: {error}") from error
    sets = rows.features.iloc[:, 0].tolist()
    if not sets or any(s.shape[1:] != (width,) or not len(s) or np.isinf(s).any() for s in sets):
        raise UserError(f"{wanted}.")
    return rows


def _unlabelled(rows: Rows) -> Batch:
    return Batch(rows, np.zeros(len(rows), dtype=bool), pd.DataFrame(index=range(len(rows))))
