"""Copies of a row, or rows of one subject. On both sides of a split, they flatter the score."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from svmlab.data.dataset import Data, Features, Indices

# With fewer possible rows than this for each real one, equal rows are separate observations.
FEW_COMBINATIONS_PER_ROW = 10


def repeats_are_expected(features: Features) -> bool:
    """Whether the columns allow so few combinations that equal rows arise by chance."""
    if sparse.issparse(features):
        entries = pd.DataFrame({"column": features.indices, "value": features.data})
        n_values = entries.groupby("column")["value"].nunique() + 1
    else:
        n_values = features.nunique(dropna=False)
    return np.log(n_values).sum() <= np.log(FEW_COMBINATIONS_PER_ROW * features.shape[0])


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
    """A group for each training row, joining copies and rows that share a key."""
    features, n_rows = data.train.features, len(data.train)
    keys = [*data.keys, *([] if repeats_are_expected(features) else [fingerprints(features)])]
    rows = np.arange(n_rows)
    links = sparse.coo_array((n_rows, n_rows))
    for key in keys:
        first = pd.Series(rows).groupby(key).transform("first").fillna(pd.Series(rows))
        links += sparse.coo_array((np.ones(n_rows), (rows, first.astype(int))), shape=links.shape)
    return connected_components(links, directed=False)[1]
