"""Large batches are predicted in float32 where that is safe. No row may get another class."""

from functools import partial

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics.pairwise import laplacian_kernel

from engine.samples import clouds, every_estimator, outputs, sample_for
from svmlab import SVC, OneClassSVM


def rows_astride_the_boundary(model, X):
    """Bisect between rows on opposite sides, and keep the points of every depth."""
    values = model.decision_function(X)
    low, high, found = X[values < 0][:100], X[values > 0][:100], []
    for _ in range(26):
        middle = (low + high) / 2
        above = model.decision_function(middle)[:, None] > 0
        low, high = np.where(above, low, middle), np.where(above, middle, high)
        found.append(middle)
    return np.vstack(found)


@pytest.mark.parametrize(
    ("model", "offset"),
    [
        (SVC(), 0),
        (SVC(gamma=0.3, C=1e4), 1e4),
        (SVC(gamma=1e-4, C=1e3), 0),
        (SVC(kernel="poly", coef0=1), 3),
        (SVC(kernel="linear"), 1e4),
        (OneClassSVM(), 0),
    ],
    ids=repr,
)
def test_rows_a_hair_from_the_boundary_get_the_sign_of_their_value(model, offset):
    X, y = clouds(900, apart=1)
    model.fit(X + offset, y)
    rows = rows_astride_the_boundary(model, X + offset)
    values = model.decision_function(rows)
    clear = np.abs(values) > 1e-8
    assert (np.abs(values[clear]) < 1e-6).any()
    assert_array_equal((model.predict(rows) > 0)[clear], values[clear] > 0)


@pytest.mark.parametrize("break_ties", [False, True])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
def test_a_large_batch_gets_the_classes_of_its_pieces(break_ties, store):
    X, y = clouds(800, n_classes=4, n_features=4, apart=1)
    X = store(np.hstack([X, np.eye(800, 150)]))
    model = SVC(break_ties=break_ties).fit(X, y)
    rows = sparse.vstack([X, -X, 1e3 * X[:5]]).tocsr() if sparse.issparse(X) else np.vstack([X, -X])
    pieces = [model.predict(rows[first : first + 100]) for first in range(0, rows.shape[0], 100)]
    assert_array_equal(model.predict(rows), np.concatenate(pieces))


@every_estimator
def test_values_do_not_depend_on_the_rest_of_the_batch(make):
    X, y = sample_for(make, 900, n_classes=3)
    model = make().fit(X, y)
    batch = np.vstack([X, X + 1, [[1e12, 0, 0]]])
    assert_allclose(outputs(model, batch)[:7], outputs(model, X[:7]), atol=1e-11)


@pytest.mark.parametrize("given", ["precomputed", "callable", "laplacian"])
def test_a_large_batch_with_a_kernel_that_has_no_float32_form(given):
    (X, y), new = clouds(500, apart=0.3), clouds(3000, seed=1)[0]
    K, against = laplacian_kernel(X, gamma=0.5), laplacian_kernel(new, X, gamma=0.5)
    expected = sklearn.svm.SVC(kernel="precomputed", tol=1e-8).fit(K, y).predict(against)
    kernel = partial(laplacian_kernel, gamma=0.5) if given == "callable" else given
    X, new = (K, against) if given == "precomputed" else (X, new)
    assert np.array_equal(SVC(kernel=kernel, gamma=0.5, tol=1e-8).fit(X, y).predict(new), expected)
