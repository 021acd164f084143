"""Squared slack and one-against-rest, against LIBSVM on the problems that they reduce to."""

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier

from engine.judge import kernel_values
from engine.samples import clouds
from svmlab import SVC, SweepCV


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize(("n", "cache_size"), [(90, 200), (720, 1), (1100, 200)])
def test_squared_slack_is_the_hard_margin_with_a_ridge(kernel, n, cache_size):
    (X, y), weights = clouds(n), np.linspace(0.5, 2, n)
    K = kernel_values(kernel, X, X, 0.1).astype(float)
    hard = sklearn.svm.SVC(kernel="precomputed", C=1e6, tol=1e-7)
    expected = hard.fit(K + np.diag(1 / (2 * 0.5 * weights)), y).decision_function(K)
    settings = {"kernel": kernel, "gamma": 0.1, "tol": 1e-7, "cache_size": cache_size}
    model = SVC(C=0.5, loss="squared_hinge", **settings).fit(X, y, weights)
    proof, values, beta = model.certificate_, model.decision_function(X), model.dual_coef_[0]
    assert_allclose(values, expected, atol=2e-3)
    slacks = np.maximum(1 - (2 * y - 1) * values, 0)
    norm = beta @ K[np.ix_(model.support_, model.support_)] @ beta
    primal = norm / 2 + 0.5 * weights @ slacks**2
    assert [proof.primal_objective, proof.dual_objective] == pytest.approx([primal] * 2)
    assert [proof.margin, model.margin_] == pytest.approx([norm**-0.5] * 2)
    assert_allclose(proof.parts[0].slacks, slacks[proof.parts[0].rows], atol=1e-8)
    assert (proof.stop_reason, proof.n_support_bounded) == ("optimal", 0)


def test_squared_slack_does_not_crawl_on_many_rows_of_few_features():
    X, y = clouds(9000, n_features=20)
    model = SVC(kernel="linear", loss="squared_hinge", C=10, max_iter=100).fit(X, y)
    assert model.certificate_.relative_gap < 1e-9


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize(("n", "n_classes"), [(60, 2), (90, 3), (720, 4)])
def test_one_against_rest_is_a_machine_for_each_class(kernel, n, n_classes):
    X, y = clouds(n, n_classes, n_features=4, apart=2.5)
    X, y = X + 5, np.array(list("abcd"))[y]
    settings = {"kernel": kernel, "gamma": 0.1, "tol": 1e-7}
    theirs = OneVsRestClassifier(sklearn.svm.SVC(**settings)).fit(X, y)
    model = SVC(multi_class="ovr", **settings).fit(X, y)
    assert_allclose(model.decision_function(X), theirs.decision_function(X), atol=5e-3)
    assert (model.predict(X) != theirs.predict(X)).sum() <= 1
    K = kernel_values(kernel, X, model.support_vectors_, 0.1).astype(float)
    values = K @ model.dual_coef_.T + model.intercept_
    assert_allclose(values.squeeze(), model.decision_function(X), atol=1e-8)
    proof = model.certificate_
    assert proof.relative_gap < 1e-6
    assert [part.bias for part in proof.parts] == pytest.approx(model.intercept_)
    if n_classes > 2:
        assert [part.classes for part in proof.parts] == [(c,) for c in model.classes_]


def test_against_the_rest_a_class_of_no_weight_has_no_chance():
    X, y = clouds(160, 4, n_features=4, apart=4)
    model = SVC(multi_class="ovr", probability=True).fit(X, y, y != 1)
    probabilities = model.predict_proba(X)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert not probabilities[:, 1].any()
    assert_array_equal(model.predict(X), probabilities.argmax(axis=1))
    assert model.score(X[y != 1], y[y != 1]) > 0.95
    assert 1 not in model.decision_function(X).argmax(axis=1)


@pytest.mark.parametrize("scoring", [None, lambda model, X, y: model.decision_function(X).std()])
def test_a_sweep_over_the_variants_shares_its_work_and_agrees(scoring, monkeypatch):
    X, y = clouds(90, n_classes=3)
    grid = {"C": [0.1, 5], "loss": ["hinge", "squared_hinge"], "multi_class": ["ovo", "ovr"]}
    options = {"cv": 3, "refit": False, "scoring": scoring}
    alone = GridSearchCV(SVC(), grid, **options).fit(X, y)
    monkeypatch.setattr(SVC, "fit", lambda *_: pytest.fail("a cell was fitted alone"))
    shared = SweepCV(SVC(), grid, n_jobs=1, **options).fit(X, y)
    assert_allclose(*(search.cv_results_["mean_test_score"] for search in (shared, alone)))
