"""Probabilities are calibrated on held-out rows, and agree with `predict`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import rbf_kernel

from engine.samples import clouds
from svmlab import SVC, NuSVC
from svmlab.estimators.probability import Calibration

every_classifier = pytest.mark.parametrize("make", [SVC, NuSVC])


@every_classifier
@pytest.mark.parametrize("n_classes", [2, 3])
def test_probabilities_are_close_to_the_true_ones(make, n_classes):
    """For unit Gaussians at 1.5 along each axis, Bayes' rule gives softmax(1.5 x)."""
    names = np.array(["pear", "apple", "fig"])[:n_classes]
    (X, y), (new, _) = clouds(900, n_classes), clouds(2000, n_classes, seed=1)
    model = make(gamma=0.05, probability=True).fit(X, names[y])
    truth = softmax(1.5 * new[:, :n_classes], axis=1)[:, np.argsort(names)]
    found = model.predict_proba(new)
    assert np.abs(found - truth).mean() < 0.04
    assert_allclose(found.sum(axis=1), 1)
    assert_allclose(np.exp(model.predict_log_proba(new)), found)
    assert_array_equal(model.predict(new), model.classes_[found.argmax(axis=1)])


@pytest.mark.parametrize("kernel", ["rbf", "precomputed", rbf_kernel])
def test_a_model_that_memorises_noise_is_not_sure_of_it(kernel):
    X, y = clouds(300, n_features=20, apart=0)
    X = rbf_kernel(X) if kernel == "precomputed" else X
    model = SVC(C=1e3, kernel=kernel, probability=True).fit(X, y)
    assert_array_equal(model.decision_function(X) > 0, y)
    assert model.predict_proba(X).max() < 0.7


def test_copies_of_a_row_do_not_leak_between_folds():
    """If they did, every held-out row would be right, and the probabilities over 0.99."""
    X, y = clouds(100, n_features=20, apart=0)
    model = SVC(C=1e3, probability=True).fit(np.tile(X, (5, 1)), np.tile(y, 5))
    assert model.predict_proba(X).max() < 0.9


@every_classifier
@pytest.mark.parametrize("size", [1, 2, 3])
def test_tiny_classes_are_not_turned_round(make, size):
    X, y = clouds(3 * size, n_classes=3, apart=10)
    assert_array_equal(make(probability=True).fit(X, y).predict(X), y)


def test_a_rare_class_gets_its_share():
    X, y = clouds(1000, apart=1)
    kept = (y == 0) | (np.arange(1000) < 100)
    model = SVC(probability=True).fit(X[kept], y[kept])
    assert model.predict_proba(X[kept])[:, 1].mean() == pytest.approx(y[kept].mean(), abs=0.03)


def test_the_sigmoid_has_the_signs_of_libsvm():
    X, y = clouds(100)
    model = SVC(probability=True).fit(X, y)
    first = expit(model.probA_ * model.decision_function(X) - model.probB_)
    assert_allclose(model.predict_proba(X)[:, 0], first, atol=1e-6)


def test_calibration_leaves_the_decision_function_alone_and_needs_no_seed():
    X, y = clouds(100, n_classes=3)
    plain, first, second = (SVC(probability=p).fit(X, y) for p in (False, True, True))
    assert_array_equal(first.decision_function(X), plain.decision_function(X))
    assert_array_equal(first.predict_proba(X), second.predict_proba(X))


def test_probabilities_must_be_asked_for_before_the_fit():
    X, y = clouds(30)
    model = SVC().fit(X, y)
    assert not hasattr(model, "predict_proba")
    with pytest.raises(NotFittedError, match="probability=False"):
        model.set_params(probability=True).predict_proba(X)


@pytest.mark.parametrize("seed", range(20))
def test_a_sigmoid_leaves_no_slope_in_its_loss(seed):
    """The loss is convex, so that is its minimum, however uneven or far apart the classes are."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([3, 40, 2000], 2)
    second, weights = np.repeat([False, True], sizes), rng.uniform(0.1, 3, sizes.sum())
    values = (rng.normal(size=sizes.sum()) + second * rng.choice([3, 50])) * 10.0 ** rng.integers(
        -3, 3
    )
    found = Calibration.fit(np.array([values, values]), np.cumsum([0, *sizes]), weights)
    low, high = weights[~second].sum(), weights[second].sum()
    aims = np.where(second, (high + 1) / (high + 2), 1 / (low + 2))
    misses = weights * (aims - expit(found.slopes * values + found.shifts))
    assert_allclose([misses.sum(), misses @ values / values.std()], 0, atol=1e-7)


@pytest.mark.parametrize("n_classes", [2, 3, 12])
def test_coupling_recovers_the_probabilities_that_gave_the_odds(n_classes):
    logits = np.random.default_rng(0).normal(size=(n_classes, 70)) * 2
    first, second = np.triu_indices(n_classes, 1)
    plain = Calibration(np.ones(len(first)), np.zeros(len(first)), np.arange(n_classes), n_classes)
    found = plain.probabilities(logits[second] - logits[first])
    assert_allclose(found, softmax(logits, axis=0).T, atol=1e-9)
