"""A training file, and perhaps a test file. The training file alone decides how both are read."""

from collections.abc import Iterator
from dataclasses import fields, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.data.batch import Batch, sparse_batch
from svmlab.data.dataset import Data
from svmlab.data.formats.detect import read_parts
from svmlab.data.formats.header import Expected
from svmlab.data.formats.libsvm import SparseRows
from svmlab.data.grid import Grid, check_shape, joined
from svmlab.data.options import ColumnOptions, FileOptions, TrainingOptions
from svmlab.data.preprocessor import AS_TEXT
from svmlab.data.roles import LEAST_DENSE_SHARE, NO_TARGET
from svmlab.data.schema import Schema
from svmlab.data.table import read_test_table, read_training_table


def load_files(path: Path, test_path: Path | None, options: TrainingOptions, form: Input) -> Data:
    named = frozenset({str(options.target)} - {"None", NO_TARGET})
    as_typed = form in AS_TEXT or any((options.categorical, options.text, options.query))
    train = _whole(path, options, Expected(named, needs_spellings=as_typed))
    if isinstance(train, Grid):
        if options.index_base is not None:
            raise UserError(f"dataset.index_base is for LIBSVM files, and {path} is a table.")
        data = read_training_table(train, options, form)
    else:
        data = _libsvm_data(train, options, form)
    if test_path is None:
        return data
    # The rest of the options say how the training file was saved, and this one shows for itself.
    alike = replace(options, header=None, skip_rows=None)
    test = _whole(test_path, alike, Expected.like(data.schema))
    if isinstance(test, Grid):
        batch = read_test_table(test, data.schema, alike)
    else:
        batch = _labelled(test, data.schema, needs_labels=data.train.labels is not None)
    if data.train.queries is not None and batch.rows.queries is None:
        raise UserError(f"{test_path} names no queries, and {path} does.")
    remarks = (f"{n:,} row(s) of {test_path} {remark}." for remark, n in batch.remarks.items())
    return replace(data, test=batch.rows, warnings=(*data.warnings, *remarks))


def _whole(path: Path, options: FileOptions, expected: Expected) -> Grid | SparseRows:
    parts: Iterator[Any] = read_parts(path, options, expected, whole=True)
    first = next(parts)
    if isinstance(first, Grid):
        return joined(chain([first], parts))
    runs = [first, *parts]
    width = max(run.matrix.shape[1] for run in runs)
    for run in runs:
        run.matrix.resize(len(run.numbers), width)
    labels, queries, numbers = (
        None if getattr(first, name) is None else np.concatenate([getattr(r, name) for r in runs])
        for name in ("labels", "queries", "numbers")
    )
    matrix = sparse.vstack([run.matrix for run in runs], format="csr") if runs[1:] else first.matrix
    return SparseRows(first.source, matrix, labels, queries, np.asarray(numbers))


def _libsvm_data(part: SparseRows, options: TrainingOptions, form: Input) -> Data:
    for option in fields(ColumnOptions):
        given = getattr(options, option.name)
        if given != option.default and (option.name, given) != ("target", NO_TARGET):
            raise UserError(
                f"dataset.{option.name} is for tables, and {part.source} is a LIBSVM file, whose "
                "labels start its lines."
            )
    if form not in (Input.VECTORS, Input.SIMILARITIES):
        raise UserError(f"The kernel compares {form}, and {part.source} holds vectors.")
    X, is_kernel = part.matrix, form is Input.SIMILARITIES
    if not X.nnz:
        raise UserError(f"{part.source} has no features.")
    has_zero = is_kernel or X.indices.min() == 0
    base = (0 if has_zero else 1) if options.index_base is None else options.index_base
    width = max(1, X.shape[1] - base)
    is_dense = is_kernel or np.count_nonzero(X.data) >= LEAST_DENSE_SHARE * X.shape[0] * width
    if is_dense:
        check_shape(part.source, X.shape[0] * width, 1)
    schema = Schema(form=form, width=width, index_base=base, is_sparse=not is_dense)
    rows = sparse_batch(part, schema).rows
    note = (
        f"LIBSVM format, {'dense' if is_dense else 'sparse'}, indices {base} to "
        f"{base + width - 1:,} (dataset.index_base){', with qid' * (part.queries is not None)}"
    )
    labels = None if options.target == NO_TARGET else rows.labels
    return Data(replace(rows, labels=labels), notes=(note,), file_schema=schema)


def _labelled(part: SparseRows, schema: Schema, needs_labels: bool) -> Batch:
    if needs_labels and part.labels is None:
        raise UserError(f"{part.source} has no labels, so it cannot be a test file.")
    if not schema.is_sparse:
        check_shape(part.source, len(part.numbers) * schema.width, 1)
    return sparse_batch(part if needs_labels else replace(part, labels=None), schema)
