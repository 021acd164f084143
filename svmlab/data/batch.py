"""Rows read under a schema, whether to train on, to test on or to predict."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmlab.core.arrays import Flags
from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Features, Rows
from svmlab.data.formats.libsvm import SparseRows
from svmlab.data.grid import check_shape
from svmlab.data.schema import Kind, Role, Schema
from svmlab.data.values import Values

NAMING = (Role.ID, Role.GROUP, Role.QUERY, Role.SET)
ROW_NUMBER = "(row number)"
# Beyond this many, one block of numbers is worth a copy, as pandas works block by block.
MOST_SEPARATE_COLUMNS = 50


@dataclass(frozen=True, eq=False)
class Batch:
    """A row for each row of the input, in order; or for each set, if the kernel compares sets.

    `ids` has the columns that name rows, as typed. `remarks` counts the rows to which each
    applies, as in "3 row(s) have ...".
    """

    rows: Rows
    labelled: Flags
    ids: pd.DataFrame
    remarks: Counter[str] = field(default_factory=Counter)


def table_batch(values: Values, schema: Schema, names: dict[str, str]) -> Batch:
    """`names` leads from the schema's columns to the grid's."""
    grid, target = values.grid, schema.target
    labels, labelled = None, np.zeros(len(grid), dtype=bool)
    if target is not None and target.name in names:
        read = values.of(target, names[target.name])
        labelled = np.asarray(pd.notna(read))
        labels = np.asarray(read, dtype=float if target.kind is Kind.NUMBER else object)
    ids = pd.DataFrame(
        {
            column.name: pd.array(grid.columns[names[column.name]].text(), dtype="string[pyarrow]")
            for column in schema.having(*NAMING)
            if column.name in names
        },
        index=pd.RangeIndex(len(grid)),
    )
    query = next((column.name for column in schema.having(Role.QUERY) if column.name in ids), None)
    queries = None if query is None else ids[query].to_numpy(dtype=object)
    rows = Rows(_features(values, schema, names), labels, grid.numbers, queries=queries)
    remarks = Counter({"were taken for totals or notes, and left out": grid.n_notes})
    return Batch(rows, labelled, ids, +remarks)


def _features(values: Values, schema: Schema, names: dict[str, str]) -> Features:
    grid, columns = values.grid, schema.features
    places = grid.matrix_columns or {}
    if (
        schema.is_sparse
        and grid.matrix is not None
        and all(names[c.name] in places for c in columns)
    ):
        return grid.matrix[:, [places[names[column.name]] for column in columns]]
    if schema.is_sparse:
        # A gap in sparse data is an entry that is not there.
        read = (np.nan_to_num(values.of(column, names[column.name])) for column in columns)
        return sparse.hstack([sparse.csc_matrix(each[:, None]) for each in read], format="csr")
    check_shape(grid.source, len(grid), len(columns))
    table = {column.name: values.of(column, names[column.name]) for column in columns}
    if schema.form is Input.SIMILARITIES:
        for name, gaps in ((name, np.isnan(each)) for name, each in table.items()):
            if gaps.any():
                place = grid.place(int(gaps.argmax()), names[name])
                raise UserError(f"{place} is empty, and a kernel matrix needs every value.")
        table = {ROW_NUMBER: np.zeros(len(grid)), **table}
    if len(table) > MOST_SEPARATE_COLUMNS and all(type(v) is np.ndarray for v in table.values()):
        return pd.DataFrame(np.array(list(table.values())).T, columns=list(table), copy=False)
    return pd.DataFrame(table, copy=False)


def gathered_into_sets(batch: Batch, schema: Schema, source: str) -> Batch:
    """The sets come in the order of their first rows, and each has that row's number."""
    rows, name = batch.rows, schema.having(Role.SET)[0].name
    if (is_blank := (batch.ids[name] == "").to_numpy()).any():
        raise UserError(f"{source}, row {rows.numbers[is_blank][0]}, names no set in {name!r}.")
    codes = pd.factorize(batch.ids[name])[0]
    order = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes[order], np.arange(codes.max() + 1))
    firsts = order[starts]
    if rows.labels is not None:
        labels = pd.factorize(rows.labels)[0]
        if (differs := labels != labels[firsts][codes]).any():
            row = differs.argmax()
            raise UserError(
                f"{source}, row {rows.numbers[row]}, has another label than the first row of its "
                f"set, {batch.ids[name].iloc[row]!r}. A set has one label."
            )
    sets = Rows.of_sets(np.split(rows.features.to_numpy()[order], starts[1:])).features
    ids = batch.ids.iloc[firsts][
        [name, *(c.name for c in schema.having(Role.GROUP, Role.QUERY) if c.name in batch.ids)]
    ]
    gathered = replace(rows.take(firsts), features=sets)
    return Batch(gathered, batch.labelled[firsts], ids.reset_index(drop=True), batch.remarks)


def sparse_batch(part: SparseRows, schema: Schema) -> Batch:
    """The training file's index base and width hold, whatever indices this one has."""
    X, base, n_rows = part.matrix, schema.index_base, len(part.numbers)
    if schema.columns:
        raise UserError(f"{part.source} is a LIBSVM file, and the training data was a table.")
    if base == 1 and X.nnz and X.indices.min() == 0:
        row = np.searchsorted(X.indptr, X.indices.argmin(), side="right") - 1
        raise UserError(
            f"{part.source}, row {part.numbers[row]}, has the index 0, and the training file's "
            "indices were taken to start at 1. If both start at 0, train with "
            "dataset.index_base=0. Otherwise, renumber this file."
        )
    remarks: Counter[str] = Counter()
    if X.shape[1] > base + schema.width:
        remark = f"have indices above {base + schema.width - 1}, which training never saw or used"
        is_extra = np.cumsum(np.append(0, (X.indices >= base + schema.width) & (X.data != 0)))
        remarks[remark] = int(np.count_nonzero(np.diff(is_extra[X.indptr])))
        X = X[:, : base + schema.width]
    X = sparse.csr_matrix((X.data, X.indices - base, X.indptr), shape=(n_rows, schema.width))
    rows = Rows(as_trained(X, schema), part.labels, part.numbers, queries=part.queries)
    ids = pd.DataFrame({} if part.queries is None else {"qid": part.queries}, index=range(n_rows))
    return Batch(rows, np.full(n_rows, part.labels is not None), ids, +remarks)


def as_trained(X: Any, schema: Schema) -> Features:
    """A matrix of LIBSVM data, sparse or dense as the training rows were."""
    if schema.is_sparse:
        return sparse.csr_matrix(X, dtype=float)
    indices = pd.RangeIndex(schema.index_base, schema.index_base + schema.width)
    return pd.DataFrame(X.toarray() if sparse.issparse(X) else X, columns=indices, copy=False)
