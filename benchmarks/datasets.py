"""The data sets, scaled and subsampled, each with the C and gamma of its single fit."""

import bz2
import lzma
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from sklearn.preprocessing import Normalizer, StandardScaler

from benchmarks.options import Options

OPENERS: dict[str, Callable[..., Any]] = {"": open, ".xz": lzma.open, ".bz2": bz2.open}

# Values customary for each set, or else moderate ones for its scale. None was chosen by timing.
SETTINGS = {
    "ijcnn1": {"C": 32.0, "gamma": 2.0},
    "a9a": {"C": 1.0, "gamma": 0.05},
    "w8a": {"C": 5.0, "gamma": 0.05},
    "phishing": {"C": 8.0, "gamma": 2.0},
    "usps": {"C": 10.0, "gamma": 1 / 128},
    "pendigits": {"C": 10.0, "gamma": 1 / 16},
    "reuters": {"C": 1.0, "gamma": 1.0},
    "news20": {"C": 4.0, "gamma": 0.5},
}
# The other files come scaled.
SCALERS = {"pendigits": StandardScaler(with_mean=False), "news20": Normalizer()}


@dataclass(frozen=True, eq=False)
class Sample:
    X: Any
    y: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Sample":
        return Sample(self.X[rows], self.y[rows])

    def draw(self, n_rows: int, seed: int = 0) -> "Sample":
        """At most this many rows, in their own order, with every class in proportion."""
        if n_rows >= len(self.y):
            return self
        by_class = np.lexsort((np.random.default_rng(seed).random(len(self.y)), self.y))
        return self.take(np.sort(by_class[np.arange(n_rows) * len(self.y) // n_rows]))

    def dense(self) -> "Sample":
        return replace(self, X=self.X.toarray()) if sparse.issparse(self.X) else self

    def standardised(self) -> "Sample":
        return replace(self, X=StandardScaler().fit_transform(self.dense().X))


def find(name: str, options: Options) -> Path | None:
    paths = (options.data.resolve() / "libsvm" / f"{name}{suffix}" for suffix in OPENERS)
    return next((path for path in paths if path.exists()), None)


@cache
def read(name: str, options: Options) -> Sample:
    if name.startswith("winequality"):
        table = np.loadtxt(options.data / "csv" / f"{name}.csv", delimiter=";", skiprows=1)
        return Sample(table[:, :-1], table[:, -1])
    if (path := find(name, options)) is None:
        raise FileNotFoundError(f"{name} is not in {options.data / 'libsvm'}. Set --data.")
    with OPENERS[path.name.removeprefix(name)](path, "rb") as file:
        X, y = load_svmlight_file(file, zero_based=False)
    # Built from its parts, the matrix gets the 32-bit indices that scikit-learn's SVC needs.
    return Sample(sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape), y)


def subsample(name: str, n_rows: int, options: Options) -> Sample:
    return read(name, options).draw(options.rows(n_rows), options.seed)


def train_and_test(name: str, options: Options) -> tuple[Sample, Sample]:
    """The test rows are the test file, or else a held-out fifth."""
    train = read(name, options)
    if find(f"{name}.t", options):
        test = read(f"{name}.t", options)
        test.X.resize(len(test.y), train.X.shape[1])
    else:
        held_out = np.random.default_rng(options.seed).permutation(len(train.y)) % 5 == 0
        train, test = train.take(~held_out), train.take(held_out)
    if scaler := SCALERS.get(name):
        train = replace(train, X=scaler.fit_transform(train.X))
        test = replace(test, X=scaler.transform(test.X))
    return train.draw(options.rows(len(train.y))), test.draw(options.rows(len(test.y)))
