"""The explicit polynomial lift, weighted so that lift(x).lift(z) = (x.z + 1)^degree - 1.

The constant term is left out, since a model's bias does its work.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse

from svmlab.core.arrays import Floats, Rows


def lifted_width(width: int, degree: int) -> int:
    return math.comb(width + degree, degree) - 1


def monomials(width: int, degree: int) -> Iterator[tuple[int, ...]]:
    """The columns whose product makes each lifted column, in order: (0,), (1,), (0, 0)..."""
    for order in range(1, degree + 1):
        yield from combinations_with_replacement(range(width), order)


@lru_cache(maxsize=4)
def monomial_weights(width: int, degree: int) -> Floats:
    """The square root of each monomial's multinomial coefficient."""
    coefficients = (
        math.perm(degree, len(term)) / math.prod(math.factorial(term.count(c)) for c in set(term))
        for term in monomials(width, degree)
    )
    return np.sqrt(np.fromiter(coefficients, dtype=float))


def lift(X: Rows, degree: int) -> Rows:
    from sklearn.preprocessing import PolynomialFeatures

    products = PolynomialFeatures(degree, include_bias=False).fit_transform(X)
    weights = monomial_weights(X.shape[1], degree)
    if sparse.issparse(X):
        return sparse.csr_matrix(products.multiply(weights))
    products *= weights
    return products
