"""The rows themselves as features, where the kernel is their dot product."""

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.gram import Gram

# Sparse rows with more columns are not made dense.
MOST_COLUMNS = 512


def own_features(gram: Gram, rows: Indices) -> Floats | None:
    """F with F F' = K[rows][:, rows], if the Gram has it at hand, and it is narrower than K."""
    if (vectors := gram.vectors) is None:
        return None
    if vectors.rest is None:
        return vectors.dense[rows] if vectors.width < len(rows) else None
    width = vectors.rest.width
    if width > min(len(rows), MOST_COLUMNS) or 32 * width * len(rows) > gram.budget:
        return None
    return vectors.take(rows).dot(np.eye(width))
