"""One seed gives one run, whatever does the work."""

import io
import shlex

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

from engine.samples import clouds
from svmlab.cli.overrides import expand
from svmlab.cli.runner import job_of
from svmlab.storage.saving import saved_files
from svmlab.study.study import Study

RUNS = {
    "nested": "dataset=wine evaluation.folds=2",
    "values": "dataset=diabetes evaluation=holdout tuning.folds=2",
    "narrowed": "dataset.path=rows.csv tuning.sample_rows=300 tuning.folds=2 evaluation=holdout",
    "no memory": "dataset.path=rows.csv memory=4MB tuning=c_sweep tuning.folds=2 evaluation=none",
    "strings": "dataset=synthetic_dna kernel=spectrum evaluation=holdout tuning.folds=2",
    "probabilities": "dataset=iris tuning=c_sweep tuning.metric=neg_log_loss evaluation=none",
    "network": "dataset=iris model=mlp tuning.folds=2 evaluation=none",
}


def conduct(line):
    [overrides] = expand(shlex.split(line), multirun=False)
    return Study.prepare(job_of(overrides).plan).conduct(lambda *_: None, baselines=False)


def untimed(result):
    return {name: value for name, value in result.metrics.items() if "seconds" not in name}


def assert_one_run(found, expected):
    assert repr(found.trials) == repr(expected.trials)
    assert untimed(found) == untimed(expected)
    pd.testing.assert_frame_equal(found.predictions, expected.predictions, check_exact=True)
    ours, theirs = (
        np.load(io.BytesIO(saved_files(each)["model/arrays.npz"])) for each in (found, expected)
    )
    assert ours.files == theirs.files != []
    for name in ours.files:
        assert_array_equal(ours[name], theirs[name], err_msg=name)


@pytest.mark.parametrize("line", RUNS.values(), ids=RUNS)
def test_threads_change_neither_the_trials_nor_the_model(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = clouds(1200, n_classes=3)
    pd.DataFrame(X).add_prefix("x").assign(label=[f"c{k}" for k in y]).to_csv(
        "rows.csv", index=False
    )
    one, three = (conduct(f"{line} seed=5 threads={count}") for count in (1, 3))
    assert_one_run(three, one)


def test_another_seed_is_another_run():
    one, other = (conduct(f"dataset=iris evaluation=none seed={seed} threads=1") for seed in (1, 2))
    assert repr(one.trials) != repr(other.trials)


def test_the_threads_of_blas_do_not_change_a_network():
    def on(count):
        with threadpool_limits(count):
            line = "dataset=digits model=mlp model.max_iter=8 tuning.folds=2 evaluation=none"
            return conduct(f"{line} threads={count} tuning=grid tuning.values.alpha=[1]")

    assert_one_run(on(2), on(1))
