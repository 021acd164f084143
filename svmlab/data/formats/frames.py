"""Data frames and arrays, as a caller in Python hands them over."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from svmlab.data.cells import Cells
from svmlab.data.grid import Grid, check_names
from svmlab.data.schema import unnamed

SOURCE = "The data"


def grid_of(frame: pd.DataFrame) -> Grid:
    """Columns that are only numbered count as having no header."""
    has_header = not all(isinstance(name, int | np.integer) for name in frame.columns)
    if has_header and frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    names = [str(name) if has_header else unnamed(p) for p, name in enumerate(frame.columns)]
    check_names(SOURCE, names)
    columns = {name: _cells(column) for name, (_, column) in zip(names, frame.items(), strict=True)}
    return Grid(SOURCE, columns, np.arange(1, len(frame) + 1), has_header, "data frame")


def _cells(column: pd.Series) -> Cells:
    def array() -> Any:
        try:
            typed = pa.array(column, from_pandas=True)
            if not (pa.types.is_nested(typed.type) or isinstance(typed.type, pa.BaseExtensionType)):
                return typed
        except (pa.ArrowException, TypeError, OverflowError):
            pass
        return pa.array(list(map(str, column)), pa.string(), mask=column.isna().to_numpy())

    return Cells(array, has_levels=isinstance(column.dtype, pd.CategoricalDtype))
