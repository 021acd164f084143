"""Which format a file is in. Its content says so, never its name."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from svmlab.core.errors import UserError
from svmlab.data.formats.delimited import read_delimited
from svmlab.data.formats.header import Expected
from svmlab.data.formats.kelp import FIELD_START, read_kelp
from svmlab.data.formats.libsvm import SparseRows, is_libsvm, read_libsvm
from svmlab.data.grid import Grid
from svmlab.data.options import FileOptions
from svmlab.data.source import ZIP, opened
from svmlab.data.text import USUAL_CODE_PAGE, Text

OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
ARFF = re.compile(rb"(?:\s*+%[^\n]*+)*+\s*+@relation\s", re.IGNORECASE)
JSON_OR_PAGE = re.compile(rb'\s*+(?:\[?\s*+\{\s*+"|<\?xml|<!doctype|<html)', re.IGNORECASE)


def read_parts(
    path: Path, options: FileOptions, expected: Expected, whole: bool
) -> Iterator[Grid | SparseRows]:
    """The file's rows, in one or more runs. With `whole`, the caller will hold them all at once."""
    n_rows = 0
    code_page = expected.schema.code_page if expected.schema else None
    with opened(path, whole) as source:
        text = Text(source, options.encoding, code_page or USUAL_CODE_PAGE)
        for part in _parts(text, options, expected):
            n_rows += len(part.numbers)
            if isinstance(part, Grid) and text.encoding not in (None, "utf_8"):
                in_encoding = f"{part.description}, in {text.encoding} (dataset.encoding)"
                part = replace(part, description=in_encoding)
            if len(part.numbers):
                yield part
    if not n_rows:
        raise UserError(f"{path} holds no rows.")


def _parts(text: Text, options: FileOptions, expected: Expected) -> Iterator[Grid | SparseRows]:
    source = text.source
    # The readers of rarer formats are imported only for a file that needs them.
    if source.starts_with(ZIP, OLD_WORKBOOK):
        from svmlab.data.formats.workbook import read_workbook

        return read_workbook(source, options, expected)
    if options.sheet is not None and expected.schema is None:
        raise UserError(f"dataset.sheet is for workbooks, and {source.path} is not one.")
    if source.starts_with(b"PAR1\x15"):
        from svmlab.data.formats.parquet import read_parquet

        return read_parquet(source)
    path, rest = source.path, text.blocks()
    first = next(rest, b"")
    if not first or first.isspace():
        raise UserError(f"{path} is empty.")
    blocks = chain([first], rest)
    if ARFF.match(first):
        from svmlab.data.formats.arff import read_arff

        return read_arff(path, blocks, source.whole)
    if JSON_OR_PAGE.match(first):
        raise UserError(f"{path} holds JSON, XML or a web page. Save its table as CSV.")
    if options.delimiter is None:
        if FIELD_START.search(first[:200].partition(b"\n")[0].decode(errors="ignore")):
            return read_kelp(path, blocks)
        if is_libsvm(first, expected.schema is not None and expected.schema.width > 1):
            return read_libsvm(path, blocks)
    return read_delimited(path, blocks, options, expected)
