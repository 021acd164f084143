"""SweepCV scores as GridSearchCV does."""

import numpy as np
import pytest
from sklearn.model_selection import (
    KFold,
)

from engine.samples import clouds, wave
from engine.searches import GRID, SMALL, WEIGHTS, X, compare, mean_output, y
from svmlab import SVC, SVR
from svmlab.search.metrics import CLASS_METRICS, VALUE_METRICS


@pytest.mark.parametrize("name", [*CLASS_METRICS, "average_precision"])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_scorers_of_two_classes(name, weights):
    fit = {} if weights is None else {"sample_weight": weights}
    compare(SVC(), GRID, *clouds(75), scoring=name, fit=fit)


@pytest.mark.parametrize("name", list(CLASS_METRICS))
@pytest.mark.parametrize("cv", [3, KFold(15)], ids=["every class", "some missing"])
def test_scorers_of_many_classes(name, cv):
    compare(SVC(), SMALL, X, np.array(["a", "b", "c"])[y], scoring=name, cv=cv, refit=False)


def test_f1_is_that_of_the_label_one():
    X, y = clouds(60)
    compare(SVC(), SMALL, X, y + 1, scoring="f1")


@pytest.mark.parametrize("name", [*VALUE_METRICS, "explained_variance"])
def test_regression_scorers_with_weights(name):
    fit = {"sample_weight": WEIGHTS}
    compare(SVR(), GRID, *wave(75), scoring=name, fit=fit, return_train_score=True)


@pytest.mark.parametrize(
    ("scoring", "refit"),
    [
        (["accuracy", "f1_macro"], "f1_macro"),
        ({"hits": "accuracy", "size": mean_output}, False),
        (lambda model, X, y: {"hits": model.score(X, y), "C": model.C}, "C"),
        (["accuracy", "f1_macro"], lambda results: int(results["mean_test_accuracy"].argmin())),
        (lambda model, X, y: model.certificate_.dual_objective + model.margin_, True),
        (lambda model, X, y: model.support_.sum() + model.support_vectors_.sum(), True),
    ],
    ids=["list", "dict", "callable", "callable refit", "certificate", "support"],
)
def test_several_metrics_and_callables(scoring, refit):
    ours, theirs = compare(SVC(), GRID, scoring=scoring, refit=refit, return_train_score=True)
    assert getattr(ours, "best_params_", None) == getattr(theirs, "best_params_", None)


def test_a_scorer_may_try_the_model_on_rows_of_its_own():
    """Both widths give the identity matrix on X, yet they are different models."""

    def nearby(model, *_):
        return model.decision_function(X + 1e-4).std()

    compare(SVC(), {"gamma": [1e6, 1e8]}, scoring=nearby)
