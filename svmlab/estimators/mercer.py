"""The Mercer check, for anything that an estimator takes as its kernel."""

from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing, check_array
from sklearn.utils.validation import _num_samples

from svmlab.core.arrays import spread_over
from svmlab.core.blocks import kernel_matrix, refuse_overflow
from svmlab.core.convexity import GIVEN_ROUNDING
from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.core.mercer import ROUNDING, MercerReport
from svmlab.core.rows import OBJECT_INPUTS, as_rows
from svmlab.core.settings import check_number
from svmlab.estimators.kernels import GivenMatrix, kernel_from

MOST_ROWS = 2000


def mercer_check(kernel: Any, X: Any, most_rows: int = MOST_ROWS) -> MercerReport:
    """Whether the kernel's matrix on X is symmetric and positive semidefinite.

    `kernel` is a Kernel, a registered name (with that kernel's defaults), a function of two sets
    of rows, or "precomputed" where X is the matrix. At most `most_rows` rows are used, evenly
    spaced. A failure proves that this is no kernel; a pass speaks for these rows alone.
    """
    check_number("most_rows", most_rows, least=1, whole=True)
    kernel = kernel_from(kernel)
    if kernel.input in OBJECT_INPUTS:
        X = as_rows(kernel.input, X)
    elif not isinstance(kernel, GivenMatrix) or kernel.function is None:
        X = as_rows(kernel.input, check_array(X, accept_sparse=not isinstance(kernel, GivenMatrix)))
    n_rows = _num_samples(X)
    rows = spread_over(n_rows, most_rows)
    if kernel == GivenMatrix():
        if X.shape[1] != n_rows:
            raise UserError(f"A precomputed kernel must be a square matrix, not {X.shape}.")
        return MercerReport.of(X[np.ix_(rows, rows)], GIVEN_ROUNDING)
    kernel = kernel.resolved(X, np.ones(n_rows))
    points = kernel.points(_safe_indexing(X, rows), balanced=False)
    matrix = kernel_matrix(kernel, points, points)
    refuse_overflow(matrix)
    in_float32 = np.array_equal(matrix, np.float32(np.clip(matrix, -1e38, 1e38)))
    given = kernel.input is Input.SIMILARITIES or (isinstance(kernel, GivenMatrix) and in_float32)
    return MercerReport.of(matrix, GIVEN_ROUNDING if given else ROUNDING)
