"""From the grid of a training or a test file to its labelled rows."""

import codecs
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from svmlab.core.arrays import Floats, Indices
from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.data import identifiers
from svmlab.data.account import account, respellings
from svmlab.data.batch import ROW_NUMBER, Batch
from svmlab.data.dataset import Data, Rows
from svmlab.data.grid import Grid
from svmlab.data.kinds import described, guess_kind, why_no_feature
from svmlab.data.matching import match_columns
from svmlab.data.new_data import grid_batch, mark_of, with_own_day_order
from svmlab.data.options import FileOptions, TrainingOptions
from svmlab.data.roles import Wishes, choose_target, infer_schema
from svmlab.data.schema import Column, Kind, Role, Schema
from svmlab.data.spellings import essence
from svmlab.data.totals import total_rows
from svmlab.data.values import Values

NO_LABEL = "have no label, and were set aside"


def read_training_table(grid: Grid, options: TrainingOptions, form: Input) -> Data:
    everything = Values(grid, options, options.decimal or grid.mark)
    wishes = Wishes.of(grid, options)
    target = choose_target(everything, options, wishes)
    as_read = target and described(everything, target, as_typed=False)
    values, kept, n_unlabelled = _labelled(everything, as_read, target.name if target else None)
    if target is not None and options.target is None and n_unlabelled > len(kept):
        raise UserError(
            f"{grid.source}: the target is by default the last column, but {target.name!r} is "
            f"empty in {n_unlabelled:,} of {len(grid):,} rows. Name the column to predict with "
            "dataset.target, even if it is this one."
        )
    schema = replace(infer_schema(values, wishes, target, form), code_page=_code_page(options))
    names = {name: name for name in grid.columns}
    batch = _complete(values, schema, names, n_unlabelled)
    rows = batch.rows
    if form is Input.SIMILARITIES:
        _check_square(grid, schema)
        rows.features[ROW_NUMBER] = kept + 1.0
    at = _positions(values.grid, rows)
    remarks = (f"{n:,} row(s) of {grid.source} {remark}." for remark, n in batch.remarks.items())
    return Data(
        rows,
        keys=tuple(_key(values.grid, name)[at] for name in _subjects(values, schema, rows)),
        notes=tuple(account(values.grid, schema, rows)),
        warnings=(*remarks, *respellings(values.grid, schema)),
        file_schema=schema,
    )


def read_test_table(grid: Grid, schema: Schema, options: FileOptions) -> Batch:
    if not schema.columns:
        raise UserError(f"{grid.source} is a table, and the training file is in LIBSVM's format.")
    names, target = match_columns(grid, schema), schema.target
    if target is not None and target.name not in names:
        raise UserError(
            f"{grid.source} lacks the column {target.name!r}, the target, so it cannot be a test "
            "file. To predict its rows, train without it, and then run: svmlab predict."
        )
    schema = with_own_day_order(schema, grid, names)
    values = Values(grid, options, mark_of(grid, schema, options))
    values, _, n_unlabelled = _labelled(values, target, names[target.name] if target else None)
    return _complete(values, schema, names, n_unlabelled)


def _code_page(options: FileOptions) -> str | None:
    """Where a later file is not Unicode, it is likely in the encoding that this one needed."""
    name = options.encoding and codecs.lookup(options.encoding).name
    return None if not name or name.startswith(("utf", "ascii")) else name


def _labelled(
    values: Values, target: Column | None, name: str | None
) -> tuple[Values, Indices, int]:
    """The rows that have a label and are no totals, their places, and how many have none."""
    grid = values.grid
    if target is None or name is None:
        return values, np.arange(len(grid)), 0
    labels = values.of(target, name)
    has_label = pd.notna(labels)
    if not has_label.any():
        raise UserError(f"{grid.source} has no label in column {name!r}.")
    labelled = np.flatnonzero(has_label)
    totals = total_rows(labels[labelled]) if target.kind is Kind.NUMBER else []
    kept = np.delete(labelled, totals)
    rest = replace(grid.take(kept), n_notes=grid.n_notes + len(totals))
    return replace(values, grid=rest), kept, len(grid) - len(labelled)


def _complete(values: Values, schema: Schema, names: dict[str, str], n_unlabelled: int) -> Batch:
    """The batch with its weights, and with a query for every row if it has any."""
    unused = {column.name for column in schema.having(Role.ID, Role.GROUP)}
    names = {name: found for name, found in names.items() if name not in unused}
    batch, grid = grid_batch(values, schema, names), values.grid
    rows = batch.rows
    for column in schema.having(Role.QUERY):
        if rows.queries is not None and (is_blank := rows.queries == "").any():
            raise UserError(
                f"{grid.source}, row {rows.numbers[is_blank][0]}, has no query in {column.name!r}."
            )
    for column in schema.having(Role.WEIGHT):
        if column.name in names:
            weights = _weights(values, names[column.name])
            rows = replace(rows, weights=weights[_positions(grid, rows)])
    return replace(batch, rows=rows, remarks=batch.remarks + Counter({NO_LABEL: n_unlabelled}))


def _positions(grid: Grid, rows: Rows) -> Indices | slice:
    """A set stands where its first row does."""
    return slice(None) if len(rows) == len(grid) else np.searchsorted(grid.numbers, rows.numbers)


def _weights(values: Values, name: str) -> Floats:
    weights = values.of(described(values, Column(name, Role.WEIGHT), False), name)
    if (is_bad := ~(weights >= 0)).any():
        place = values.grid.place(int(is_bad.argmax()), name)
        raise UserError(f"{place}: a weight must be a number, zero or more.")
    if not weights.any():
        raise UserError(f"{values.grid.source}: every weight in column {name!r} is zero.")
    return weights


def _subjects(values: Values, schema: Schema, rows: Rows) -> list[str]:
    """The columns that keep rows together. An id that the user ignores still does."""
    names = [column.name for column in schema.having(Role.GROUP)]
    if schema.form is not Input.SETS:
        names += [column.name for column in schema.having(Role.SET)]
    if names or schema.form is Input.SETS or rows.queries is not None:
        return names
    reasons = {column.name: column.why for column in schema.having(Role.ID)}
    for name in (column.name for column in schema.having(Role.IGNORED) if not column.why):
        kind = Kind.CATEGORY if guess_kind(values, name) is Kind.CATEGORY else Kind.TEXT
        labels = None if rows.labels is None else pd.factorize(rows.labels)[0]
        reasons[name] = why_no_feature(values, name, kind, labels, is_first=False) or ""
    return [name for name, why in reasons.items() if why in identifiers.SUBJECT_REASONS]


def _key(grid: Grid, name: str) -> Floats:
    """A number for each value, and NaN for a gap, which ties its row to no other."""
    cells = grid.columns[name]
    numbers = cells.plain_numbers(None)
    if numbers is not None and np.fmax.reduce(numbers, initial=0) < 2**53:
        return numbers
    coded = cells.coded_with_na if cells.code_like_na() else cells.coded
    if len(coded.distinct) == len(grid):
        return coded.codes.astype(float)
    same = pd.factorize(np.array([essence(text) for text in coded.distinct.tolist()], object))[0]
    return coded.spread(same, np.nan)


def _check_square(grid: Grid, schema: Schema) -> None:
    if len(schema.features) != len(grid):
        raise UserError(
            f"A precomputed kernel needs a column of numbers for each row. {grid.source} has "
            f"{len(grid):,} rows and, without the target and ids, {len(schema.features):,} columns."
        )
