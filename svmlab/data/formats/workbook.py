"""Excel and OpenDocument workbooks, through calamine."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from svmlab.core.errors import UserError, unknown
from svmlab.data.cells import Cells
from svmlab.data.formats.header import ROWS_SNIFFED, Expected, find_layout, mark_in, tidied
from svmlab.data.grid import Grid, check_shape
from svmlab.data.options import FileOptions
from svmlab.data.source import ZIP, Source

LAST_CELL = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')
LARGEST_EXACT_WHOLE = 1e15


def read_workbook(source: Source, options: FileOptions, expected: Expected) -> Iterator[Grid]:
    is_zipped, file = source.starts_with(ZIP), source.random_access()
    try:
        if is_zipped:
            _check_size(source, file)
        workbook = CalamineWorkbook.from_filelike(file)
        name, rows = _sheet(workbook, options.sheet)
    except UserError:
        raise
    except BaseException as error:
        # A damaged file can make the reader panic, which is no Exception and cannot be imported.
        is_damage = isinstance(error, CalamineError | ValueError | RuntimeError | OverflowError)
        if not is_damage and type(error).__name__ != "PanicException":
            raise
        raise UserError(f"Cannot read the workbook {source.path}: {error}") from error
    head = [list(map(_text, row)) for row in rows[: ROWS_SNIFFED + (options.skip_rows or 0)]]
    layout = find_layout(source.path, head, options, expected)
    columns = map(_cells, zip(*rows[layout.start :], strict=True))
    if layout.start < len(rows):
        of_many = f" of {len(workbook.sheet_names)} (dataset.sheet)" * (
            len(workbook.sheet_names) > 1
        )
        grid = Grid(
            str(source.path),
            dict(zip(layout.names, columns, strict=True)),
            np.arange(layout.start, len(rows)) + 1,
            bool(layout.header),
            f"workbook, sheet {name!r}{of_many}, {layout.describe()}",
            mark_in(head[layout.start :]),
        )
        yield from tidied(iter([grid]), layout)


def _check_size(source: Source, file: Any) -> None:
    """The reader fills the whole rectangle up to a sheet's last cell."""
    archive = zipfile.ZipFile(file)
    source.check_size(sum(member.file_size for member in archive.infolist()))
    for name in archive.namelist():
        if "worksheets/" in name and (found := LAST_CELL.search(archive.open(name).read(4096))):
            n_columns = sum((c - 64) * 26**power for power, c in enumerate(reversed(found[1])))
            check_shape(source.path, int(found[2]), n_columns)
    file.seek(0)


def _sheet(workbook: CalamineWorkbook, wanted: str | int | None) -> tuple[str, list[list[Any]]]:
    """By default, the first visible sheet that is large enough to hold a table."""
    names = workbook.sheet_names
    if wanted is None:
        visible = SheetVisibleEnum.Visible
        names = [each.name for each in workbook.sheets_metadata if each.visible == visible] or names
    elif str(wanted) in names:
        names = [str(wanted)]
    elif str(wanted) in (by_number := {str(n): name for n, name in enumerate(names, 1)}):
        names = [by_number[str(wanted)]]
    else:
        raise unknown("dataset.sheet", wanted, names)
    first = None
    for sheet in (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names):
        if sheet.height > 1 and sheet.width > 1:
            return sheet.name, sheet.to_python(skip_empty_area=False)
        first = first if first and first.height else sheet
    return (first.name, first.to_python(skip_empty_area=False)) if first else ("", [])


def _cells(values: Sequence[Any]) -> Cells:
    types = set(map(type, values))
    if types <= {float, int}:
        return Cells(pa.array(np.array(values, dtype=float)))
    return Cells(pa.array(values if types == {str} else list(map(_text, values)), pa.string()))


def _text(value: Any) -> str:
    is_whole = type(value) is float and value.is_integer() and abs(value) < LARGEST_EXACT_WHOLE
    return str(int(value) if is_whole else value)
