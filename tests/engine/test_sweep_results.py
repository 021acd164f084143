"""SweepCV gives what GridSearchCV gives."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from engine.samples import clouds, every_estimator, sample_for, wave
from engine.searches import GRID, SMALL, WEIGHTS, X, compare, compare_closely, mean_output, y
from svmlab import SVC, SVR, Kernel, NuSVC, NuSVR, OneClassSVM, SweepCV
from svmlab.registry import lookup


def test_the_winner_is_the_same():
    ours, theirs = compare(SVC(), GRID, return_train_score=True)
    assert (ours.best_index_, ours.best_params_) == (theirs.best_index_, theirs.best_params_)
    assert_array_equal(ours.cv_results_["rank_test_score"], theirs.cv_results_["rank_test_score"])
    assert_array_equal(ours.decision_function(X), theirs.decision_function(X))
    assert_array_equal(pickle.loads(pickle.dumps(ours)).predict(X), theirs.predict(X))


def test_the_scores_are_those_of_scikit_learn_alone():
    ours = SweepCV(SVC(), GRID).fit(X, y)
    theirs = GridSearchCV(sklearn.svm.SVC(tol=1e-8, max_iter=10**6), GRID).fit(X, y)
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])


OWN_GRIDS = {
    SVC: {"C": [0.2, 20]},
    NuSVC: {"nu": [0.5, 0.7]},
    SVR: {"C": [0.2, 20], "epsilon": [0, 0.3]},
    NuSVR: {"C": [0.2, 20], "nu": [0.2, 0.6]},
    OneClassSVM: {"nu": [0.13, 0.47]},
}


@every_estimator
@pytest.mark.parametrize(
    ("n", "solver", "memory"),
    [
        (60, "smo", None),
        (60, "cvxopt", None),
        (60, "smo", 1),
        (960, "smo", None),
        (960, "smo", 10**6),
    ],
)
def test_every_estimator_on_every_path(make, n, solver, memory):
    grid, data = OWN_GRIDS[make] | {"gamma": ["scale", 0.1]}, sample_for(make, n)
    model, options = make(solver=solver, tol=1e-8), {"sweep": {"memory": memory}, "atol": 1e-5}
    compare(model, grid, *data, scoring=mean_output, cv=ShuffleSplit(2, random_state=0), **options)
    if make is not OneClassSVM and n < 100:
        compare(model, grid, *data, **options)


@pytest.mark.parametrize(
    "grid",
    [
        {"kernel": ["linear", "rbf", "poly"], "C": [0.1, 4], "degree": [2, 3]},
        [{"C": [1, 1, 2.0]}, {}, {"kernel": ["linear"], "class_weight": [None, {0: 5}, {0: 0.2}]}],
        {"gamma": [1e-9, 1e-3, 1e6, 1e9], "C": [1, 1e3]},
        {"C": [1, math.inf], "gamma": [1, 4]},
        {"break_ties": [False, True], "decision_function_shape": ["ovr", "ovo"]},
        {"solver": ["smo", "cvxopt"], "tol": [1e-3, 1e-6]},
        {"probability": [False, True], "C": [1, 5]},
        {"kernel": [rbf_kernel, laplacian_kernel], "C": [1, 5]},
    ],
    ids=["kernels", "lists", "widths", "hard", "ties", "solvers", "probability", "callables"],
)
def test_any_parameter_may_be_searched(grid):
    compare_closely(SVC(), grid)


def test_the_settings_of_a_kernel_object_may_be_searched():
    compare_closely(SVC(kernel=lookup(Kernel, "rbf")()), {"kernel__sigma": [0.5, 3]} | SMALL)


def test_the_perceptron_may_be_swept():
    compare(SVC(solver="perceptron"), {"gamma": [0.5, 2]}, *clouds(60, apart=8))


@pytest.mark.parametrize(
    "cv",
    [
        RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0),
        ShuffleSplit(3, train_size=0.4, test_size=0.2, random_state=0),
        TimeSeriesSplit(3),
        [(np.arange(75) % 50, np.arange(40, 75))],
        [(np.arange(75) < 50, np.arange(75) >= 50)],
    ],
    ids=["repeated", "shuffled", "time series", "copies and overlap", "masks"],
)
def test_splitters(cv):
    compare_closely(SVC(), GRID, cv=cv)


def test_one_row_held_out_at_a_time():
    compare(SVC(), SMALL, X[:15], y[:15], cv=LeaveOneOut())
    compare(SVR(), SMALL, *wave(8), cv=LeaveOneOut(), scoring="neg_mean_squared_error")


def test_groups():
    compare(SVC(), GRID, cv=GroupKFold(3), fit={"groups": np.arange(75) // 7})


@pytest.mark.parametrize("make", [SVC, SVR])
@pytest.mark.parametrize("left_out", [0, 24, 25], ids=["some", "all but one", "a whole fold"])
def test_sample_weights(make, left_out):
    weights = WEIGHTS + (np.arange(75) == 24)
    weights[:left_out] = 0
    compare(make(), GRID, cv=KFold(3), fit={"sample_weight": weights}, refit=False)


def test_balancing_and_gamma_are_worked_out_for_each_fold():
    drifting, uneven = X * np.linspace(0.2, 5, 75)[:, None], np.where(np.arange(75) < 20, 0, y)
    compare_closely(SVC(class_weight="balanced"), GRID, drifting, uneven, cv=KFold(3))


@pytest.mark.parametrize("n_classes", [2, 3, 4])
@pytest.mark.parametrize("rare", ["a", "z"])
def test_a_class_that_is_missing_from_a_fold(n_classes, rare):
    labels = np.where(np.arange(75) < 9, rare, np.array(list("klm"))[y % (n_classes - 1)])
    compare_closely(SVC(), GRID, X, labels, cv=KFold(3), error_score=-1)


@pytest.mark.parametrize("error_score", [np.nan, -5])
def test_cells_that_fail_get_the_error_score(error_score):
    compare(SVC(), {"C": [-1, 1, "many"], "kernel": ["rbf", "rfb"]}, error_score=error_score)
    compare(NuSVC(), {"nu": [0.3, 0.9]}, X, y > 0, error_score=error_score)


@pytest.mark.parametrize(
    ("grid", "options", "message"),
    [
        ({"C": [1, -1]}, {"error_score": "raise"}, "'C' parameter"),
        ({"C": [-1]}, {}, "All the 5 fits failed"),
        ({"colour": [1]}, {}, "Invalid parameter 'colour'"),
        ({"C": []}, {}, "non-empty"),
        (SMALL, {"scoring": ["accuracy", "f1_macro"]}, "refit must be set"),
    ],
)
@pytest.mark.parametrize("search", [SweepCV, GridSearchCV])
def test_errors_are_the_same(search, grid, options, message):
    with pytest.raises(ValueError, match=message):
        search(SVC(), grid, n_jobs=1, **options).fit(X, y)


@pytest.mark.parametrize(
    "grid",
    [
        {"svm__C": [0.3, 5], "svm__gamma": ["scale", 1]},
        {"svm__C": [0.3, 5], "reduce__n_components": [1, 2]},
        {"scale": [MinMaxScaler(), "passthrough"], "reduce": [SelectKBest(k=2), None]},
        {"svm": [SVC(C=7), NuSVC(nu=0.6)], "svm__gamma": [0.1, 1]},
        {"svm": [SVC(C=7), SVC(C=0.1, kernel="linear")]},
    ],
    ids=["last step", "earlier setting", "earlier steps", "estimators", "configured estimators"],
)
@pytest.mark.parametrize("train", [False, True])
def test_pipelines(grid, train):
    pipeline = Pipeline([("scale", StandardScaler()), ("reduce", PCA()), ("svm", SVC())])
    compare_closely(pipeline, grid, X * [1, 30, 0.1], return_train_score=train)


@pytest.mark.parametrize("n_features", [3, 60], ids=["rows as needed", "half a base matrix"])
def test_larger_pipelines_on_several_threads(n_features):
    pipeline, grid = make_pipeline(StandardScaler(), SVC(tol=1e-6)), {"svc__gamma": [0.01, 0.05]}
    rows = clouds(700, n_features=n_features)
    ours, _ = compare(pipeline, grid, *rows, scoring=mean_output, atol=1e-4, refit=False)
    assert repr(clone(ours).set_params(n_jobs=3).fit(*rows).trials_) == repr(ours.trials_)


def test_weights_go_to_the_steps_that_they_name():
    fit = {"svc__sample_weight": WEIGHTS, "standardscaler__sample_weight": WEIGHTS[::-1]}
    compare_closely(make_pipeline(StandardScaler(), SVC()), {"svc__C": [0.3, 5]}, fit=fit)


def test_data_frames():
    frame = pd.DataFrame(X, columns=list("abc"), index=np.arange(75)[::-1])
    labels = pd.Series(np.array(list("pqr"))[y], index=frame.index, dtype="category")
    compare_closely(SVC(), SMALL, frame, labels)
    frame["colour"] = np.where(X[:, 0] > 0, "red", "blue")
    encode = make_column_transformer((OneHotEncoder(), ["colour"]), remainder="passthrough")
    ours, _ = compare_closely(make_pipeline(encode, SVC()), {"svc__C": [0.3, 5]}, frame, labels)
    assert ours.feature_names_in_.tolist() == list(frame)


@pytest.mark.parametrize("width", [3, 2000])
def test_sparse_rows(width):
    rows = sparse.csc_array(np.hstack([X * (X > 0), np.eye(75, width)]))
    compare_closely(SVC(), GRID | {"kernel": ["rbf", "linear"]}, rows)


@pytest.mark.parametrize("memory", [None, 1])
def test_a_precomputed_kernel(memory):
    options = {"sweep": {"memory": memory}, "return_train_score": True}
    compare_closely(SVC(kernel="precomputed", tol=1e-8), SMALL, rbf_kernel(X), **options)


def test_an_estimator_from_another_library():
    ours, _ = compare(LogisticRegression(), SMALL)
    assert all(math.isnan(trial.n_support) and not trial.stop_reasons for trial in ours.trials_)


class Contrary(SVC):
    def predict(self, X):
        return 2 - super().predict(X)


def test_a_subclass_predicts_in_its_own_way():
    ours, _ = compare(Contrary(), SMALL)
    assert ours.best_score_ < 0.5


def test_metadata_routing():
    with sklearn.config_context(enable_metadata_routing=True):
        model = SVC().set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
        compare(model, GRID, fit={"sample_weight": WEIGHTS})


def test_a_sweep_inside_cross_validation():
    ours, theirs = (search(SVC(), GRID, cv=2) for search in (SweepCV, GridSearchCV))
    assert_allclose(cross_val_score(clone(ours), X, y, cv=2), cross_val_score(theirs, X, y, cv=2))
