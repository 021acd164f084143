"""CSV and its kin: finding the delimiter and the quoting from the first rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from svmlab.core.errors import UserError
from svmlab.data.formats.header import ROWS_SNIFFED, Expected, Layout, find_layout, mark_in, tidied
from svmlab.data.formats.splitting import Dialect, Splitter, column_types
from svmlab.data.grid import Grid
from svmlab.data.numerals import either_way, looks_numeric
from svmlab.data.options import NO_DELIMITER, FileOptions, is_delimiter
from svmlab.data.spellings import essence

# Rarest in ordinary text first: that one wins where two split the rows equally well.
DELIMITERS = "\t;|,"
SPELT_OUT = {"tab": "\t", r"\t": "\t", "space": " "}
BYTES_SNIFFED = 2**18
FEWEST_ROWS_SNIFFED = 8
MAY_BE_THOUSANDS = re.compile(r"\D{0,4}[1-9]\d{0,2}\.\d{3}\D{0,5}")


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
    shown = mark_in(records[layout.start :])
    as_trained = expected.schema and expected.schema.decimal_with(dialect.delimiter)
    mark = options.decimal or shown or as_trained
    if mark is None and dialect.delimiter == ";":
        _refuse_doubtful_points(path, records, layout)
    numeric = set() if mark == "," else expected.may_lose_spelling(layout)
    types = column_types(records[layout.start :], [name in numeric for name in layout.names])
    splitter = Splitter(path, dialect, layout, shown)
    return tidied(splitter.grids(chain([body] if body else [], blocks), types), layout)


def _refuse_doubtful_points(path: Path, records: list[list[str]], layout: Layout) -> None:
    """Where semicolons are usual, so is 1.200 for twelve hundred."""
    for number, row in enumerate(records[layout.start :], layout.start + 1):
        for name, cell in zip(layout.names, row, strict=False):
            if MAY_BE_THOUSANDS.fullmatch(cell) and looks_numeric(cell.strip()):
                place = f"{path}, row {number}, column {name!r}"
                raise UserError(f"{place}: {cell!r} {either_way(cell)}.")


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
        if not is_delimiter(delimiter):
            raise UserError(f"dataset.delimiter must be one character or 'tab', not {delimiter!r}.")
        return _with_quoting(delimiter, block)
    head = head.split(b"\n", options.skip_rows or 0)[-1]
    as_trained = (expected.schema.delimiter if expected.schema else None) or ""
    candidates = dict.fromkeys(DELIMITERS + as_trained.strip())
    present = [_with_quoting(each, block) for each in candidates if each.encode() in head]
    scores = {dialect: _evenness(dialect, head) for dialect in present}
    best = max(scores, key=scores.__getitem__, default=None)
    if expected.may_be_one_column and not (
        best and _has_columns(best, scores[best], head, expected)
    ):
        return _with_quoting(NO_DELIMITER, block)
    if (best is None or scores[best] < 0.3) and _evenness(Dialect(" "), head) > 0.8:
        return Dialect(" ")
    return best or Dialect(",")


def _has_columns(dialect: Dialect, evenness: float, head: bytes, expected: Expected) -> bool:
    """Where one column would do, a comma may be part of a text or of a number."""
    names = {essence(name) for name in expected.names}
    if any(
        len(row) > 1 and names & set(map(essence, row))
        for row in islice(dialect.records([head]), 5)
    ):
        return True
    as_trained = expected.schema is not None and expected.schema.delimiter == dialect.delimiter
    return evenness >= 0.9 and (as_trained or dialect.delimiter == "\t")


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
