"""SweepCV scores as GridSearchCV does."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from engine.samples import clouds, wave
from engine.searches import GRID, SMALL, WEIGHTS, X, compare, mean_output, y
from svmlab import SVC, SVR, NuSVC, OneClassSVM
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


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "scoring", [None, "neg_log_loss", "roc_auc_ovr", "roc_auc", ("f1_macro", "neg_log_loss")]
)
def test_scorers_with_probabilities(n_classes, scoring):
    model, fit = SVC(probability=True, random_state=3), {"sample_weight": WEIGHTS + 1}
    compare(model, GRID, *clouds(75, n_classes), scoring=scoring, fit=fit, refit=False)


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (NuSVC(), {"nu": [0.6, 0.3], "random_state": [1, 2]}),
        (SVC(multi_class="ovr"), {"class_weight": [None, {0: 0}, "balanced"]}),
        (SVC(kernel=rbf_kernel, random_state=np.random.RandomState(0)), SMALL),
        (SVC(kernel="precomputed"), SMALL),
    ],
    ids=["nu and seeds", "against the rest", "callable", "precomputed"],
)
def test_each_cell_is_calibrated_as_its_own_fit_would_be(model, grid):
    rows = rbf_kernel(X) if model.kernel == "precomputed" else X
    model.set_params(probability=True)
    compare(model, grid, rows, scoring="neg_log_loss", return_train_score=True)


def test_a_pipeline_is_calibrated_on_its_own_features():
    model = make_pipeline(StandardScaler(), SVC(probability=True))
    compare(model, {"svc__C": [0.3, 5]}, X * [1, 30, 0.1], scoring="neg_log_loss")


@pytest.mark.parametrize("name", ["accuracy", "f1", "roc_auc"])
@pytest.mark.parametrize("labels", [(-1, 1), (0, 1)])
def test_scorers_of_outliers(name, labels):
    truth = np.take(labels, np.abs(X).max(axis=1) < 2)
    compare(OneClassSVM(), {"nu": [0.47, 0.13], "gamma": [0.1, 1]}, X, truth, scoring=name)


def test_held_out_rows_of_a_given_matrix_are_read_as_rows():
    """They differ from its columns, though each fold's own block is symmetric."""
    matrix = rbf_kernel(X)
    matrix[50:, :50] = matrix[50:, 49::-1].copy()
    compare(
        SVC(kernel="precomputed"), SMALL, matrix, cv=[np.split(np.arange(75), [50])], refit=False
    )
