"""Where a table starts and ends in a sheet or a text file, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, repeat
from typing import Self

import numpy as np
import pyarrow as pa

from svmlab.core.errors import UserError
from svmlab.data.cells import BLANKS, NUMBER_GAPS
from svmlab.data.dates import DATE
from svmlab.data.grid import Grid, check_names, check_shape
from svmlab.data.numerals import Mark, looks_numeric, shown_mark
from svmlab.data.options import FileOptions
from svmlab.data.schema import Kind, Role, Schema, unnamed
from svmlab.data.spellings import composed, essence
from svmlab.data.totals import LONGEST_FOOTER

ROWS_SNIFFED = 200
COLUMNS_JUDGED = 60
ROWS_JUDGED = 20
CLEAR_MAJORITY = 4
TOTAL = re.compile(r"(?:grand )?totals?:?|sum:?", re.IGNORECASE)


@dataclass(frozen=True)
class Expected:
    """What is known of a file before it is read: names from the user, or a training file's."""

    names: frozenset[str] = frozenset()
    schema: Schema | None = None
    needs_spellings: bool = False

    @classmethod
    def like(cls, schema: Schema) -> Self:
        used = schema.having(Role.FEATURE, Role.TARGET)
        return cls(frozenset(column.name for column in used), schema)

    @property
    def may_be_one_column(self) -> bool:
        return self.schema is not None and (self.schema.width or len(self.schema.features)) == 1

    def may_lose_spelling(self, layout: "Layout") -> set[str]:
        """The columns whose numbers are needed only as values, and not as they were typed."""
        if self.schema is None:
            return set() if self.needs_spellings else set(layout.names)
        if not layout.header and len(layout.names) != len(self.schema.columns):
            return set()
        names = [column.name for column in self.schema.columns]
        if self.schema.has_header != bool(layout.header) and layout.names != names:
            return set()
        return {column.name for column in self.schema.columns if column.kind is Kind.NUMBER}


@dataclass(frozen=True)
class Layout:
    """The rows start at record `start`, from 0. Each needs `needed` cells; the rest are empty."""

    start: int
    names: list[str]
    header: list[str] | None
    needed: int
    n_titles: int

    def describe(self) -> str:
        titles = f", under {self.n_titles} title row(s) (dataset.skip_rows)" * bool(self.n_titles)
        return f"{'a' if self.header else 'no'} header (dataset.header){titles}"


def find_layout(
    source: object, records: Sequence[Sequence[str]], options: FileOptions, expected: Expected
) -> Layout:
    """`records` are the file's first, with the empty ones."""
    check_shape(source, 0, max(map(len, records), default=0))
    trimmed = ([cell.strip(BLANKS) for cell in record] for record in records)
    rows = {
        place: row
        for place, row in enumerate(trimmed)
        if any(row) and place >= (options.skip_rows or 0)
    }
    if not rows:
        raise UserError(f"{source} holds no rows.")
    lengths = Counter(len(row) for row in rows.values() if _filled(row) > 1) or Counter(
        map(len, rows.values())
    )
    width = max(lengths, key=lambda length: (lengths[length], length))
    needed = max(_extent(row) for row in rows.values() if len(row) == width)
    places = list(rows)
    first = 0 if options.skip_rows is not None else _first_full(list(rows.values()), needed)
    top, below = rows[places[first]], [rows[place] for place in places[first + 1 :]]
    # R gives the row names no heading.
    names = ["", *top] if len(top) == needed - 1 == width - 1 else top
    has_header = options.header
    if has_header is None:
        has_header = _is_header(f"{source}, row {places[first] + 1},", names, below, expected)
    above = rows[places[first - 1]] if first and options.header is None else []
    if (
        not has_header
        and len(above) >= needed
        and _filled(above) > 1
        and not above[0].startswith("#")
    ):
        as_name, as_data = _votes(above, [top, *below])
        if as_name and not as_data:
            first, top, names, has_header = first - 1, above, above, True  # It names few columns.
    if not has_header:
        while first and options.skip_rows is None and _is_data(rows[places[first - 1]], needed):
            first -= 1
        return Layout(places[first], [unnamed(p) for p in range(width)], None, needed, first)
    if len(names) < needed or any(names[width:]):
        raise UserError(
            f"{source}, row {places[first] + 1}, has {_extent(top)} column name(s), and most rows "
            f"have {width} cells. Mend it, or give dataset.delimiter or dataset.skip_rows."
        )
    header = [*names, *[""] * width][:width]
    titles = [composed(" ".join(name.split())) for name in header]
    titles[0] = titles[0].removeprefix("# ")
    if expected.schema is not None:
        titles = _without_needless_repeats(titles, expected.schema)
    named = [title or unnamed(place) for place, title in enumerate(titles)]
    check_names(source, named)
    return Layout(places[first] + 1, named, header, needed, first)


def mark_in(records: Sequence[Sequence[str]]) -> Mark | None:
    """The decimal mark that the first rows prove, if they do."""
    return shown_mark(pa.array({cell for row in records for cell in row}, pa.string()))


def tidied(grids: Iterator[Grid], layout: Layout) -> Iterator[Grid]:
    """Without empty rows, repeats of the header, and the totals or notes under the table."""
    held = None
    for grid in grids:
        # In a file of one column, an empty line is a row with a gap.
        if layout.needed > 1:
            grid = grid.without(grid.rows_holding(repeat("")))
        if layout.header:
            grid = grid.without(grid.rows_holding(layout.header))
        if held is not None and not len(grid):
            held = replace(held, n_notes=held.n_notes + grid.n_notes)
            continue
        if held is not None and len(held):
            yield held
        held = grid
    if held is not None and layout.needed == 1:
        filled = np.delete(np.arange(len(held)), held.rows_holding(repeat("")))
        yield held.take(np.arange(filled.max(initial=-1) + 1))
    elif held is not None:
        yield _without_footer(held)


def is_note(cells: Sequence[str]) -> bool:
    """Whether a row is words in one cell, as a title or a footnote is."""
    filled = [cell for cell in cells if cell.strip()]
    return len(filled) == 1 and not _is_value(filled[0].strip())


def _without_needless_repeats(titles: list[str], schema: Schema) -> list[str]:
    """Columns that training never had may share a name, since nothing asks for them."""
    counts, known = Counter(titles), {essence(column.name) for column in schema.columns}
    return [title if counts[title] == 1 or essence(title) in known else "" for title in titles]


def _without_footer(grid: Grid) -> Grid:
    end, columns = len(grid), list(grid.columns.values())[:COLUMNS_JUDGED]
    for row in range(len(grid) - 1, max(0, len(grid) - LONGEST_FOOTER), -1):
        cells = [column.at(row) for column in columns]
        first = next(filter(None, cells), "")
        is_total = TOTAL.fullmatch(first) and _occurs_once(grid, cells.index(first), first)
        if not (is_total or is_note(cells)):
            break
        if is_total or grid.numbers[row] > grid.numbers[row - 1] + 1:
            end = row
    return replace(grid.take(np.arange(end)), n_notes=grid.n_notes + len(grid) - end)


def _occurs_once(grid: Grid, place: int, text: str) -> bool:
    return bool(list(grid.columns.values())[place].equals(text, None).sum() == 1)


def _filled(row: Sequence[str]) -> int:
    return len(row) - row.count("")


def _extent(row: Sequence[str]) -> int:
    return next((place for place in range(len(row), 0, -1) if row[place - 1]), 0)


def _is_value(cell: str) -> bool:
    return looks_numeric(cell) or bool(DATE.fullmatch(cell))


def _is_data(row: Sequence[str], needed: int) -> bool:
    return not row[0].startswith("#") and (
        any(map(_is_value, row)) or len(row) >= needed > _filled(row) > 1
    )


def _first_full(rows: list[list[str]], needed: int) -> int:
    """Titles have fewer cells than the rows, or than a header just below them."""
    usual = int(np.median([_filled(row) for row in rows]))
    least = max(min(2, needed), usual // 2 + 1)
    full = [p for p, row in enumerate(rows) if len(row) >= needed - 1 and _filled(row) >= least]
    for place, following in pairwise(full[:6]):
        row, below = rows[place], rows[following]
        is_short = len(row) < needed or _filled(row) < _filled(below) - (not row[0])
        if not (is_short and _filled(row) < needed and not any(map(_is_value, below))):
            return place
        if len(row) >= needed and not any(map(_is_value, rows[-1])):
            return place  # In a table of words alone, every row looks like a header.
    return full[min(5, len(full) - 1)] if full else 0


def _is_header(where: str, first: list[str], below: list[list[str]], expected: Expected) -> bool:
    known = {essence(name) for name in expected.names}
    matches = [cell for cell in first if essence(cell) in known]
    if any(not looks_numeric(cell) for cell in matches) or (
        expected.schema is not None and len(set(matches)) >= max(2, len(known) - 1)
    ):
        return True
    if expected.schema is not None:
        kinds = {column.kind for column in expected.schema.features} or {Kind.NUMBER}
        has_words = any(cell not in NUMBER_GAPS for cell in first)
        has_values = not kinds.isdisjoint({Kind.NUMBER, Kind.DATE})
        if has_values and not any(map(_is_value, first)):
            return has_words and (not below or any(map(_is_value, below[0])))
        return _are_default_names(first)
    if _are_default_names(first) and (
        _is_value(first[-1]) or all(row[-1] != first[-1] for row in below)
    ):
        return True
    as_name, as_data = _votes(first, [row for row in below if row != first])
    if as_name >= CLEAR_MAJORITY * as_data > 0:
        return True  # A few columns may be named by a year or a wavelength.
    if as_name and as_data:
        raise UserError(
            f"{where} looks partly like column names and partly like data. "
            "Say which with dataset.header=true or dataset.header=false."
        )
    return not as_data


def _are_default_names(first: list[str]) -> bool:
    """A data frame numbers its columns."""
    counted = [[str(start + i) for i in range(len(first))] for start in (0, 1)]
    names = first[1:] if first[0] == "" else first
    return len(names) > 3 and any(names[:-1] == each[: len(names) - 1] for each in counted)


def _votes(first: list[str], below: list[list[str]]) -> tuple[int, int]:
    """Let each column say whether its first cell is like the cells below it."""
    as_name = as_data = 0
    places = range(len(first))
    for place in {*places[: COLUMNS_JUDGED - 1], places[-1]}:
        column = [
            row[place] for row in below if row[place:] and row[place] not in NUMBER_GAPS - {"-"}
        ]
        if first[place] in NUMBER_GAPS - {"-"} or not column:
            continue
        sample = column[:ROWS_JUDGED]
        if 2 * sum(map(_is_value, sample)) >= len(sample):
            is_value = _is_value(first[place])
            as_data, as_name = as_data + is_value, as_name + (not is_value)
        elif first[place] in column:
            as_data += 1
        elif min(Counter(column).values()) > 1:
            as_name += 1
    return as_name, as_data
