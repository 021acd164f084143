"""Copies of a row, or rows of one subject. On both sides of a split, they flatter the score."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from svmlab.core.arrays import Indices
from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Data, Features, Rows
from svmlab.data.schema import Kind, kind_of

# With fewer possible rows than this for each real one, equal rows are separate observations.
FEW_COMBINATIONS_PER_ROW = 10


def compared(rows: Rows, form: Input) -> Features:
    """The features, in a shape that is equal for copies of a row."""
    if form is Input.SIMILARITIES:
        return rows.features.iloc[:, 1:]
    if form is Input.SETS:
        sets = rows.features.iloc[:, 0]
        return pd.DataFrame([np.unique(each, axis=0).tobytes().hex() for each in sets])
    return rows.features


def repeats_are_expected(features: Features) -> bool:
    """Whether the columns allow so few combinations that equal rows arise by chance."""
    n_rows = features.shape[0]
    most = FEW_COMBINATIONS_PER_ROW * n_rows
    if sparse.issparse(features):
        used = pd.unique(features.indices)
        if len(used) > np.log2(most):
            return False
        entries = pd.DataFrame({"column": features.indices, "value": features.data})
        return np.log(entries.groupby("column")["value"].nunique() + 1).sum() <= np.log(most)
    combinations = 1
    for _, column in features.items():
        n_values = column.nunique(dropna=False)
        combinations *= n_values
        # A file shows only a few of the values that a text or a measurement could take.
        if combinations > most or (n_values > np.sqrt(most) and _is_open_ended(column)):
            return False
    return True


def _is_open_ended(column: pd.Series) -> bool:
    if kind_of(column.dtype) is not Kind.NUMBER:
        return not isinstance(column.dtype, pd.CategoricalDtype)
    values = np.unique(column.dropna().to_numpy(dtype=float))
    return bool(np.ptp(values) > FEW_COMBINATIONS_PER_ROW * len(column) * np.diff(values).min())


def fingerprints(features: Features) -> np.ndarray:
    """One value for each row, equal where the rows are."""
    if not sparse.issparse(features):
        return pd.util.hash_pandas_object(features, index=False).to_numpy()
    entries = pd.DataFrame({"column": features.indices.astype(int), "value": features.data})
    hashes = pd.util.hash_pandas_object(entries, index=False).to_numpy()
    # Unsigned sums wrap around, so differences of the running sum are exact.
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(hashes * (features.data != 0))])
    return np.diff(running[features.indptr])


def split_groups(data: Data) -> Indices:
    """A group for each training row, joining copies and rows that share a key or a query."""
    train = data.train
    features = compared(train, data.schema.form)
    if train.queries is not None:
        # A row is only ever compared within its query, so only a whole query can be a copy.
        codes = pd.factorize(train.queries)[0]
        totals = np.zeros(codes.max() + 1, np.uint64)
        np.add.at(totals, codes, fingerprints(features))
        return _joined(len(train), [*data.keys, totals[codes]])
    copies = [] if repeats_are_expected(features) else [fingerprints(features)]
    return _joined(len(train), [*data.keys, *copies])


def split_rule(data: Data, groups: Indices) -> str | None:
    """What keeps rows together in splits, in words."""
    n_rows, n_groups = len(groups), len(np.unique(groups))
    if data.train.queries is not None:
        return f"splits keep each query whole: {n_groups:,} groups"
    features = compared(data.train, data.schema.form)
    n_copies = n_rows - len(pd.unique(fingerprints(features)))
    rules = [f"rows of one group or id stay together in splits: {n_groups:,} groups"] * any(
        pd.Series(key).dropna().duplicated().any() for key in data.keys
    )
    if n_copies and repeats_are_expected(features):
        rules.append(
            f"{n_copies:,} row(s) repeat another, as is expected where the columns allow so few "
            "combinations, so splits may part them"
        )
    elif n_copies:
        rules.append(f"{n_copies:,} row(s) repeat another, and stay with it in splits")
    return "; ".join(rules) or None


def _joined(n_rows: int, keys: list[Any]) -> Indices:
    """The connected components, where rows are linked by equal values of a key."""
    rows = np.arange(n_rows)
    links = sparse.coo_array((n_rows, n_rows))
    for key in keys:
        codes = pd.factorize(np.asarray(key))[0]
        member = np.empty(n_rows + 1, dtype=np.intp)
        member[codes] = rows
        partners = np.where(codes < 0, rows, member[codes])
        links += sparse.coo_array((np.ones(n_rows), (rows, partners)), shape=links.shape)
    return connected_components(links, directed=False)[1]
