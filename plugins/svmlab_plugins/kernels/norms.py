"""The size of the rows, around which a search for gamma starts."""

import numpy as np
from scipy import sparse

from svmlab.core.arrays import Rows


def mean_squared_norm(X: Rows) -> float:
    """The typical size of a dot product, or 1 if every row is zero."""
    squares = X.multiply(X).sum() if sparse.issparse(X) else np.square(X).sum()
    return float(squares) / X.shape[0] or 1.0
