"""CSV files that are safe to open in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd
from pandas.api.types import is_numeric_dtype

from svmlab.data.cells import NUMBER

FORMULA = re.compile(r"[\t\r]|\s*[-+=@]")
HARMLESS = re.compile(rf"[-+]|{NUMBER}")


def escape(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(cell, str) and FORMULA.match(cell) and not HARMLESS.fullmatch(cell):
        return f"'{cell}"
    return cell


def write_csv(table: pd.DataFrame, path: Path) -> None:
    escaped = {
        name: column.map({cell: escape(cell) for cell in column.unique()})
        for name, column in table.items()
        if not is_numeric_dtype(column)
    }
    table.assign(**escaped).to_csv(path, index=False, lineterminator="\n")
