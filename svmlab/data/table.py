"""From a grid of text to typed rows. The training file decides how each column is read."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from svmlab.core.errors import UserError
from svmlab.data.cells import GAPS, look_numeric, mostly_numeric, present, to_numbers
from svmlab.data.dataset import Data, Rows
from svmlab.data.delimited import Grid, read_grid
from svmlab.data.identifiers import SUBJECT_REASONS, identifies_rows
from svmlab.data.spellings import merge_spellings

NO_TARGET = "none"
MOST_NAMES_SHOWN = 8


@dataclass(frozen=True)
class TableOptions:
    """The user's overrides. A column is given by its name, or by its number from 1."""

    target: str | int | None = None
    header: bool | None = None
    ignore: tuple[str | int, ...] = ()
    keep: tuple[str | int, ...] = ()
    categorical: tuple[str | int, ...] = ()


@dataclass(frozen=True)
class Schema:
    """Which columns are used, and which of them hold numbers. `ids` repeat, as subjects do."""

    features: tuple[str, ...]
    target: str | None
    numeric: frozenset[str]
    ids: tuple[str, ...]

    @property
    def columns(self) -> list[str]:
        return [*self.features, *([] if self.target is None else [self.target])]


def read_tables(files: list[tuple[Path, str]], options: TableOptions) -> Data:
    """Read a training file and perhaps a test file."""
    known_names = set() if options.target in (None, NO_TARGET) else {str(options.target)}
    grid = read_grid(*files[0], options.header, known_names)
    schema, notes = _infer_schema(grid, options)
    grids = [grid, *(_read_like(grid, schema, *file) for file in files[1:])]
    tables = [_typed_table(each, schema) for each in grids]
    warnings = [
        f"{len(each.cells) - len(table)} row(s) of {each.path} have no label, and were set aside."
        for each, table in zip(grids, tables, strict=True)
        if len(table) < len(each.cells)
    ]
    as_typed = schema.numeric | {grid.column(given) for given in options.categorical}
    for name in schema.columns:
        if name not in as_typed and (change := merge_spellings(tables, name)):
            warnings.append(change)
    parts = [_rows(table, schema) for table in tables]
    test = parts[1] if len(parts) > 1 else None
    keys = tuple(
        present(grid.cells[name]).reindex(tables[0].index).to_numpy() for name in schema.ids
    )
    return Data(
        parts[0], test, keys=keys, notes=(grid.describe(), *notes), warnings=tuple(warnings)
    )


def _infer_schema(grid: Grid, options: TableOptions) -> tuple[Schema, list[str]]:
    names = list(grid.cells)
    ignore, keep, categorical = (
        {grid.column(given) for given in option}
        for option in (options.ignore, options.keep, options.categorical)
    )
    used = [name for name in names if name not in ignore]
    target, notes = _choose_target(grid, used, options.target)
    numeric = {n for n in names if n not in categorical and mostly_numeric(grid.cells[n])}
    candidates = [name for name in used if name != target]
    labels = None if target is None else present(grid.cells[target])

    features, ids = [], []
    for name in (name for name in names if name != target):
        cells = present(grid.cells[name])
        values = to_numbers(cells, grid.decimal_comma) if name in numeric else cells
        reason = identifies_rows(name, values, labels, is_first=name == names[0])
        # A lone numeric column is the x of a curve, however evenly it is spaced.
        is_wanted = name in keep | categorical or (name in numeric and len(candidates) == 1)
        if name not in ignore and (is_wanted or not (reason or cells.empty)):
            features.append(name)
            continue
        if name not in ignore:
            why = f"{reason} (dataset.keep)" if reason else "it is empty"
            notes.append(f"left out {name!r}: {why}")
        # An id that the user ignores still says which rows belong together.
        if reason in SUBJECT_REASONS and not cells.is_unique:
            ids.append(name)
    if not features:
        raise UserError(f"{grid.path} has no column to learn from: {'; '.join(notes)}.")
    if categories := [name for name in features if name not in numeric]:
        more = ", ..." if len(categories) > MOST_NAMES_SHOWN else ""
        notes.append(f"categories, one-hot: {', '.join(categories[:MOST_NAMES_SHOWN])}{more}")
    if n_gaps := int(grid.cells[features].isin(GAPS).to_numpy().sum()):
        notes.append(f"{n_gaps} gap(s), filled from the training rows")
    return Schema(tuple(features), target, frozenset(numeric), tuple(ids)), notes


def _choose_target(
    grid: Grid, used: list[str], given: str | int | None
) -> tuple[str | None, list[str]]:
    if given == NO_TARGET and NO_TARGET not in grid.cells:
        return None, []
    if given is None and used:
        return used[-1], [f"target: {used[-1]!r}, the last column (dataset.target)"]
    if given is None or (target := grid.column(given)) not in used:
        raise UserError("dataset.ignore leaves out the target column.")
    return target, [f"target: {target!r}"]


def _read_like(train: Grid, schema: Schema, path: Path, text: str) -> Grid:
    """A test file's grid, matched by name where both files have a header, else by position."""
    grid = read_grid(path, text, None if train.has_header else False, set(train.cells))
    if grid.has_header:
        for name in schema.columns:
            if name not in grid.cells:
                raise UserError(f"{path} lacks the column {name!r}, which {train.path} has.")
        return grid
    if list(grid.names_by_number) != list(train.names_by_number):
        raise UserError(
            f"{path} has {grid.cells.shape[1]} columns, and {train.path} has "
            f"{train.cells.shape[1]}. Without headers, both need the same columns."
        )
    return replace(grid, cells=grid.cells.set_axis(train.cells.columns, axis="columns"))


def _typed_table(grid: Grid, schema: Schema) -> pd.DataFrame:
    """The columns in use, and the rows that have a label."""
    table = pd.DataFrame(
        {name: _typed_column(grid, name, name in schema.numeric) for name in schema.columns}
    )
    if schema.target is not None:
        table = table.dropna(subset=[schema.target])
    if table.empty:
        raise UserError(f"{grid.path} has no label in column {schema.target!r}.")
    return table


def _rows(table: pd.DataFrame, schema: Schema) -> Rows:
    labels = None if schema.target is None else table[schema.target].to_numpy()
    return Rows(table[list(schema.features)], labels, table.index.to_numpy())


def _typed_column(grid: Grid, name: str, numeric: bool) -> pd.Series:
    cells = grid.cells[name]
    is_gap = cells.isin(GAPS)
    if not numeric:
        return cells.mask(is_gap)
    values = to_numbers(cells, grid.decimal_comma)
    if (unread := cells[values.isna() & ~is_gap]).empty:
        return values
    remedy = (
        "Write plain numbers, with one kind of decimal mark and no grouping or units"
        if look_numeric(unread).iloc[0]
        else "Mend that cell or leave it empty"
    )
    raise UserError(
        f"{grid.path}, row {unread.index[0]}, column {name!r}: {unread.iloc[0]!r} cannot be read "
        f"as a number, in a column of numbers. {remedy}, or name the column in dataset.categorical "
        "or dataset.ignore."
    )
