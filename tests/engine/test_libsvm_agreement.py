"""At a tight tolerance, svmlab gives the answers of LIBSVM, as scikit-learn ships it."""

from itertools import combinations

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels

from engine.judge import dense
from engine.samples import clouds, every_estimator, outputs, public, sample_for
from svmlab import SVC, NuSVC

# LIBSVM keeps kernel values in float32, which limits how closely it can be matched.
CLOSE = 1e-4


def both(make, X, y, **settings):
    reference = getattr(sklearn.svm, make.__name__)(tol=1e-8, max_iter=10**7, **settings)
    return make(tol=1e-8, **settings).fit(X, y), reference.fit(X, y)


def objectives_and_margins(reference):
    edges, found = np.cumsum([0, *reference.n_support_]), []
    for a, b in combinations(range(len(reference.classes_)), 2):
        first, second = np.arange(*edges[a : a + 2]), np.arange(*edges[b : b + 2])
        beta = np.concatenate([reference.dual_coef_[b - 1, first], reference.dual_coef_[a, second]])
        rows = reference.support_vectors_[np.concatenate([first, second])]
        K = pairwise_kernels(
            rows, metric=reference.kernel, filter_params=True, gamma=reference.gamma
        )
        found.append((np.abs(beta).sum() - beta @ K @ beta / 2, (beta @ K @ beta) ** -0.5))
    return found


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("heart_scale", {"C": 1, "gamma": 1 / 13}),
        ("heart_scale", {"C": 1, "kernel": "linear"}),
        ("splice.xz", {"C": 4, "gamma": 1 / 60}),
        ("svmguide2", {"C": 10, "gamma": 30}),
        ("pendigits.xz", {"C": 10, "gamma": 1e-4}),
    ],
)
def test_public_data_gives_the_same_model(name, settings):
    X, y = public(name)
    ours, theirs = both(SVC, X, y, decision_function_shape="ovo", **settings)
    some = X[:: 1 + len(X) // 1000]
    assert_allclose(ours.decision_function(some), theirs.decision_function(some), atol=CLOSE)
    proofs = [(part.dual_objective, part.margin) for part in ours.certificate_.parts]
    assert_allclose(proofs, objectives_and_margins(theirs), rtol=1e-5)
    # Copies of a row can share its multiplier in any way.
    assert_array_equal(*(np.unique(model.support_vectors_, axis=0) for model in (ours, theirs)))


@every_estimator
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix], ids=["dense", "sparse"])
def test_fitted_attributes_have_the_same_types_shapes_order_and_signs(
    make, kernel, n_classes, store
):
    X, y = sample_for(make, 61, n_classes, n_features=4, seed=n_classes)
    X = store(X)
    ours, theirs = both(make, X, y, kernel=kernel, coef0=1)
    names = "support_ support_vectors_ n_support_ dual_coef_ intercept_ coef_ offset_ classes_"
    for name in f"{names} class_weight_ fit_status_ shape_fit_ n_features_in_".split():
        assert hasattr(ours, name) == hasattr(theirs, name), name
        if hasattr(theirs, name):
            mine, expected = getattr(ours, name), getattr(theirs, name)
            assert sparse.issparse(mine) == sparse.issparse(expected), name
            assert_allclose(dense(mine), dense(expected), 1e-3, 1e-3, err_msg=name, strict=True)
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)
    assert_allclose(outputs(ours, X), outputs(theirs, X), rtol=CLOSE, atol=5 * CLOSE)


@pytest.mark.parametrize("make", [SVC, NuSVC])
@pytest.mark.parametrize("break_ties", [False, True])
def test_votes_and_ties_go_the_same_way(make, break_ties):
    X, y = clouds(100, n_classes=5, n_features=5)
    ours, theirs = both(make, X, y, break_ties=break_ties)
    new = np.random.default_rng(1).normal(size=(1000, 5))
    assert_array_equal(ours.predict(new), theirs.predict(new))


@every_estimator
def test_parameters_and_defaults_are_the_same(make):
    expected = getattr(sklearn.svm, make.__name__)().get_params()
    expected |= {"probability": False} if "probability" in expected else {}
    expected |= {"loss": "hinge", "multi_class": "ovo"} if make.__name__ == "SVC" else {}
    assert make().get_params() == expected | {"solver": "smo", "n_jobs": None}
