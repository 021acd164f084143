"""What it takes to repeat a run, and to tell whether two runs saw the same data."""

import hashlib
import platform
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmlab.data.dataset import Data, Dataset, Rows
from svmlab.data.paths import user_path

LIBRARIES = ("svmlab", "numpy", "scipy", "pandas", "scikit-learn", "numba")


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


def data_hash(dataset: Dataset, data: Data) -> str:
    """The SHA-256 of the data's files, one after the other; or of its rows, if it has no file."""
    return files_hash(dataset) or rows_hash(data)


def files_hash(dataset: Dataset) -> str | None:
    given = [getattr(dataset, key, None) for key in ("path", "test_path")]
    files = [user_path(str(path)) for path in given if path]
    if not (files and all(path.is_file() for path in files)):
        return None
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def rows_hash(data: Data) -> str:
    digest = hashlib.sha256()
    for array in (part for rows in (data.train, data.test) if rows for part in _arrays(rows)):
        digest.update(array.tobytes())
    return digest.hexdigest()


def _arrays(rows: Rows) -> Iterator[Any]:
    features = rows.features
    if sparse.issparse(features):
        yield from (features.data, features.indices, features.indptr)
    elif isinstance(features.iloc[0, 0], np.ndarray):
        yield from features.iloc[:, 0]
    else:
        yield pd.util.hash_pandas_object(features, index=False).to_numpy()
    for column in (rows.labels, rows.weights, rows.queries):
        if column is not None:
            yield pd.util.hash_pandas_object(pd.Series(column), index=False).to_numpy()
