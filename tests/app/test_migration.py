"""The workflows that people come from give the same answers here."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, model_selection, svm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import svmlab

needs_libsvm = pytest.mark.skipif(
    not shutil.which("svm-grid"), reason="LIBSVM's programs (Debian's libsvm-tools) are absent"
)
FILES = "dataset.path=train dataset.test_path=test preprocess.scale=minmax"


def shell(line):
    return subprocess.run(line, shell=True, check=True, capture_output=True, text=True).stdout


def scaled_files(load):
    X, y = load(return_X_y=True)
    for name, rows in ("train", slice(0, 300, 2)), ("test", slice(1, 300, 2)):
        datasets.dump_svmlight_file(X[rows], y[rows], name, zero_based=False)
    shell("svm-scale -s range train > train.scale && svm-scale -r range test > test.scale")
    return y[:300:2], y[1:300:2]


def libsvm_predictions(options):
    shell(f"svm-train {options} train.scale model && svm-predict test.scale model out")
    return np.loadtxt("out")


@needs_libsvm
def test_scale_grid_train_predict(run, command):
    _, truth = scaled_files(datasets.load_wine)
    grid = f"svm-grid -svmtrain {shutil.which('svm-train')} -gnuplot null train.scale"
    C, gamma, _ = shell(grid).splitlines()[-1].split()
    theirs = libsvm_predictions(f"-c {C} -g {gamma}")

    # The folds differ, and so may the winner.
    searched = run(f"{FILES} tuning=libsvm")
    their_points = re.findall(r"log2c=(\S+) log2g=(\S+)", Path("train.scale.out").read_text())
    our_points = np.log2(
        [[each.params["C"], each.params["gamma"]] for each in searched.trials]
    ).round(6)
    assert sorted(our_points.tolist()) == sorted(np.array(their_points, float).tolist())
    assert searched.metrics["test_accuracy"] == pytest.approx(np.mean(theirs == truth), abs=0.025)

    pinned = run(f"{FILES} tuning=none model.C={C} kernel.gamma={gamma}")
    assert command(f"predict run={pinned.folder} dataset.path=test predictions=out.csv")[0] == 0
    assert pd.read_csv("out.csv").prediction.tolist() == theirs.tolist()


@needs_libsvm
@pytest.mark.parametrize(
    ("options", "keys"),
    [
        ("", "kernel.gamma=auto"),
        ("-t 1", "kernel=polynomial kernel.gamma=auto kernel.coef0=0"),
        ("-s 1 -n 0.3 -t 0", "model=nu_svc model.nu=0.3 kernel=linear"),
        ("-w0 9", "kernel.gamma=auto model.class_weight={0:9}"),
    ],
)
def test_options_of_svm_train(run, options, keys):
    scaled_files(datasets.load_breast_cancer)
    ours = run(f"{FILES} tuning=none {keys}").predictions.prediction
    assert ours.tolist() == libsvm_predictions(options).tolist()


@needs_libsvm
def test_in_regression_C_is_relative_to_the_targets_spread(run):
    targets, _ = scaled_files(datasets.load_diabetes)
    keys = f"model=svr model.C={50 / targets.std()} model.epsilon=0.1 kernel.gamma=auto"
    ours = run(f"{FILES} tuning=none {keys}").predictions.prediction
    np.testing.assert_allclose(ours, libsvm_predictions("-s 3 -c 50"), rtol=2e-3)


def test_a_scikit_learn_script_with_its_imports_changed():
    X, y = datasets.load_breast_cancer(return_X_y=True)
    X, X_new, y, _ = model_selection.train_test_split(X, y, random_state=0)

    def script(SVC, GridSearchCV):
        pipeline = make_pipeline(StandardScaler(), SVC(class_weight="balanced"))
        grid = {"svc__C": [0.1, 10], "svc__kernel": ["rbf", "poly"]}
        search = GridSearchCV(pipeline, grid, scoring="f1_macro", n_jobs=1).fit(X, y)
        return search.best_params_, round(search.best_score_, 9), search.predict(X_new).tolist()

    assert script(svmlab.SVC, svmlab.SweepCV) == script(svm.SVC, model_selection.GridSearchCV)
