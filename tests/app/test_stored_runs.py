"""list, repeat= and compare."""

import json
import shutil
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from svmlab.cli.main import main
from svmlab.cli.options import yaml_options
from svmlab.cli.plugins import CONTRACTS
from svmlab.registry import names

TABLE = "x,z,y\n" + "".join(
    f"{n % 7 + 3 * (n % 2)}.5,{n * n % 11},{'ab'[n % 2]}\n" for n in range(40)
)


@pytest.fixture
def call(capsys):
    return lambda line: (main(line.split()), *capsys.readouterr())


@pytest.fixture(scope="module")
def multirun(store, tmp_path_factory):
    """Rings, which no line separates, and iris, on which the kernel matters little."""
    folder = tmp_path_factory.mktemp("multirun") / "all"
    words = ["-m", "dataset=circles,iris", "kernel=linear,rbf,laplacian", "tuning=none"]
    words += [f"output={folder}", f"tracking.uri={store.uri}", "tracking.experiment=compared"]
    assert main([*words, "threads=1"]) == 0
    return folder


def test_list_shows_every_plugin_and_experiment(call):
    status, out, _ = call("list")
    headings = {f"{group}={name}" for group, kind in CONTRACTS.items() for name in names(kind)}
    headings |= {f"experiment={name}" for name in yaml_options("experiment")}
    assert (status, headings - set(out.splitlines())) == (0, set())
    for words in ("kernel.degree=3", "(gamma x.z + coef0)^degree", "evaluation.folds=5", "XOR?"):
        assert words in out
    assert "solver=" not in call("list kernel")[1]
    assert "Did you mean 'kernel'" in call("list kernels")[2]


def test_a_run_is_repeated_from_its_folder_unless_its_data_has_changed(run, command):
    Path("t.csv").write_text(TABLE)
    line = "dataset.path=t.csv seed=7 model.C=2 evaluation=holdout kernel=sum"
    first = run(f"{line} kernel.parts=[rbf,{{name:polynomial,degree:2}}] output=first")
    Path("t.csv").rename("moved.csv")
    again = run("repeat=first dataset.path=moved.csv")
    assert again.trials == first.trials
    assert again.predictions.equals(first.predictions)
    recorded = json.loads(Path("first/result.json").read_text())
    assert recorded["data_sha256"] == sha256(TABLE.encode()).hexdigest()
    assert recorded["versions"]["numpy"] == np.__version__
    Path("t.csv").write_text(TABLE.replace("0.5", "0.6", 1))
    for rest, words in {"": "data has changed", "model.C=3": "model.C comes from"}.items():
        status, _, errors = command(f"repeat=first {rest}")
        assert (status, words in errors, line in errors) == (2, True, True)


def test_compare_ranks_each_data_set_apart_and_pairs_the_rows(multirun, store, call):
    status, out, _ = call(f"compare {multirun}")
    table = pd.read_csv("comparison.csv").set_index(["data", "run"])
    assert status == 0
    rings, iris = table.loc["circles"], table.loc["iris"]
    assert rings.loc["kernel=linear", ["rank", "gap_is"]].tolist() == [3, "real"]
    assert set(iris["gap_is"]) <= {"best", "noise"}

    right = {}
    for run in (rings.index[0], "kernel=linear"):
        [path] = multirun.glob(f"*circles-{run.replace('=', '-')}/predictions.csv")
        right[run] = pd.read_csv(path).eval("label == prediction").astype(float)
    paired = stats.ttest_rel(*right.values()).confidence_interval()
    found = rings.loc["kernel=linear", ["gap_low", "gap_high"]].tolist()
    assert found == pytest.approx([paired.low, paired.high], abs=0.002)
    mean_rank = (
        3 + stats.rankdata(-iris["score"].round(9))[iris.index.get_loc("kernel=linear")]
    ) / 2
    assert f"{mean_rank:.2f}  kernel=linear" in out

    assert call(f"compare tracking.uri={store.uri} tracking.experiment=compared")[1] == out


def test_compare_takes_every_run_of_an_experiment_from_its_store(run, store, call):
    line = "dataset=iris evaluation=holdout tracking.experiment=apart"
    ids = {
        run(f"{line} {rest}").run_id
        for rest in ("tuning=none", "tuning=c_sweep tuning.values=[1,2]")
    }
    shutil.rmtree("outputs")
    assert call(f"compare runs=all tracking.uri={store.uri} tracking.experiment=apart")[0] == 0
    assert set(pd.read_csv("comparison.csv")["run_id"]) == ids


def test_compare_keeps_apart_other_splits_and_ranks_errors_upwards(run, call):
    line = "dataset=diabetes tuning=none evaluation=holdout"
    scores = [run(f"{line} model.C={C}").metrics["test_rmse"] for C in (1e-6, 1)]
    run(f"{line} model.C=1 seed=1")
    run(f"{line} evaluation=none")
    status, out, errors = call("compare outputs")
    table = pd.read_csv("comparison.csv")
    pair = table[table["data"].duplicated(keep=False)]
    assert (status, len(table), "held no rows out" in errors) == (0, 3, True)
    assert pair["run"].tolist() == ["model.C=1", "model.C=1e-06"]
    assert pair["gap"].tolist() == pytest.approx([0, scores[0] - scores[1]])
    assert "are not ranked" in out


def test_compare_refuses_too_few_runs_and_a_file_of_the_users(multirun, call):
    Path("comparison.csv").write_text("mine")
    for line, words in {
        "compare": "no multirun yet",
        f"compare {next(multirun.iterdir())}": "two runs or more",
        f"compare {multirun} nowhere": "nowhere is not a run folder",
        f"compare {multirun}": "left alone",
    }.items():
        status, out, errors = call(line)
        assert (status, out, words in errors) == (2, "", True)
    assert Path("comparison.csv").read_text() == "mine"


@pytest.mark.parametrize("name", ["result.json", "held_out.npz", "config.yaml"])
def test_a_mangled_run_folder_gives_a_result_or_a_message(multirun, call, name, monkeypatch):
    monkeypatch.setattr("svmlab.cli.api.run_job", lambda *_: sys.exit())
    for each in sorted(multirun.iterdir())[:2]:
        path = Path(shutil.copytree(each, f"runs/{each.name}"), name)
    whole, statuses = path.read_bytes(), set()
    for seed in range(60):
        random = np.random.default_rng(seed)
        start, length = random.integers(len(whole)), random.choice([1, 4, 10**6])
        path.write_bytes(
            whole[:start] + [b"", b"7", b"[", b"\xff"][seed % 4] + whole[start + length :]
        )
        with suppress(SystemExit):
            statuses.add(call(f"repeat={path.parent}" if "yaml" in name else "compare runs")[0])
    assert {2} <= statuses <= {0, 2}


def test_a_newer_run_folder_is_named_as_such(call):
    Path("run").mkdir()
    Path("run/result.json").write_text('{"format_version": 2}')
    assert "newer than this svmlab" in call("repeat=run")[2]
