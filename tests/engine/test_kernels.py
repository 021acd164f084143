"""The Kernel contract for every registered kernel, and the built-in ones against their formulas."""

import pickle
from dataclasses import FrozenInstanceError, dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from engine.judge import assert_optimal, dense, kernel_values
from engine.samples import clouds, every_estimator, every_size, outputs, sample_for
from svmlab import SVC, Kernel, UserError
from svmlab.core.kernel import DistanceKernel
from svmlab.registry import lookup, registered

KERNELS = registered(Kernel)
FORMULAS = [
    ("linear", {}),
    ("rbf", {"gamma": 0.02}),
    ("sigmoid", {"gamma": 0.01, "coef0": -0.4}),
    *(("polynomial", {"gamma": 0.03, "coef0": 0.6, "degree": d}) for d in (0, 1, 2, 5, 6)),
]


@pytest.fixture(params=KERNELS)
def kernel(request):
    X, _ = clouds(40)
    return KERNELS[request.param]().resolved(X, np.ones(40))


def wide_sparse(n, seed=0):
    """Over 100,000 entries: three full columns, hundreds of nearly empty ones, and an empty row."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 700)) * (rng.random((n, 700)) < 0.02)
    X[:, [0, 350, 699]] = rng.normal(1, 1, size=(n, 3))
    X[1], X[2] = 0, X[3]
    return sparse.csr_array(X)


def test_a_kernel_is_a_frozen_value_with_help(kernel):
    twin = pickle.loads(pickle.dumps(kernel))
    assert (twin, hash(twin)) == (kernel, hash(kernel))
    assert lookup(Kernel, kernel.name) is type(kernel)
    assert not kernel.__doc__.startswith(f"{type(kernel).__name__}(")
    with pytest.raises(FrozenInstanceError):
        kernel.anything = 1


def test_blocks_are_pieces_of_one_symmetric_matrix(kernel):
    X, _ = clouds(40)
    X.flags.writeable = False
    K = kernel.block(X, X)
    assert_allclose(K, K.T, rtol=1e-12, atol=1e-12)
    assert_allclose(kernel.block(X[3:10], X[20:]), K[3:10, 20:], rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("name", [n for n, cls in KERNELS.items() if cls().positive_semidefinite])
def test_a_kernel_that_claims_to_be_semidefinite_is(name):
    X, _ = clouds(60)
    eigenvalues = np.linalg.eigvalsh(KERNELS[name]().block(X, X))
    assert eigenvalues[0] >= -1e-12 * eigenvalues[-1]


def test_an_unknown_setting_is_refused(kernel):
    with pytest.raises(UserError, match="colour"):
        kernel.replace(colour=3)


@pytest.mark.filterwarnings("ignore:The kernel is not positive semidefinite")
@every_size
def test_a_model_is_the_expansion_that_its_attributes_describe(kernel, n):
    X, y = clouds(n)
    model = SVC(kernel=kernel).fit(X, y)
    expected = kernel.block(X, model.support_vectors_) @ model.dual_coef_[0] + model.intercept_
    assert_allclose(model.decision_function(X), expected, atol=1e-9)


@pytest.mark.parametrize(("name", "settings"), FORMULAS)
@pytest.mark.parametrize("storage", ["dense", "small sparse", "large sparse", "mixed"])
def test_a_kernel_follows_its_formula(name, settings, storage):
    A, B = wide_sparse(12, seed=1), wide_sparse(160 if storage in ("large sparse", "mixed") else 20)
    A = A.toarray() if storage in ("dense", "mixed") else A
    B = B.toarray() if storage == "dense" else B
    expected = kernel_values(name, A, B, **settings).astype(float)
    assert_allclose(lookup(Kernel, name)(**settings).block(A, B), expected, rtol=1e-11, atol=1e-13)


@every_estimator
@pytest.mark.parametrize("name", ["rbf", "linear"])
def test_a_fit_on_large_sparse_rows_is_the_fit_on_dense_ones(make, name):
    X = wide_sparse(630)
    y = (dense(X)[:, :200].sum(axis=1) > 1).astype(int)
    settings = {"kernel": name, "gamma": 0.05, "tol": 1e-8}
    model, expected = make(**settings).fit(X, y), make(**settings).fit(dense(X), y)
    new = wide_sparse(30, seed=2)
    assert_allclose(outputs(model, new), outputs(expected, dense(new)), atol=1e-5)
    assert_allclose(outputs(model, dense(new)), outputs(model, new), atol=1e-10)
    if name == "linear":
        assert_allclose(dense(model.coef_), expected.coef_, atol=1e-5)
        assert_allclose(model.intercept_, expected.intercept_, atol=1e-5)


def test_close_sparse_rows_with_large_entries_keep_their_distance():
    X = wide_sparse(160).toarray()
    X[10:20], X[10:20, 5] = X[9], 1e9 + np.arange(10)
    K = lookup(Kernel, "rbf")(gamma=0.1).block(sparse.csr_array(X[10:20]), sparse.csr_array(X))
    assert_allclose(K, kernel_values("rbf", X[10:20], X, 0.1).astype(float), atol=1e-9)


def test_sigma_and_gamma_are_two_names_for_the_width():
    rbf, (X, _) = lookup(Kernel, "rbf"), clouds(10)
    assert_allclose(rbf(sigma=2).block(X, X), rbf(gamma=1 / 8).block(X, X))
    assert rbf(gamma=1 / 8).settings() == pytest.approx({"sigma": 2, "gamma": 1 / 8})
    with pytest.raises(UserError, match="not both"):
        rbf(sigma=1, gamma=1)


@dataclass(frozen=True)
class BlockGaussian(Kernel):
    def block(self, A, B):
        return np.exp(-np.square(A[:, None] - B).sum(axis=2) / 4)


@dataclass(frozen=True)
class BaseGaussian(DistanceKernel):
    def from_base(self, base):
        return np.exp(-base / 4)


@every_estimator
@every_size
def test_every_way_to_give_a_kernel_gives_the_same_model(make, n):
    X, y = sample_for(make, n, n_classes=3)
    new, block = X[:25] + 0.3, BlockGaussian().block
    named = make(gamma=0.25, tol=1e-8).fit(X, y)
    assert_optimal(named, X, y)
    for own in (BlockGaussian(), BaseGaussian(), block):
        model = make(kernel=own, tol=1e-8).fit(X, y)
        assert_allclose(outputs(model, new), outputs(named, new), atol=1e-5)
    given = make(kernel="precomputed", tol=1e-8).fit(block(X, X), y)
    assert_allclose(outputs(given, block(new, X)), outputs(named, new), atol=1e-5)
    assert_array_equal(given.support_, named.support_)
