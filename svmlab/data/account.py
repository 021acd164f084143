"""What a run prints about how it read each column, with the override for each guess."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from svmlab.core.input_kinds import Input
from svmlab.data.batch import MOST_SEPARATE_COLUMNS
from svmlab.data.dataset import Rows
from svmlab.data.grid import Grid
from svmlab.data.schema import Column, Kind, Role, Schema
from svmlab.data.spellings import describe_changes
from svmlab.data.wording import some_of

MOST_NAMES_SHOWN = 24
FEATURES = {
    Kind.NUMBER: "numbers (dataset.categorical)",
    Kind.DATE: "dates, as days (dataset.dayfirst)",
    Kind.CATEGORY: "categories, one-hot (dataset.numeric, dataset.text)",
    Kind.TEXT: "free text, as TF-IDF (dataset.categorical, dataset.ignore)",
    Kind.STRING: "given to the kernel as it is (dataset.text)",
}
OTHERS = {
    Role.GROUP: "groups",
    Role.QUERY: "queries",
    Role.SET: "sets",
    Role.WEIGHT: "weights",
    Role.IGNORED: "ignored",
    Role.EMPTY: "left out as empty",
}


def account(grid: Grid, schema: Schema, rows: Rows) -> Iterator[str]:
    yield grid.description + ", decimal commas (dataset.decimal)" * (schema.decimal == ",")
    if (target := schema.target) is not None:
        yield f"target: {target.name!r}{', ' if target.why else ''}{target.why}"
    for kind, heading in FEATURES.items():
        if columns := [column for column in schema.features if column.kind is kind]:
            yield f"{heading}: {_listed(columns)}"
    for column in schema.having(Role.ID):
        yield f"left out {column.name!r}: {column.why} (dataset.keep)"
    for role, heading in OTHERS.items():
        if columns := schema.having(role):
            yield f"{heading}: {_listed(columns)}"
    if schema.form is Input.VECTORS and not sparse.issparse(rows.features):
        n_gaps = _count_gaps(rows.features)
        if n_gaps:
            yield f"{n_gaps:,} gap(s): the training median for a number, else a category of its own"


def respellings(grid: Grid, schema: Schema) -> Iterator[str]:
    for column in schema.columns:
        if column.spellings is not None:
            texts = grid.columns[column.name].coded.distinct
            if len(texts) > len(column.spellings) and (
                change := describe_changes(column.name, texts.tolist(), column.spellings)
            ):
                yield change


def _count_gaps(table: pd.DataFrame) -> int:
    if table.shape[1] > MOST_SEPARATE_COLUMNS:
        return int(np.count_nonzero(table.isna().to_numpy()))
    return sum(int(np.count_nonzero(column.isna())) for _, column in table.items())


def _listed(columns: list[Column]) -> str:
    return some_of(list(map(_entry, columns)), MOST_NAMES_SHOWN)


def _entry(column: Column) -> str:
    order = {True: "day first", False: "month first", None: ""}[column.dayfirst]
    detail = column.why or (f"in {column.unit}" if column.unit else order)
    name = repr(column.name) if "," in column.name else column.name
    return f"{name} ({detail})" if detail else name
