import math

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from svmlab.data.dataset import Dataset
from svmlab.registry import names


@pytest.mark.parametrize("solver", ["smo", "cvxopt"])
@pytest.mark.parametrize(
    ("line", "alphas", "bounded", "metrics"),
    [
        (
            "experiment=five_points",
            {2: 5 / 2, 4: 22 / 3, 5: 29 / 6},
            [],
            {"bias": 9, "dual_objective": 22 / 3, "margin": math.sqrt(3 / 44)},
        ),
        (
            "experiment=five_points model.C=5",
            {2: 31 / 16, 3: 3 / 8, 4: 5, 5: 55 / 16},
            [4],
            {"bias": 7, "n_support": 4},
        ),
        (
            "experiment=xor",
            dict.fromkeys([1, 2, 3, 4], 1 / 8),
            [],
            {"bias": 0, "dual_objective": 1 / 4, "margin": math.sqrt(2)},
        ),
    ],
)
def test_experiments_give_the_textbook_values(run, solver, line, alphas, bounded, metrics):
    result = run(f"{line} solver={solver}")
    table = pd.read_csv(result.folder / "support_vectors.csv", index_col="row")
    assert table["alpha"].to_dict() == pytest.approx(alphas)
    assert list(table.index[table["kind"] == "bounded"]) == bounded
    assert {name: result.metrics[name] for name in metrics} == pytest.approx(metrics, abs=1e-6)


def test_xor_has_no_linear_answer(run):
    result = run("experiment=xor kernel=linear")
    assert result.stop_reason == "not_separable"
    assert "not_separable" in result.warnings[0]
    assert run("experiment=xor solver=perceptron").stop_reason == "separated"


def test_the_default_run_is_accurate(run):
    assert run().metrics["test_accuracy"] >= 0.95


def test_svmguide1_needs_no_option(run, public_data):
    path = public_data / "libsvm" / "svmguide1"
    assert run(f"dataset.path={path} dataset.test_path={path}.t").metrics["test_accuracy"] >= 0.96


def test_minmax_scaling_gives_the_guides_figure(run, public_data):
    path = public_data / "libsvm" / "svmguide1"
    settings = "preprocess.scale=minmax tuning=none model.C=2 kernel.gamma=2"
    result = run(f"dataset.path={path} dataset.test_path={path}.t {settings}")
    assert result.metrics["test_accuracy"] == pytest.approx(0.96875, abs=2 / 4000)


@pytest.mark.parametrize("name", [name for name in names(Dataset) if name != "file"])
def test_every_data_set_can_be_learnt(run, name):
    metrics = run(f"dataset={name} tuning=none model.C=100 evaluation.nested_up_to=0").metrics
    assert max(metrics.get(f"train_{each}", 0) for each in ("accuracy", "r2", "ndcg")) > 0.85


@pytest.mark.parametrize(
    ("line", "tuned", "metric", "least"),
    [
        ("dataset=wine model=nu_svc", ["nu", "sigma"], "test_accuracy", 0.9),
        ("dataset=sinc", ["C", "epsilon", "sigma"], "test_r2", 0.8),
        ("dataset=sinc model=nu_svr kernel.gamma=2", ["C", "nu"], "test_r2", 0.8),
        ("dataset=circles kernel=polynomial model.C=8", ["degree"], "test_accuracy", 0.9),
        ("dataset=blobs solver=perceptron", ["sigma"], "test_accuracy", 0.9),
        ("dataset=blobs solver=perceptron kernel=linear", [], "test_accuracy", 0.9),
        ("dataset=iris model=one_class model.normal=setosa", ["nu", "sigma"], "test_accuracy", 0.9),
        ("tuning.metric=roc_auc kernel=linear", ["C"], "test_roc_auc", 0.97),
    ],
)
def test_auto_tunes_what_the_model_has_and_the_user_left_open(run, line, tuned, metric, least):
    result = run(f"{line} evaluation=holdout")
    assert list(result.trials[0].params) == tuned
    assert result.metrics[metric] > least


@pytest.mark.parametrize("unit", [1e-6, 1.0, 1e4, 1e9])
def test_regression_fits_standardised_targets_and_reports_in_the_users_units(run, unit):
    random = np.random.default_rng(0)
    x = random.uniform(-3, 3, 300)
    table = pd.DataFrame({"x": x, "y": unit * (50 + np.sin(x) + random.normal(0, 0.2, 300))})
    train, test = table[:240], table[240:]
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    files = "dataset.path=train.csv dataset.test_path=test.csv"
    result = run(f"{files} tuning=none model.C=3 model.epsilon={0.15 * unit} kernel.gamma=1")

    scaler, mean, spread = StandardScaler().fit(train[["x"]]), train.y.mean(), train.y.std(ddof=0)
    peer = SVR(C=3, epsilon=0.15 * unit / spread, gamma=1, tol=1e-7)
    peer.fit(scaler.transform(train[["x"]]), (train.y - mean) / spread)
    expected = mean + spread * peer.predict(scaler.transform(test[["x"]]))
    assert list(result.predictions["prediction"]) == pytest.approx(expected, abs=0.005 * unit)
    rmse = np.sqrt(np.mean((expected - test.y) ** 2))
    assert result.metrics["test_rmse"] == pytest.approx(rmse, rel=0.01)
    assert (result.params["C"], result.params["epsilon"]) == (3, 0.15 * unit)


def test_a_regression_model_overrules_the_guess_that_integers_are_classes(run):
    x = np.linspace(0, 5, 60)
    pd.DataFrame({"x": x, "grade": x.round()}).to_csv("grades.csv", index=False)
    assert run("dataset.path=grades.csv tuning=none").params["model"] == "svc"
    assert run("dataset.path=grades.csv tuning=none model=svr").metrics["test_r2"] > 0.9


def test_one_class_without_labels_claims_no_accuracy_and_finds_the_gap_between_clusters(run):
    random = np.random.default_rng(0)
    points = random.normal(size=(200, 2)) + np.repeat([[-8], [8]], 100, axis=0)
    pd.DataFrame(points, columns=["a", "b"]).to_csv("train.csv", index=False)
    pd.DataFrame({"a": [-8, 0, 8], "b": [-8, 0, 8]}).to_csv("test.csv", index=False)
    result = run(
        "model=one_class dataset.path=train.csv dataset.test_path=test.csv dataset.target=none"
    )
    assert list(result.predictions["prediction"]) == ["normal", "novel", "normal"]
    assert not [name for name in result.metrics if "accuracy" in name]


def test_many_classes_list_support_vectors_by_pair(run):
    result = run("dataset=iris tuning=none")
    table = result.support_vectors
    assert table["row"].nunique() == result.metrics["n_support"]
    assert all(
        label in pair.split(" vs ") for label, pair in zip(table.label, table.pair, strict=True)
    )
    species = np.array(["setosa", "versicolor", "virginica"])
    assert list(table["label"]) == list(species[(table["row"] - 1) // 50])
