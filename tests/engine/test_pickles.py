"""A pickle gives the same model, and holds no training rows but the support vectors."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel

from engine.samples import every_estimator, outputs, sample_for, wave
from svmlab import SVC, SVR


def copied(model):
    return pickle.loads(pickle.dumps(model))


@every_estimator
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "precomputed", rbf_kernel])
def test_a_copy_of_a_copy_is_the_same_model(make, kernel):
    X, y = sample_for(make, 60, n_classes=3)
    X = rbf_kernel(X) if kernel == "precomputed" else X
    model = make(kernel=kernel, coef0=1).fit(X, y)
    twin = copied(copied(model))
    assert_allclose(outputs(twin, X), outputs(model, X), atol=1e-12)
    assert twin.certificate_.metrics() == model.certificate_.metrics()


@pytest.mark.parametrize("kernel", ["rbf", "linear", "precomputed", linear_kernel])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("probability", [False, True])
def test_only_support_vectors_are_stored(kernel, store, probability):
    rng, y = np.random.default_rng(0), np.arange(700) % 2
    X = rng.normal(size=(700, 2)) @ rng.normal(size=(2, 200)) + 9 * y[:, None]
    given = X @ X.T if kernel == "precomputed" else store(X)
    model = SVC(kernel=kernel, probability=probability).fit(given, y)
    model.predict(given)
    stored, others = pickle.dumps(model), np.setdiff1d(np.arange(700), model.support_)
    assert len(model.support_) < 30
    assert len(stored) < X.nbytes / 6
    assert not [row for row in others if X[row].tobytes() in stored]


@pytest.mark.parametrize("kernel", ["rbf", "linear", linear_kernel])
def test_a_model_with_no_support_vectors_survives(kernel):
    X, y = wave(30)
    model = SVR(kernel=kernel, epsilon=50).fit(X, y)
    assert_allclose(copied(model).predict(X), (y.min() + y.max()) / 2)
