import csv
import json
import os
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pandas as pd
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import svmlab
from svmlab import registry
from svmlab.cli.main import main
from svmlab.cli.options import GROUPS, yaml_options
from svmlab.cli.plugins import CONTRACTS
from svmlab.storage.spreadsheet import csv_file

QUICK = "dataset=moons tuning=none evaluation=holdout"
TABLE = "x,z,y\n" + "".join(f"{n % 7 + 9 * (n % 2)}.5,{n / 8},{'ab'[n % 2]}\n" for n in range(24))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("kernel=rfb", "Did you mean 'rbf'"),
        ("experiment=xorr", "Did you mean 'xor'"),
        ("kernel.sigm=1", "Did you mean 'kernel.sigma'"),
        ("kernel.degree=2", "Use kernel=polynomial"),
        ("kernal=rbf", "Did you mean 'kernel'"),
        ("C=1", "Did you mean 'model.C'"),
        ("+typo=1", "Unknown key 'typo'"),
        ("preprocess.scale=standart", "Did you mean 'standard'"),
        ("preprocess=minmax", "is a section"),
        ("tuning.metric=acuracy", "Did you mean 'accuracy'"),
        ("dataset.path=tabel.csv", "Did you mean 'table.csv'"),
        ("dataset.path=table.csv dataset.target=yy", "Did you mean 'y'"),
        ("dataset.path=one.csv", "only one class"),
        ("dataset.path=huge.csv", "Column 'x' has values beyond"),
        ("evaluation=holdout evaluation.test_size=0.001", "larger evaluation.test_size"),
        ("dataset=file", "dataset.path"),
        ("table.csv", "dataset.path=table.csv"),
        ("resume=", "needs a run's folder"),
        ("--multirn", "Did you mean '--multirun'"),
        ("model.C=0", "model.C must be above 0"),
        ("model.C=nan", "model.C"),
        ("model.C=true", "model.C"),
        ("model.C=big", "model.C"),
        ("model.C=${nowhere}", "nowhere"),
        ("model=nu_svc model.nu=2", "model.nu"),
        ("model=nu_svc model.nu=0.99", "nu"),
        ("kernel.sigma=1 kernel.gamma=1", "not both"),
        ("kernel=sigmoid solver=cvxopt", "positive semidefinite"),
        ("model.C=8 tuning=c_sweep", "model.C pins it"),
        ("kernel.gamma=1 tuning=sigma_sweep", "not both"),
        ("kernel=linear tuning=sigma_sweep", "kernel=linear"),
        ("solver=perceptron tuning=c_sweep", "does not use"),
        ("solver=perceptron dataset=sinc", "optimises"),
        ("tuning=grid tuning.values.C=[1,-1]", "cannot try -1"),
        ("dataset=iris model=svr", "model=svr is for regression"),
        ("dataset=iris tuning=c_sweep tuning.metric=f1", "tuning.metric=f1"),
        ("kernel=linear,rbf", "Add -m"),
        ("-m kernel=rbf,sigmoid solver=cvxopt", "No job was run"),
        ("memory=2", "2GB"),
        ("kernel.sigma_2=3", "sigma"),
        ("analysis.rows=3", "analysis=NAME"),
        ("kernel=sum kernel.parts=[rbf,lineer]", "Did you mean 'linear'"),
        ("threads=0", "threads"),
        ("output=table.csv/run", "Cannot write"),
        ("tracking.uri=mlruns", "not a store"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(command, store, line, words):
    Path("table.csv").write_text(TABLE)
    Path("one.csv").write_text(TABLE.replace("b", "a"))
    Path("huge.csv").write_text(TABLE.replace(".5,", ".5e200,", 1))
    runs_before = len(store.client.search_runs([store.experiment_id], max_results=9999))
    status, out, errors = command(line)
    assert (status, out) == (2, "")
    assert words in errors
    assert errors.count("\n") == 1
    assert sorted(path.name for path in Path().iterdir()) == ["huge.csv", "one.csv", "table.csv"]
    assert len(store.client.search_runs([store.experiment_id], max_results=9999)) == runs_before


@pytest.mark.parametrize("name", ["a b,c=d (é) [1].csv", "~x'y\\.csv", "${cost}.csv", "1e3"])
def test_paths_need_no_quoting(store, name):
    Path(name).write_text(TABLE)
    words = [f"dataset.path=./{name}", f"output=to {name}", f"tracking.uri={store.uri}"]
    svmlab.run([*words, "tuning=none"])
    assert json.loads(Path(f"to {name}/result.json").read_text())["params"]["dataset"] == name


def test_the_folder_holds_strict_json_and_the_fixed_columns(command):
    assert command("dataset=blobs dataset.noise=0.2 model.C=inf output=run")[0] == 0
    result = json.loads(Path("run/result.json").read_text(), parse_constant=pytest.fail)
    assert (result["params"]["C"], result["stop_reason"]) == ("inf", "optimal")
    assert result["params"]["gamma"] == pytest.approx(0.5 / result["params"]["sigma"] ** 2)
    headers = {path.stem: path.read_text().partition("\n")[0] for path in Path("run").glob("*.csv")}
    assert headers == {
        "trials": "sigma,score,score_std,n_support,margin",
        "predictions": "row,label,prediction,decision",
        "support_vectors": "row,label,alpha,slack,kind",
    }
    config = yaml.safe_load(Path("run/config.yaml").read_text())
    assert config["kernel"] == {"name": "rbf", "gamma": None, "sigma": None}
    assert config["dataset"] == {"name": "blobs", "rows": 200, "noise": 0.2}


def test_a_run_folder_is_never_overwritten(command):
    assert command(f"{QUICK} output=run")[0] == 0
    first = Path("run/result.json").read_text()
    status, _, errors = command(f"{QUICK} output=run")
    assert (status, "never overwritten" in errors) == (2, True)
    assert Path("run/result.json").read_text() == first


def test_one_seed_gives_one_result_with_any_number_of_threads(run):
    line = "dataset=moons evaluation=holdout "
    one, two, other = (run(line + rest) for rest in ("threads=1", "threads=2", "seed=1"))
    assert one.trials == two.trials
    assert one.predictions.equals(two.predictions)
    assert not one.predictions.equals(other.predictions)


def test_labels_and_names_stay_text(command):
    table = TABLE.replace("y", "[/bold]\x1b[2J").replace(",a\n", ",=1+1\n").replace(",b\n", ",-\n")
    Path("t.csv").write_text(table)
    status, out, _ = command("dataset.path=t.csv tuning=none output=run")
    assert (status, "[/bold]" in out, "\x1b" in out) == (0, True, False)
    assert set(pd.read_csv("run/predictions.csv")["label"]) == {"'=1+1", "-"}


def test_a_terminal_that_lacks_a_letter_gets_an_escape(store, monkeypatch):
    Path("é.csv").write_text(TABLE)
    words = ["svmlab", "dataset.path=é.csv", "tuning=none", f"tracking.uri={store.uri}"]
    with Path("terminal").open("w", encoding="ascii") as terminal, redirect_stdout(terminal):
        monkeypatch.setattr("sys.argv", words)
        monkeypatch.setattr("gc.set_threshold", lambda _: None)
        assert main() == 0
    assert Path("terminal").read_text().startswith(r"\xe9.csv")


def test_only_formulas_are_escaped():
    plain, formulas = (
        ["-1", "+1.5e-3", "+", "-", "a=b", "<=50K"],
        ["=A1", "@x", "-a", "+1+1", " =1"],
    )
    cells = csv_file(pd.DataFrame({"=name": [*plain, *formulas]})).decode().splitlines()
    assert cells == ["'=name", *plain, *(f"'{cell}" for cell in formulas)]


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=HealthCheck,
)
@given(st.lists(st.tuples(st.text('a,"\r\n é1'), st.floats(allow_nan=False)), min_size=1))
def test_a_csv_file_reads_back_exactly(rows):
    Path("t.csv").write_bytes(csv_file(pd.DataFrame(rows)))
    with Path("t.csv").open(newline="", encoding="utf-8") as file:
        _, *lines = csv.reader(file)
    assert [(text.removeprefix("'"), float(number)) for text, number in lines] == rows


def test_a_multirun_mixes_bundled_data_and_files_and_runs_each_once(command):
    for name in "ab":
        Path(f"{name}.csv").write_text("y,x\n" + "".join(f"{n % 2},{n % 7}\n" for n in range(20)))
    files = "dataset.path=a.csv,b.csv dataset.target=y"
    status, out, _ = command(f"-m dataset=xor,file {files} tuning=none evaluation=none")
    assert status == 0
    assert "[1/3] dataset=xor\n[2/3] dataset=file dataset.path=a.csv dataset.target=y\n" in out


def test_a_multirun_runs_each_combination_and_ends_with_a_table(command):
    line = "-m kernel=linear,polynomial,rbf solver=smo,cvxopt,perceptron"
    status, out, _ = command(f"{line} dataset=blobs dataset.rows=40 evaluation=holdout output=all")
    results = [json.loads(path.read_text()) for path in Path("all").glob("*/result.json")]
    assert status == 0
    assert len({(r["params"]["kernel"], r["params"]["solver"]) for r in results}) == 9
    assert sum(row.startswith("kernel=") for row in out.splitlines()) == 9


def test_a_failing_job_loses_no_other(command):
    Path("good.csv").write_text(TABLE)
    Path("bad.csv").write_text(TABLE.replace("b", "a"))
    status, out, errors = command("-m dataset.path=bad.csv,good.csv tuning=none output=all")
    assert (status, "failed" in out, "1 of 2 jobs failed" in errors) == (2, True, True)
    assert [path.name for path in Path("all").iterdir()] == ["1_dataset.path-good.csv"]


@pytest.mark.parametrize("group", [group for group in GROUPS if group in CONTRACTS])
def test_each_yaml_file_selects_a_plugin(group):
    selected = {
        name: yaml.safe_load(p.read_text())["name"] for name, p in yaml_options(group).items()
    }
    plugins = registry.names(CONTRACTS[group])
    assert set(selected.values()) <= set(plugins)
    assert all(selected[name] == name for name in selected if name in plugins)


def test_the_list_has_presets_beside_plugins(capsys):
    assert main(["list", "tuning"]) == 0
    assert "tuning=libsvm\n    The grid of LIBSVM" in capsys.readouterr().out


def test_a_closed_pipe_gets_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        words = [sys.executable, "-u", "-m", "svmlab", "--help"]
        done = subprocess.run(words, stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (141, b"")


def test_help_loads_nothing_heavy():
    words = [sys.executable, "-X", "importtime", "-m", "svmlab", "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sigma_sweep" in done.stdout
    assert "svmlab.cli.main" in imported
    assert not imported & {"numba", "mlflow", "sklearn", "hydra"}
