"""Parquet files, through Arrow."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from svmlab.core.errors import UserError
from svmlab.data.cells import Cells
from svmlab.data.grid import Grid, check_names, check_shape
from svmlab.data.source import Source

CELLS_PER_GRID = 2_000_000


def read_parquet(source: Source) -> Iterator[Grid]:
    try:
        yield from _grids(source)
    except UserError:
        raise
    except (pa.ArrowException, ValueError, TypeError, AttributeError) as error:
        raise UserError(f"Cannot read the Parquet file {source.path}: {error}") from error


def _grids(source: Source) -> Iterator[Grid]:
    whole = source.whole
    stream = source.random_access()
    file = parquet.ParquetFile(stream)
    names, types, metadata = file.schema_arrow.names, file.schema_arrow.types, file.metadata
    check_names(source.path, names)
    if whole:
        check_shape(source.path, metadata.num_rows, len(names))
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        source.check_size(sum(group.total_byte_size for group in groups))
    # Text is mostly stored as codes already, and need not be spelt out only to be coded again.
    texts = [n for n, t in zip(names, types, strict=True) if t in (pa.string(), pa.large_string())]
    file = parquet.ParquetFile(stream, metadata=metadata, read_dictionary=texts)
    n_rows = max(1, CELLS_PER_GRID // max(1, len(names)))
    tables = (
        [file.read(use_threads=False)] if whole else file.iter_batches(n_rows, use_threads=False)
    )
    # pandas stores its index last, where it would be taken for the target.
    index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    index_first = sorted(names, key=lambda name: name not in index)
    done = 0
    for table in tables:
        columns = dict(zip(names, map(_cells, table.columns, types), strict=True))
        columns = {name: columns[name] for name in index_first}
        yield Grid(str(source.path), columns, np.arange(len(table)) + done + 1, True, "Parquet")
        done += len(table)


def _cells(array: pa.Array, type_: pa.DataType) -> Cells:
    """Lists, records and bytes are shown as Python would write them, and only if they are used."""
    array.validate(full=True)
    if (
        pa.types.is_nested(type_)
        or "binary" in str(type_)
        or isinstance(type_, pa.BaseExtensionType)
    ):
        return Cells(lambda: pa.array([_text(value) for value in array.to_pylist()], pa.string()))
    return Cells(array, has_levels=pa.types.is_dictionary(type_))


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value or "")
