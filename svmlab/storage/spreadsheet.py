"""CSV files that are safe to open in a spreadsheet."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_numeric_dtype

FORMULA = r"^(?:[\t\r]|\s*[-+=@])"
HARMLESS = r"^[-+](?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)?$"
NEEDS_QUOTES = r'[",\r\n]'
TEXT = pa.large_string()


def csv_file(table: pd.DataFrame) -> bytes:
    return csv_header(table.columns) + csv_lines(table)


def csv_header(names: Iterable[object]) -> bytes:
    return (",".join(_text_cells(list(map(str, names))).to_pylist()) + "\n").encode()


def csv_lines(table: pd.DataFrame) -> bytes:
    """Built a column at a time, which is several times as fast as pandas' writer."""
    if table.empty:
        return b""
    columns = [_cells(column).fill_null("") for _, column in table.items()]
    whole = pa.LargeListArray.from_arrays([0, len(table)], _joined(*columns, between=","))
    return pc.binary_join(whole, pa.scalar("\n", TEXT))[0].as_buffer().to_pybytes() + b"\n"


def _cells(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return _cells(column.cat.categories.to_series()).take(pa.array(codes, mask=codes < 0))
    if is_numeric_dtype(column) and isinstance(column.dtype, np.dtype):
        return pa.array(column.to_numpy(), from_pandas=True).cast(TEXT)
    return _text_cells(column.astype("string"))


def _text_cells(texts: Any) -> pa.Array:
    """An apostrophe goes before text that a spreadsheet would run as a formula."""
    cells = pa.array(texts, TEXT)
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    if pc.all(pc.ascii_is_alnum(cells)).as_py():  # As ids are. Patterns are slow to try.
        return cells
    if pc.any(suspect := pc.match_substring_regex(cells, FORMULA)).as_py():
        is_formula = pc.and_not(suspect, pc.match_substring_regex(cells, HARMLESS))
        cells = pc.if_else(is_formula, _joined("'", cells), cells)
    if pc.any(needs_quotes := pc.match_substring_regex(cells, NEEDS_QUOTES)).as_py():
        quoted = _joined('"', pc.replace_substring(cells, '"', '""'), '"')
        cells = pc.if_else(needs_quotes, quoted, cells)
    return cells


def _joined(*parts: Any, between: str = "") -> pa.Array:
    typed = [pa.scalar(each, TEXT) if isinstance(each, str) else each for each in (*parts, between)]
    return pc.binary_join_element_wise(*typed)
