"""Checking what an estimator is given, with scikit-learn's rules and errors."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.validation import _check_sample_weight, _num_samples, validate_data

from svmlab.core.arrays import Floats, Indices, Rows
from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.core.rows import OBJECT_INPUTS, as_rows


@dataclass(frozen=True, eq=False)
class Targets:
    """What each training row should give, and how often it counts.

    For a classifier, `y` holds positions in `classes`.
    """

    y: Any
    weights: Floats
    classes: Any = None

    def take(self, rows: Indices) -> Self:
        """The targets of some rows, as a fit on only those would see them."""
        if self.classes is None:
            return type(self)(self.y[rows], self.weights[rows])
        present = np.bincount(self.y[rows], minlength=len(self.classes)) > 0
        codes = (np.cumsum(present) - 1)[self.y[rows]]
        return type(self)(codes, self.weights[rows], self.classes[present])


def checked_rows(estimator: Any, X: Any, *, reset: bool, kind: Input = Input.VECTORS) -> Rows:
    """X as objects, or as float64: a C-ordered array, or a CSR matrix with no repeated entries."""
    if kind in OBJECT_INPUTS:
        for name in ("n_features_in_", "feature_names_in_") if reset else ():
            vars(estimator).pop(name, None)
        return as_rows(kind, X)
    named = hasattr(estimator, "feature_names_in_")
    if _is_clean_array(X) and not named and (reset or X.shape[1] == estimator.n_features_in_):
        # scikit-learn's checks would pass, and cost more than a small fit.
        estimator.n_features_in_ = X.shape[1]
        return X
    X = validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=np.float64, order="C")
    if sparse.issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def checked_column(estimator: Any, y: Any) -> Any:
    """y as a one-dimensional array."""
    if y is None:
        name = type(estimator).__name__
        raise UserError(f"{name} requires y to be passed, but the target y is None.")
    if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "iub":
        return y
    y = column_or_1d(y, warn=True)
    assert_all_finite(y, input_name="y")
    return y


def checked_weights(sample_weight: Any, X: Any) -> Floats:
    """A weight of zero or less leaves its row out, as in LIBSVM."""
    if sample_weight is None:
        return np.ones(_num_samples(X))
    weights = _check_sample_weight(sample_weight, X, dtype=np.float64, allow_all_zero_weights=True)
    return np.maximum(weights, 0.0)


def refuse_no_weight(weights: Floats) -> None:
    if not weights.any():
        raise UserError("Invalid input - all samples have zero or negative weights.")


def _is_clean_array(X: Any) -> bool:
    if type(X) is np.ndarray:
        values, is_plain = X, X.flags.c_contiguous
    elif type(X) in (sparse.csr_matrix, sparse.csr_array):
        values, is_plain = X.data, X.has_canonical_format
    else:
        return False
    if not (is_plain and X.ndim == 2 and X.dtype == np.float64 and X.size):
        return False
    # One pass and no copy. If the sum overflows, scikit-learn's check has the last word.
    with np.errstate(all="ignore"):
        return math.isfinite(values.sum())
