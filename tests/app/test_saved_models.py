"""A saved model answers as the run's own did, whatever it is made of."""

import json
import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_breast_cancer, load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmlab
from svmlab.cli.overrides import expand
from svmlab.cli.runner import job_of
from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Task
from svmlab.registry import registered
from svmlab.storage.saving import saved_files
from svmlab.study.model import Model
from svmlab.study.study import Study

DATA_FOR_INPUT = {
    Input.VECTORS: "dataset=iris",
    Input.STRINGS: "dataset=synthetic_dna dataset.rows=30",
    Input.TREES: "dataset=synthetic_trees dataset.rows=30",
    Input.SETS: "dataset.path=sets.csv dataset.sets=bag",
    Input.SIMILARITIES: "dataset.path=gram.txt",
}
DATA_FOR_TASK = {
    Task.CLASSIFICATION: ["iris", "moons"],
    Task.REGRESSION: ["sinc"],
    Task.NOVELTY: ["iris"],
    Task.RANKING: ["synthetic_queries dataset.rows=100"],
    None: ["iris", "moons", "sinc"],
}
KERNELS = [f"kernel={n} {DATA_FOR_INPUT[k().input]}" for n, k in registered(svmlab.Kernel).items()]
MODELS = [
    f"model={name} dataset={data}"
    for name, model in registered(Model).items()
    for data in DATA_FOR_TASK[model.task]
]
VARIANTS = [
    "dataset=iris model.multi_class=ovr model.loss=squared_hinge",
    "dataset=iris model.multi_class=ovr tuning.metric=neg_log_loss",
    "dataset=moons tuning.metric=neg_log_loss",
    "dataset=moons solver=perceptron",
    "dataset=blobs solver=perceptron kernel=linear",
    "dataset=moons kernel.sigma=1000 model.C=1e6",
    "dataset=moons kernel=linear preprocess.degree=3",
    "dataset=sinc model.epsilon=100",
    "dataset=iris kernel=sum kernel.parts=[linear,{name:product,parts:[rbf,polynomial]}]",
    "dataset.path=far.csv kernel=linear preprocess.scale=none",
    "dataset.path=far.csv kernel=linear preprocess.scale=none model=one_class",
    "dataset.path=gram.csv kernel=precomputed",
    "dataset.path=sparse.txt",
    "dataset.path=sparse.txt kernel=linear",
]


@pytest.fixture
def files():
    random = np.random.default_rng(0)
    X, y = random.standard_normal((60, 3)), np.arange(60) // 3 % 2
    X[:, 0] += 2 * y
    pd.DataFrame(X, columns=list("abc")).assign(bag=np.arange(60) // 3, y=y).to_csv(
        "sets.csv", index=False
    )
    pd.DataFrame(X + 1e7, columns=list("abc")).assign(y=y).to_csv("far.csv", index=False)
    gram = np.column_stack([np.arange(1, 61), X @ X.T])
    dump_svmlight_file(gram, y, "gram.txt", zero_based=True)
    pd.DataFrame(X @ X.T).add_prefix("k").assign(y=y).to_csv("gram.csv", index=False)
    wide = sparse.random_array((60, 5000), density=0.01, rng=random, format="csr")
    dump_svmlight_file(wide, y, "sparse.txt", zero_based=False)


def saved_and_loaded(line):
    """Without a run folder, a report or MLflow, which would take most of the time."""
    [overrides] = expand(f"tuning=none evaluation=none threads=1 {line}".split(), multirun=False)
    result = Study.prepare(job_of(overrides).plan).conduct(lambda *_: None, baselines=False)
    Path("model").mkdir()
    for name, content in saved_files(result).items():
        Path(name).write_bytes(content)
    return result, svmlab.load_model("model")


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("line", [*KERNELS, *MODELS, *VARIANTS])
def test_a_loaded_model_answers_as_the_fitted_one(line):
    result, loaded = saved_and_loaded(line)
    fitted, rows = result.final.estimator, result.data.train
    X = result.final.matrix(rows)
    given = rows.features.iloc[:, 0].tolist() if X.ndim == 1 else rows.features
    given = pd.read_csv("gram.csv") if "gram.csv" in line else given
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        predicted, clear = loaded.predict(given), np.ones(len(rows), bool)
        for method in ("decision_function", "predict_proba"):
            assert hasattr(loaded, method) == hasattr(fitted, method)
            if hasattr(fitted, method):
                expected = getattr(fitted, method)(X)
                close = pytest.approx(expected, abs=1e-8 * np.abs(expected).max())
                assert getattr(loaded, method)(given) == close
    if result.target.task is Task.NOVELTY:
        # The free support vectors lie on the boundary itself.
        values = np.abs(fitted.decision_function(X))
        clear = values > 1e-8 * values.max()
    expected = result.target.decode(fitted.predict(X))[clear].tolist()
    assert predicted[clear].tolist() == pytest.approx(expected, abs=1e-8)


def test_a_loaded_model_agrees_with_libsvm_on_raw_columns_in_any_order():
    frame, y = load_breast_cancer(return_X_y=True, as_frame=True)
    frame.assign(y=y).iloc[:400].to_csv("train.csv", index=False)
    _, loaded = saved_and_loaded("dataset.path=train.csv kernel.gamma=0.03 solver.tol=1e-7")
    peer = make_pipeline(StandardScaler(), SVC(gamma=0.03, tol=1e-7)).fit(frame[:400], y[:400])
    shuffled = frame[400:].iloc[:, ::-1].assign(extra="x")
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        values = loaded.decision_function(shuffled)
        assert loaded.predict(shuffled).tolist() == peer.predict(frame[400:]).tolist()
    assert values == pytest.approx(peer.decision_function(frame[400:]), abs=1e-5)
    with pytest.raises(svmlab.UserError, match="mean radius"):
        loaded.predict(frame.drop(columns="mean radius"))


def test_the_files_alone_give_the_decision_values_as_documented():
    saved_and_loaded("dataset=moons kernel.gamma=0.1")
    state, arrays = json.loads(Path("model/model.json").read_text())["state"], np.load(ARRAYS)
    machine, scales = (
        {key: arrays[each["$array"]] for key, each in part.items() if "$array" in str(each)}
        for part in (state["machine"], state["preprocessing"]["quantities"])
    )
    X = np.array([[0.5, 0.2], [-1.0, 0.4]])
    gaps = (X - scales["centre"])[:, None] / scales["spread"] - machine["support_vectors"]
    K = np.exp(-state["machine"]["kernel"]["gamma"] * (gaps**2).sum(axis=2))
    expected = K @ machine["coefficients"][0] + machine["intercepts"]
    assert svmlab.load_model("model").decision_function(X) == pytest.approx(expected)


ARRAYS = "model/arrays.npz"


def test_mlflow_loads_the_same_model(run, store):
    import mlflow.pyfunc

    result, X = run("dataset=iris tuning=none evaluation=none"), load_iris().data
    assert sorted(path.suffix for path in (result.folder / "model").iterdir()) == [".json", ".npz"]
    expected = svmlab.load_model(result.folder).predict(X)
    shutil.rmtree(result.folder)
    with mlflow.tracking._tracking_service.utils._use_tracking_uri(store.uri):
        logged = mlflow.pyfunc.load_model(f"runs:/{result.run_id}/model")
    assert logged.predict(pd.DataFrame(X)).tolist() == expected.tolist()
    assert set(expected) == {"setosa", "versicolor", "virginica"}
