"""The Kernel contract for every registered kernel, and the built-in ones against their formulas."""

import json
import pickle
from dataclasses import FrozenInstanceError, dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.model_selection import GridSearchCV, KFold

from engine.judge import assert_optimal, dense, kernel_values
from engine.kernel_rows import rows_for
from engine.samples import clouds, every_estimator, every_size, outputs, sample_for
from svmlab import SVC, Kernel, SweepCV, UserError
from svmlab.core.blocks import kernel_tile
from svmlab.core.kernel import DistanceKernel
from svmlab.registry import describe, from_description, lookup, registered
from svmlab.search import scheduler

KERNELS = registered(Kernel)
SEMIDEFINITE = [name for name, cls in KERNELS.items() if cls().positive_semidefinite]
FORMULAS = [
    ("linear", {}),
    ("rbf", {"gamma": 0.02}),
    ("sigmoid", {"gamma": 0.01, "coef0": -0.4}),
    *(("polynomial", {"gamma": 0.03, "coef0": 0.6, "degree": d}) for d in (0, 1, 2, 5, 6)),
]


every_kernel = pytest.mark.parametrize("name", KERNELS)
may_be_indefinite = pytest.mark.filterwarnings("ignore:The kernel is not positive semidefinite")


def rows_of(name, n):
    return rows_for(KERNELS[name]().input, n)


@pytest.fixture(params=KERNELS)
def kernel(request):
    return KERNELS[request.param]().resolved(rows_of(request.param, 40)[0], np.ones(40))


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
    X, _ = rows_for(kernel.input, 40)
    X.flags.writeable = False
    K = kernel.block(X, X)
    assert_allclose(K, K.T, rtol=1e-12, atol=1e-12)
    assert_allclose(kernel.block(X[3:10], X[20:]), K[3:10, 20:], rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("name", SEMIDEFINITE)
def test_a_kernel_that_claims_to_be_semidefinite_is(name):
    X, _ = rows_of(name, 60)
    eigenvalues = np.linalg.eigvalsh(KERNELS[name]().block(X, X))
    assert eigenvalues[0] >= -1e-12 * eigenvalues[-1]


def test_an_unknown_setting_is_refused(kernel):
    with pytest.raises(UserError, match="colour"):
        kernel.replace(colour=3)


def test_a_kernel_is_rebuilt_from_its_name_and_json_fields(kernel):
    assert from_description(Kernel, json.loads(json.dumps(describe(kernel)))) == kernel


def test_points_agree_with_blocks_however_they_are_cut(kernel):
    X, _ = rows_for(kernel.input, 40)
    points, K, some = kernel.points(X, False), kernel.block(X, X), np.array([31, 2, 2, 17])
    tile = kernel_tile(kernel, points.take(some), points.take(slice(4, 40)), slice(5, 25))
    diagonal = points.diagonal()[None]
    kernel.write(diagonal, diagonal)
    assert_allclose(tile, K[some, 9:29], rtol=1e-12, atol=1e-12)
    assert_allclose(diagonal[0], K.diagonal(), rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("name", [n for n, cls in KERNELS.items() if hasattr(cls, "normalise")])
def test_normalising_gives_the_cosine_in_feature_space(name):
    X, _ = rows_of(name, 30)
    raw = KERNELS[name](normalise=False).resolved(X, np.ones(30))
    K = raw.block(X, X)
    cosines = K / np.sqrt(np.outer(K.diagonal(), K.diagonal()))
    assert_allclose(
        raw.replace(normalise=True).block(X[:10], X[10:]), cosines[:10, 10:], atol=1e-12
    )


@may_be_indefinite
@every_size
def test_a_model_is_the_expansion_that_its_attributes_describe(kernel, n):
    X, y = rows_for(kernel.input, n + 20)
    model = SVC(kernel=kernel).fit(X[:n], y[:n])
    expected = kernel.block(X, model.support_vectors_) @ model.dual_coef_[0] + model.intercept_
    assert_allclose(model.decision_function(X), expected, atol=1e-9)
    assert_allclose(pickle.loads(pickle.dumps(model)).decision_function(X), expected, atol=1e-9)
    assert (model.stop_reason_ == "optimal") == (kernel.positive_semidefinite is not False)


@pytest.mark.parametrize("name", SEMIDEFINITE)
def test_a_fit_is_libsvms_on_the_same_matrix(name):
    X, y = rows_of(name, 100)
    model = SVC(kernel=KERNELS[name](), tol=1e-8).fit(X[:80], y[:80])
    K = model.kernel_.block(X, X[:80])
    peer = svm.SVC(kernel="precomputed", tol=1e-8).fit(K[:80], y[:80])
    assert_allclose(model.decision_function(X), peer.decision_function(K), atol=1e-3)


@may_be_indefinite
@every_kernel
def test_a_sweep_over_a_kernels_own_axes_shares_work_and_learns(name, monkeypatch):
    (X, y), kernel = rows_of(name, 90), KERNELS[name]()
    grid = {f"kernel__{axis.name}": axis.values[:3] for axis in kernel.axes(X)} | {"C": [1, 30]}
    expected = GridSearchCV(SVC(kernel=kernel, tol=1e-6), grid, cv=3).fit(X, y)
    monkeypatch.delattr(scheduler, "fit_alone")
    search = SweepCV(SVC(kernel=kernel, tol=1e-6), grid, cv=3, n_jobs=1).fit(X, y)
    assert search.best_score_ > 0.7
    if kernel.positive_semidefinite is not False:
        scores = [each.cv_results_["mean_test_score"] for each in (search, expected)]
        assert_allclose(*scores)


@pytest.mark.parametrize("name", [name for name in SEMIDEFINITE if KERNELS[name]().awaits_rows])
def test_a_setting_that_comes_from_the_rows_comes_from_each_folds_own(name, monkeypatch):
    X, y = rows_of(name, 60)
    X[:20] *= 5
    model, scoring = SVC(kernel=KERNELS[name](), tol=1e-9), lambda m, X, y: m.margin_
    options = {"cv": KFold(3), "scoring": scoring, "refit": False, "n_jobs": 1}
    expected = GridSearchCV(model, {"C": [1, 4]}, **options).fit(X, y).cv_results_
    monkeypatch.delattr(scheduler, "fit_alone")
    found = SweepCV(model, {"C": [1, 4]}, **options).fit(X, y).cv_results_
    assert_allclose(found["mean_test_score"], expected["mean_test_score"], rtol=1e-5)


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


def test_a_block_of_rows_with_different_widths_is_refused():
    with pytest.raises(UserError, match="need 50000 features"):
        lookup(Kernel, "rbf")(gamma=1).block(np.ones((50, 2)), np.ones((3, 50_000)))


@pytest.mark.parametrize("largest", [1, 200, 3000])
def test_whole_numbers_give_exact_distances_whatever_their_size(largest):
    X = np.random.default_rng(0).integers(0, largest + 1, (100, 64)).astype(float)
    points = lookup(Kernel, "rbf")().points(X, balanced=True)
    assert (points.base(points, slice(None)) == ((X[:, None] - X) ** 2).sum(axis=2)).all()
