"""From delimited text to a grid of cells with named columns and numbered rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from svmlab.core.errors import UserError, unknown
from svmlab.data.cells import GAPS, look_numeric, mostly_numeric, present, shows_decimal_commas

# Rarest in ordinary text first: that one wins where two split the rows equally well.
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
ROWS_SNIFFED = 500
ARFF_HEADER = re.compile(r"^@relation\s", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Grid:
    """Text cells, indexed by row number. A column with no name is called `column N`."""

    path: Path
    cells: pd.DataFrame
    names_by_number: dict[str, str]
    has_header: bool
    delimiter: str
    decimal_comma: bool

    def column(self, name_or_number: str | int) -> str:
        """The name of the column that the user means."""
        given = str(name_or_number)
        if given in self.cells:
            return given
        if given in self.names_by_number:
            return self.names_by_number[given]
        last = max(self.names_by_number, key=int)
        raise UserError(
            f"{self.path}: {unknown('column', given, self.cells)} Or give a number, 1 to {last}."
        )

    def describe(self) -> str:
        header = "a header" if self.has_header else "no header"
        decimals = ", decimal commas" if self.decimal_comma else ""
        return f"table with {DELIMITERS[self.delimiter]}{decimals} and {header} (dataset.header)"


def read_grid(path: Path, text: str, header: bool | None, known_names: set[str]) -> Grid:
    """Split the text. If `header` is None, a known name or else the cells' kinds decide it."""
    if ARFF_HEADER.search(text):
        raise UserError(f"{path} is an ARFF file. Save it as CSV or in the LIBSVM format.")
    delimiter = max(DELIMITERS, key=lambda candidate: _evenness(text, candidate))
    cells = _rectangle(path, dict(_records(path, text, delimiter)), delimiter)
    cells = cells.loc[:, (cells != "").any()]
    if len(cells.columns) < 2:
        raise UserError(
            f"{path} is neither a LIBSVM file nor a table with two or more columns, "
            "separated by commas, semicolons or tabs."
        )
    if header is None:
        named = any(cell in known_names and not cell.isdigit() for cell in cells.iloc[0])
        header = named or _starts_with_header(path, cells)
    names = {str(index + 1): f"column {index + 1}" for index in cells.columns}
    if header:
        _check_header(path, cells)
        names = {
            number: given or default
            for (number, default), given in zip(names.items(), cells.iloc[0], strict=True)
        }
        cells = cells.iloc[1:]
    cells = cells.set_axis(list(names.values()), axis="columns")
    decimal_comma = any(shows_decimal_commas(cells[name]) for name in cells)
    return Grid(path, cells, names, header, delimiter, decimal_comma)


def _reader(text: str, delimiter: str, strict: bool) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _evenness(text: str, delimiter: str) -> float:
    """The share of the first rows that the delimiter cuts into the same two or more cells."""
    try:
        rows = islice(_reader(text, delimiter, strict=False), ROWS_SNIFFED)
        widths = Counter(len(row) for row in rows if any(row))
    except csv.Error:
        return 0.0
    return max((n / widths.total() for width, n in widths.items() if width > 1), default=0.0)


def _records(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    number = 0
    try:
        for number, record in enumerate(_reader(text, delimiter, strict=True), start=1):
            cells = [cell.strip() for cell in record]
            if any(cells):
                yield number, cells
    except csv.Error as error:
        raise UserError(f"{path}, row {number + 1}, has a misplaced quote: {error}.") from error


def _rectangle(path: Path, records: dict[int, list[str]], delimiter: str) -> pd.DataFrame:
    if not records:
        raise UserError(f"{path} holds no rows.")
    width = Counter(map(len, records.values())).most_common(1)[0][0]
    for number, cells in records.items():
        if len(cells) < width or any(cells[width:]):
            raise UserError(
                f"{path}, row {number}, has {len(cells)} cell(s) between {DELIMITERS[delimiter]}, "
                f"and most rows have {width}. Mend that row, or remove it if it is a title or note."
            )
    rows = [cells[:width] for cells in records.values()]
    return pd.DataFrame(rows, index=list(records), dtype=object)


def _starts_with_header(path: Path, cells: pd.DataFrame) -> bool:
    """Let each column say whether its first cell is like the cells below it."""
    first, below = cells.iloc[0], cells.iloc[1:ROWS_SNIFFED]
    counted = [[str(start + i) for i in range(len(first) - 1)] for start in (0, 1)]
    if len(first) > 3 and list(first)[:-1] in counted:
        return True  # A data frame's default names.
    below = below[(below != first).any(axis="columns")]
    as_name = as_data = 0
    for index, is_number in look_numeric(first).items():
        column = present(below[index])
        if first[index] in GAPS:
            continue
        if mostly_numeric(column):
            as_data += is_number
            as_name += not is_number
        elif (column == first[index]).any():
            as_data += 1
        elif column.duplicated(keep=False).all():
            as_name += 1
    if as_name and as_data:
        raise UserError(
            f"{path}, row {cells.index[0]}, looks partly like column names and partly like data. "
            "Say which with dataset.header=true or dataset.header=false."
        )
    return not as_data


def _check_header(path: Path, cells: pd.DataFrame) -> None:
    first, below = cells.iloc[0], cells.iloc[1:]
    named = first[first != ""]
    if below.empty:
        raise UserError(f"{path} has a header and no rows.")
    if len(named) == 1 and len(first) > 2:
        raise UserError(f"{path}, row {cells.index[0]}, looks like a title. Remove it.")
    if named.duplicated().any():
        twice = named[named.duplicated()].iloc[0]
        raise UserError(f"{path} has two columns named {twice!r}. Rename one.")
    if (repeats := (below == first).all(axis="columns")).any():
        raise UserError(f"{path}, row {repeats.idxmax()}, repeats the header. Remove it.")
