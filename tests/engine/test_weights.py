"""A weight of k means k copies of a row, and 0 means none."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from engine.judge import assert_optimal
from engine.samples import clouds, every_estimator, every_size, outputs, sample_for
from svmlab import SVC, NuSVC, UserError

every_classifier = pytest.mark.parametrize("make", [SVC, NuSVC])


def weighted_and_repeated(model, X, y):
    counts = np.random.default_rng(5).integers(4, size=len(y))
    copies = np.random.default_rng(6).permutation(np.arange(len(y)).repeat(counts))
    return clone(model).fit(X, y, counts), clone(model).fit(X[copies], y[copies])


@every_estimator
@every_size
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
def test_weights_are_copies_even_for_the_default_gamma(make, n, store):
    X, y = sample_for(make, n, n_classes=3)
    X = store(X * (X > -0.5))
    weighted, repeated = weighted_and_repeated(make(tol=1e-9), X, y)
    assert weighted.kernel_.gamma == pytest.approx(repeated.kernel_.gamma, rel=1e-12)
    assert_allclose(outputs(weighted, X), outputs(repeated, X), atol=1e-6)


@every_classifier
@pytest.mark.parametrize("settings", [{"class_weight": "balanced"}, {"probability": True}], ids=str)
def test_weights_are_copies_for_balancing_and_calibration(make, settings):
    X, y = clouds(120, n_classes=3)
    weighted, repeated = weighted_and_repeated(make(**settings), X, y)
    method = "predict_proba" if "probability" in settings else "decision_function"
    assert_allclose(getattr(weighted, method)(X), getattr(repeated, method)(X), atol=1e-6)


@every_classifier
def test_class_weights_are_copies_of_a_class(make):
    X, y = clouds(60, n_classes=3)
    counts = np.array([1, 2, 3])[y]
    weighted = make(gamma=0.3, class_weight={1: 2, 2: 3})
    weighted.set_params(**{"nu": 0.3} if make is NuSVC else {}).fit(X, y)
    repeated = clone(weighted).set_params(class_weight=None)
    repeated.fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-7)
    assert_optimal(weighted, X, y)


@every_estimator
def test_support_indices_count_the_rows_that_were_left_out(make):
    X, y = sample_for(make, 60)
    weights = np.resize([1.0, 0.0, 2.0, -1.0], 60)
    model = make().fit(X, y, weights)
    assert_array_equal(model.support_vectors_, X[model.support_])
    assert (weights[model.support_] > 0).all()
    assert_array_equal(model.certificate_.kinds == "unused", weights <= 0)


@every_classifier
@pytest.mark.parametrize("absent", range(4))
def test_a_class_of_no_weight_keeps_its_place_and_is_never_chosen(make, absent):
    X, y = clouds(120, n_classes=4, n_features=4)
    kept = y != absent
    model = make(probability=True).fit(X, y, kept)
    without = make(probability=True).fit(X[kept], y[kept])
    assert_array_equal(model.classes_, range(4))
    assert_allclose(model.predict_proba(X), np.insert(without.predict_proba(X), absent, 0, axis=1))
    for ties in (False, True):
        votes, expected = make(break_ties=ties).fit(X, y, kept), make(break_ties=ties)
        assert absent not in votes.predict(X)
        assert np.mean(votes.predict(X) == expected.fit(X[kept], y[kept]).predict(X)) > 0.97


def test_the_limit_of_nu_follows_the_weights():
    X, y = clouds(40)
    with pytest.raises(UserError, match=r"infeasible.*at most 0\.2,"):
        NuSVC(nu=0.25).fit(X, y, 1 + 8 * y)


def test_a_nu_that_only_class_weights_rule_out_warns():
    X, y = clouds(40)
    with pytest.warns(UserWarning, match=r"infeasible for 1 of 1 pairs.*at most 0\.2 "):
        model = NuSVC(nu=0.25, class_weight={1: 9}).fit(X, y)
    expected = SVC(C=1, class_weight={1: 9}).fit(X, y)
    assert_allclose(model.decision_function(X), expected.decision_function(X), atol=1e-8)


def test_a_nu_that_a_few_pairs_rule_out_warns():
    X, y = clouds(150, n_classes=5, n_features=5)
    with pytest.warns(UserWarning, match="infeasible for 4 of 10 pairs"):
        NuSVC(nu=0.5).fit(X, y, np.where(y == 0, 0.2, 1))
