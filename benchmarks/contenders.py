"""svmlab and its peers behind one interface."""

from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, Self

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


def estimator(who: str, threads: int, **settings: Any) -> Any:
    if who == "libsvm":
        return Libsvm(**settings)
    # scikit-learn's SVC has one thread.
    parallel = {"n_jobs": threads} if who in ("svmlab", "intelex") else {}
    return library(who).SVC(**{"tol": TOL} | parallel | settings)


def stored(who: str, sample: Sample) -> Sample:
    """Sparse rows, in the storage that suits the contender."""
    if who == "libsvm":
        return replace(sample, X=library(who).svm_problem(sample.y, sparse.csr_matrix(sample.X)))
    return sample.dense() if sample.X.nnz >= DENSE_FROM[who] * np.prod(sample.X.shape) else sample


@dataclass
class Libsvm:
    """Takes rows that are already LIBSVM's own structures. OMP_NUM_THREADS sets its threads."""

    C: float
    gamma: float
    cache_size: float

    def fit(self, problem: Any, y: np.ndarray) -> Self:
        flags = f"-q -c {self.C} -g {self.gamma} -m {self.cache_size} -e {TOL}"
        self.model = library("libsvm").svm_train(problem, flags)
        self.n_support_ = np.array([self.model.l])
        return self

    def predict(self, problem: Any) -> np.ndarray:
        # Python's svm_predict would convert every row again.
        predict = import_module("libsvm.svm").libsvm.svm_predict
        return np.array([predict(self.model, row) for row in problem.x[: problem.l]])
