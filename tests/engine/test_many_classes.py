"""Each way to share the kernel among pairs of classes gives LIBSVM's answer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm

import svmlab
from svmlab.core.curves import Curve

SHAPES = {
    "small pairs, in bands": ([130] * 7 + [3, 600], 0.4),
    "large noisy pairs, in bands": ([330] * 5, 0.3),
    "small easy pairs, several to a matrix": ([130] * 9 + [3], 4.0),
    "large easy pairs, a row at a time": ([331] * 5, 4.0),
}


def classes(sizes, distance, width=7):
    random = np.random.default_rng(0)
    y = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres = distance * random.standard_normal((len(sizes), width))
    return centres[y] + random.standard_normal((len(y), width)), y


def assert_agrees(X, y, **settings):
    settings |= {"tol": 1e-5, "decision_function_shape": "ovo"}
    one, two = (svmlab.SVC(n_jobs=count, **settings).fit(X, y) for count in (1, 2))
    expected = svm.SVC(**settings).fit(X, y).decision_function(X[:200])
    assert_allclose(one.decision_function(X[:200]), expected, atol=2e-3)
    assert_array_equal(one.decision_function(X[:200]), two.decision_function(X[:200]))
    assert one.certificate_.stop_reason == "optimal"


@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
@pytest.mark.parametrize("shape", SHAPES)
def test_pairs_agree_with_libsvm(shape, kernel):
    assert_agrees(*classes(*SHAPES[shape]), kernel=kernel, coef0=1)


def test_sparse_pairs_agree_with_libsvm():
    X, y = classes([350] * 3, 3.0)
    rest = sparse.random_array((len(y), 300), density=0.02, rng=0)
    assert_agrees(sparse.csr_matrix(sparse.hstack([X, rest]).toarray()), y)


def test_precomputed_pairs_agree_with_libsvm():
    X, y = classes([250] * 5, 1.0)
    assert_agrees(X @ X.T, y, kernel="precomputed", C=0.1)


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 2e-6), (np.float64, 1e-14)])
def test_curves_match_numpy(dtype, error):
    x = np.concatenate([np.linspace(-30, 30, 601), [1e-9, -1e-9]]).astype(dtype)[None]
    exact, out = x.astype(float), np.empty_like(x)
    cases = [(Curve.tanh(2, 0), np.tanh(2 * exact)), (Curve.exp(-0.25, 1), np.expm1(-exact / 4))]
    cases += [(Curve.power(0.25, 0, degree), (exact / 4) ** degree) for degree in (0, 1, 2, 3)]
    for curve, expected in [*cases, (Curve.power(1 / 64, 1, 15), (exact / 64 + 1) ** 15)]:
        curve.write(x, out)
        assert_allclose(out, expected, rtol=error)


@pytest.mark.parametrize(("n_rows", "n_classes"), [(400, 4), (900, 8), (5000, 2)])
def test_with_every_multiplier_at_its_bound_the_bias_is_in_the_middle(n_rows, n_classes):
    random = np.random.default_rng(0)
    y = random.integers(n_classes, size=n_rows)
    X = random.normal(size=(n_rows, 3)) + y[:, None] / 2
    model = svmlab.SVC(C=0.001, class_weight="balanced").fit(X, y)
    assert not any(part.free.any() for part in model.certificate_.parts)
    assert model.score(X, y) > 1.25 / n_classes
