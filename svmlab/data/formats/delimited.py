"""CSV and its kin. Arrow splits the text; from a block that it cannot, the csv module goes on."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from svmlab.core.errors import UserError
from svmlab.data import limits
from svmlab.data.cells import Cells
from svmlab.data.formats.header import ROWS_SNIFFED, Expected, Layout, find_layout, is_note, tidied
from svmlab.data.grid import Grid
from svmlab.data.options import FileOptions

# Rarest in ordinary text first: that one wins where two split the rows equally well.
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
SPELT_OUT = {"tab": "\t", r"\t": "\t", "space": " "}
NO_DELIMITER = "\x1f"
NAMES = DELIMITERS | {" ": "spaces", NO_DELIMITER: "one column"}
BYTES_SNIFFED = 2**18
FEWEST_ROWS_SNIFFED = 8
CELLS_PER_GRID = 500_000


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    has_quoting: bool = True

    def records(self, blocks: Iterable[bytes], strict: bool = False) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_LINE))
        lines = chain.from_iterable(map(self._lines, blocks))
        quoting = csv.QUOTE_MINIMAL if self.has_quoting else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self.delimiter, quoting=quoting, skipinitialspace=True, strict=strict
        )

    def _lines(self, block: bytes) -> Iterable[str]:
        # To the strict reader, a space after a closing quote is a misplaced quote.
        if self.delimiter != " ":
            for end in (self.delimiter.encode(), b"\n"):
                block = block.replace(b'" ' + end, b'"' + end) if self.has_quoting else block
        lines = io.StringIO(block.decode())
        return (f"{line.strip()}\n" for line in lines) if self.delimiter == " " else lines


def read_delimited(
    path: Path, blocks: Iterator[bytes], options: FileOptions, expected: Expected
) -> Iterator[Grid]:
    block = next(blocks)
    head = _head(block, options.skip_rows or 0)
    dialect = _sniff(path, head, block, options, expected)
    records = list(islice(dialect.records([head]), ROWS_SNIFFED + (options.skip_rows or 0)))
    if records and records[0][:1] and records[0][0].lower().startswith("sep="):
        records[0] = []
    layout = find_layout(path, records, options, expected)
    if layout.needed < 2 and not expected.may_be_one_column:
        raise UserError(
            f"{path} is neither a LIBSVM file nor a table with two or more columns. If its cells "
            "lie between something else than commas, semicolons or tabs, give dataset.delimiter."
        )
    above = dialect.records([head])
    for _ in islice(above, layout.start):
        pass
    body = block.split(b"\n", above.line_num)[-1]  # type: ignore[attr-defined]
    splitter = _Splitter(path, dialect, layout)
    return tidied(splitter.grids(chain([body] if body else [], blocks)), layout)


def _head(block: bytes, skip_rows: int) -> bytes:
    end = 0
    for n_lines in range(ROWS_SNIFFED + skip_rows):
        if end == len(block) or (end > BYTES_SNIFFED and n_lines > FEWEST_ROWS_SNIFFED + skip_rows):
            break
        end = block.index(b"\n", end) + 1
    return block[:end]


def _sniff(
    path: Path, head: bytes, block: bytes, options: FileOptions, expected: Expected
) -> Dialect:
    if options.delimiter is not None:
        delimiter = SPELT_OUT.get(options.delimiter, options.delimiter)
        if len(delimiter.encode()) != 1 or delimiter in '"\n\r\0':
            raise UserError(f"dataset.delimiter must be one character or 'tab', not {delimiter!r}.")
        return _with_quoting(delimiter, block)
    head = head.split(b"\n", options.skip_rows or 0)[-1]
    present = [_with_quoting(each, block) for each in DELIMITERS if each.encode() in head]
    scores = {dialect: _evenness(dialect, head) for dialect in present}
    best = max(scores, key=scores.__getitem__, default=None)
    if expected.may_be_one_column and (best is None or scores[best] < 0.9):
        return _with_quoting(NO_DELIMITER, block)
    if (best is None or scores[best] < 0.3) and _evenness(Dialect(" "), head) > 0.8:
        return Dialect(" ")
    return best or Dialect(",")


def _with_quoting(delimiter: str, block: bytes) -> Dialect:
    """Many tab-separated files never quote a cell, and so a quote in them is only a character."""
    dialect = Dialect(delimiter)
    if delimiter not in ("\t", NO_DELIMITER) or b'"' not in block:
        return dialect
    lines = [line for line in block.split(b"\n") if line]
    counts = {line.count(delimiter.encode()) for line in lines}
    if len(counts) > 1 or (counts == {0} and delimiter == "\t"):
        return dialect
    try:
        n_records = sum(1 for record in dialect.records([block], strict=True) if record)
    except csv.Error:
        return Dialect(delimiter, has_quoting=False)
    return Dialect(delimiter, has_quoting=n_records == len(lines) or delimiter == NO_DELIMITER)


def _evenness(dialect: Dialect, head: bytes) -> float:
    """The share of the first rows that the delimiter cuts into the same two or more cells."""
    widths = Counter(len(row) for row in dialect.records([head]) if any(row))
    return max((n / widths.total() for width, n in widths.items() if width > 1), default=0.0)


@dataclass(frozen=True)
class _Splitter:
    path: Path
    dialect: Dialect
    layout: Layout

    def grids(self, blocks: Iterator[bytes]) -> Iterator[Grid]:
        done = self.layout.start
        for block in blocks:
            if (table := self._split_at_once(block)) is None:
                yield from self._split_by_record(chain([block], blocks), done)
                return
            yield self._grid(table.columns, done)
            done += len(table)

    def _split_at_once(self, block: bytes) -> pa.Table | None:
        """None unless each line is one row of the right length, with its quotes in place."""
        delimiter, names = self.dialect.delimiter, [str(p) for p in range(len(self.layout.names))]
        is_quoted = self.dialect.has_quoting and b'"' in block
        if delimiter == " " or (is_quoted and f'{delimiter} "'.encode() in block):
            return None
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(block),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(block) + 1, column_names=names
                ),
                arrow_csv.ParseOptions(
                    delimiter=delimiter, quote_char=is_quoted and '"', ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(
                    check_utf8=False, column_types=dict.fromkeys(names, pa.string())
                ),
            )
        except pa.ArrowInvalid:
            return None
        if is_quoted and (len(table) != block.count(b"\n") or "\n" in table[-1][-1].as_py()):
            return None
        return table

    def _split_by_record(self, blocks: Iterable[bytes], done: int) -> Iterator[Grid]:
        width, needed = len(self.layout.names), self.layout.needed
        rows: list[list[str]] = []
        notes: list[UserError] = []
        try:
            for row in self.dialect.records(blocks, strict=True):
                if len(row) != width:
                    is_filled = any(cell.strip() for cell in row)
                    if is_filled and (len(row) < needed or "".join(row[width:]).strip()):
                        notes.append(self._ragged(done + len(rows) + 1, row))
                        if not (len(row) < needed and is_note(row) and " " in row[0].strip()):
                            raise notes[0]
                        row = []
                    row = [*row, *[""] * width][:width]
                if notes and any(row):
                    raise notes[0]  # A short row is a note only if no row follows.
                rows.append(row)
                if len(rows) * width >= CELLS_PER_GRID:
                    yield self._grid_of_rows(rows, done)
                    rows, done = [], done + len(rows)
        except csv.Error as error:
            raise UserError(
                f"{self.path}, row {done + len(rows) + 1}, has a misplaced quote: {error}."
            ) from error
        if rows or notes:
            yield replace(self._grid_of_rows(rows, done), n_notes=len(notes))

    def _grid_of_rows(self, rows: list[list[str]], done: int) -> Grid:
        columns = zip(*rows, strict=True) if rows else [()] * len(self.layout.names)
        return self._grid([pa.array(column, pa.string()) for column in columns], done)

    def _grid(self, arrays: list[pa.Array], done: int) -> Grid:
        columns = dict(zip(self.layout.names, map(Cells, arrays), strict=True))
        numbers = np.arange(done + 1, done + 1 + len(arrays[0]))
        description = f"table with {self._delimiters} (dataset.delimiter), {self.layout.describe()}"
        return Grid(str(self.path), columns, numbers, bool(self.layout.header), description)

    def _ragged(self, number: int, row: list[str]) -> UserError:
        return UserError(
            f"{self.path}, row {number}, has {len(row)} cell(s) between {self._delimiters}, and "
            f"most rows have {len(self.layout.names)}. Mend that row, or remove it if it is a note."
        )

    @property
    def _delimiters(self) -> str:
        return NAMES.get(self.dialect.delimiter, repr(self.dialect.delimiter))
