"""svmlab and its peers behind one interface."""

from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.datasets import Sample

# The module that each contender needs.
MODULES = {
    "svmlab": "svmlab",
    "scikit-learn": "sklearn.svm",
    "precomputed": "sklearn.svm",
    "intelex": "sklearnex.svm",
    "libsvm": "libsvm.svmutil",
    "liblinear": "liblinear.liblinearutil",
}
# Rows are given dense from this share of non-zeros upward, and sparse below it. Intelex's matrix
# products repay many more zeros than scikit-learn's dot products, and svmlab chooses for itself,
# column by column, when it is given sparse rows.
DENSE_FROM = {"svmlab": 0.15, "scikit-learn": 0.1, "intelex": 0.02}
TOL = 1e-3
WARM_UP_ROWS = 200


def library(who: str) -> Any:
    return import_module(MODULES[who])


def estimator(who: str, threads: int, family: str = "SVC", **settings: Any) -> Any:
    """`family` and `settings` are a class of sklearn.svm and its parameters."""
    settings = {"tol": TOL} | settings
    if who == "libsvm":
        return import_module("benchmarks.libsvm_estimator").Libsvm(family, **settings)
    # Intelex leaves this one to scikit-learn.
    if who == "intelex" and family == "OneClassSVM":
        who = "scikit-learn"
    # scikit-learn's estimators have one thread.
    parallel = {"n_jobs": threads} if who in ("svmlab", "intelex") else {}
    return getattr(library(who), family)(**parallel | settings)


def stored(who: str, sample: Sample, precomputed: bool = False) -> Sample:
    """The rows, or a block of a kernel matrix, in the storage that suits the contender."""
    if who == "libsvm":
        convert = import_module("benchmarks.libsvm_estimator").problem
        return replace(sample, X=convert(sample.X, sample.y, precomputed))
    if sparse.issparse(sample.X) and sample.X.nnz >= DENSE_FROM[who] * np.prod(sample.X.shape):
        return sample.dense()
    return sample
