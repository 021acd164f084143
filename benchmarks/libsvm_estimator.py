"""LIBSVM with scikit-learn's parameters and answers. OMP_NUM_THREADS sets its threads."""

from ctypes import c_double
from itertools import combinations
from typing import Any, Self

import numpy as np
from libsvm.svm import libsvm
from libsvm.svmutil import svm_problem, svm_train
from scipy import sparse

# In the order of svm-train's -s and -t.
FAMILIES = ("SVC", "NuSVC", "OneClassSVM", "SVR", "NuSVR")
KERNELS = ("linear", "poly", "rbf", "sigmoid", "precomputed")
FLAGS = {
    "C": "-c",
    "nu": "-n",
    "epsilon": "-p",
    "gamma": "-g",
    "degree": "-d",
    "coef0": "-r",
    "tol": "-e",
    "cache_size": "-m",
    "probability": "-b",
}


def problem(X: Any, y: np.ndarray, precomputed: bool) -> Any:
    if not precomputed:
        return svm_problem(y, sparse.csr_matrix(X))
    # Each row starts with its serial number. Entries are found by position, so zeros must stay.
    rows = sparse.csr_matrix(np.ones((len(y), X.shape[1] + 1)))
    rows.data = np.column_stack([np.arange(1, len(y) + 1), X]).ravel()
    return svm_problem(y, rows, isKernel=True)


class Libsvm:
    """Takes rows that `problem` has converted, and no sample weights."""

    def __init__(
        self,
        family: str,
        kernel: str = "rbf",
        class_weight: Any = None,
        random_state: Any = None,
        decision_function_shape: str = "ovo",
        **settings: float,
    ) -> None:
        self.family, self.class_weight = family, class_weight
        self.flags = ["-q", "-s", FAMILIES.index(family), "-t", KERNELS.index(kernel)]
        for name, value in settings.items():
            self.flags += [FLAGS[name], f"{value:.17g}"]

    def fit(self, rows: Any, y: np.ndarray) -> Self:
        weights = self.class_weight or {}
        if weights == "balanced":
            labels, counts = np.unique(y, return_counts=True)
            weights = dict(zip(labels, counts.mean() / counts, strict=True))
        flags = [*self.flags, *(f"-w{label:.0f} {weight}" for label, weight in weights.items())]
        self.model = svm_train(rows, " ".join(map(str, flags)))
        self.n_support_ = np.array([self.model.l])
        return self

    def predict(self, rows: Any) -> np.ndarray:
        # Python's svm_predict would convert every row again.
        return np.array([libsvm.svm_predict(self.model, row) for row in rows.x[: rows.l]])

    def predict_proba(self, rows: Any) -> np.ndarray:
        found = self._each_row(libsvm.svm_predict_probability, rows, self.model.nr_class)
        return found[:, np.argsort(self.model.get_labels())]

    def decision_function(self, rows: Any) -> np.ndarray:
        """As scikit-learn gives it with decision_function_shape="ovo"."""
        labels = self.model.get_labels() if self.model.label else [1, -1]
        pairs = np.array(list(combinations(labels, 2)))
        # LIBSVM orders classes by first appearance, and a positive value favours a pair's first.
        found = self._each_row(libsvm.svm_predict_values, rows, len(pairs))
        found *= np.sign(pairs[:, 1] - pairs[:, 0])
        order = np.lexsort((pairs.max(axis=1), pairs.min(axis=1)))
        return -found[:, 0] if len(pairs) == 1 else found[:, order]

    def _each_row(self, function: Any, rows: Any, width: int) -> np.ndarray:
        found = (c_double * width * rows.l)()
        for row, values in zip(rows.x[: rows.l], found, strict=True):
            function(self.model, row, values)
        return np.array(found)
