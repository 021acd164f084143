"""From blocks of delimited text to grids. Where Arrow cannot split one, the csv module goes on."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from svmlab.core.errors import UserError
from svmlab.data import limits
from svmlab.data.cells import Cells
from svmlab.data.formats.header import ROWS_SNIFFED, Layout, is_note
from svmlab.data.grid import Grid
from svmlab.data.numerals import Mark

NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
CELLS_PER_GRID = 500_000
BYTES_SPLIT_AT_ONCE = 2**20
LEAST_ROWS_AT_ONCE = 200
WIDE = 500
BYTES_PER_COLUMN, MOST_BYTES_JOINED = 4096, 64 * 2**20
PACKED_TEXT = pa.dictionary(pa.int32(), pa.string())
# No spelling that a float would lose: no leading zero, and no more digits than it holds.
BARE_NUMBERS = re.compile(r"(?: ?[-+]?(?:0|[1-9]\d{0,14})(?:\.\d*)?(?:[eE][-+]?\d+)?\n|\n)*+")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    has_quoting: bool = True

    def records(self, blocks: Iterable[bytes], strict: bool = False) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_LINE))
        lines = chain.from_iterable(map(self._lines, blocks))
        quoting: Any = csv.QUOTE_MINIMAL if self.has_quoting else csv.QUOTE_NONE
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


def column_types(records: list[list[str]], may_be_floats: list[bool]) -> list[pa.DataType]:
    """For speed, bare numbers become floats as they are split, and text that repeats is coded."""

    def choose(cells: tuple[str, ...], may_be_float: bool) -> pa.DataType:
        if len(cells) < ROWS_SNIFFED // 2:
            return pa.string()
        if may_be_float and any(cells) and BARE_NUMBERS.fullmatch("\n".join(cells) + "\n"):
            return pa.float64()
        return PACKED_TEXT if len(set(cells)) < len(cells) / 4 else pa.string()

    rows = [row for row in records if len(row) == len(may_be_floats)]
    columns = zip(*rows, strict=True) if rows else repeat(())
    return list(map(choose, columns, may_be_floats))


@dataclass(frozen=True)
class Splitter:
    path: Path
    dialect: Dialect
    layout: Layout
    mark: Mark | None

    def grids(self, blocks: Iterator[bytes], types: list[pa.DataType]) -> Iterator[Grid]:
        done = self.layout.start
        as_text = [pa.string() if each == pa.float64() else each for each in types]
        blocks = _at_least(BYTES_PER_COLUMN * len(types), blocks) if len(types) > WIDE else blocks
        for block in blocks:
            table = self._split_at_once(block, types)
            if table is None and types != as_text:
                table, types = self._split_at_once(block, as_text), as_text
            if table is None:
                yield from self._split_by_record(chain([block], blocks), done)
                return
            yield self._grid(table.columns, done)
            done += len(table)

    def _split_at_once(self, block: bytes, types: list[pa.DataType]) -> pa.Table | None:
        """None unless each line is one row of the right length, with its quotes in place."""
        delimiter, names = self.dialect.delimiter, [str(p) for p in range(len(self.layout.names))]
        is_quoted = self.dialect.has_quoting and b'"' in block
        if delimiter == " " or (is_quoted and f'{delimiter} "'.encode() in block):
            return None
        at_once = max(BYTES_SPLIT_AT_ONCE, min(len(block), LEAST_ROWS_AT_ONCE * block.index(b"\n")))
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(block),
                arrow_csv.ReadOptions(use_threads=False, block_size=at_once, column_names=names),
                arrow_csv.ParseOptions(
                    delimiter=delimiter, quote_char=is_quoted and '"', ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict(zip(names, types, strict=True)),
                    null_values=[""],
                ),
            )
        except pa.ArrowInvalid:
            return None
        if is_quoted and (len(table) != block.count(b"\n") or "\n" in str(table[-1][-1].as_py())):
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
        return Grid(
            str(self.path),
            columns,
            numbers,
            bool(self.layout.header),
            description,
            self.mark,
            self.dialect.delimiter,
        )

    def _ragged(self, number: int, row: list[str]) -> UserError:
        return UserError(
            f"{self.path}, row {number}, has {len(row)} cell(s) between {self._delimiters}, and "
            f"most rows have {len(self.layout.names)}. Mend that row, or remove it if it is a note."
        )

    @property
    def _delimiters(self) -> str:
        return NAMES.get(self.dialect.delimiter, repr(self.dialect.delimiter))


def _at_least(n_bytes: int, blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Each grid costs some time for every column, so a wide table needs larger blocks."""
    held: list[bytes] = []
    for block in blocks:
        held.append(block)
        if sum(map(len, held)) >= min(n_bytes, MOST_BYTES_JOINED):
            yield b"".join(held)
            held = []
    if held:
        yield b"".join(held)
