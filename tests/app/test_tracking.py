import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

import svmlab
from svmlab.cli import runner
from svmlab.tracking.settings import Tracking, redact
from svmlab.tracking.store import open_store

QUICK = "dataset=moons tuning=none evaluation=holdout"
SECRET = "hunter2"


def children(store, run_id):
    query = f"tags.mlflow.parentRunId = '{run_id}'"
    return store.client.search_runs([store.experiment_id], query)


def test_mlflow_holds_what_the_folder_holds(run, store):
    result = run("dataset=moons evaluation=holdout")
    saved = json.loads((result.folder / "result.json").read_text())
    logged = store.client.get_run(saved["run_id"])
    assert logged.info.status == "FINISHED"
    assert logged.data.metrics == pytest.approx(saved["metrics"])
    assert {
        name: str(value) for name, value in saved["params"].items()
    }.items() <= logged.data.params.items()
    assert logged.data.params["solver.tol"] == "0.001"
    artifacts = {each.path for each in store.client.list_artifacts(result.run_id)}
    assert artifacts == {path.name for path in result.folder.iterdir()}
    assert children(store, result.run_id) == []


def test_each_point_of_a_one_way_sweep_is_a_child_run(run, store):
    result = run("dataset=moons evaluation=none tuning=sigma_sweep")
    points = {float(each.data.params["sigma"]): each for each in children(store, result.run_id)}
    assert len(points) == len(result.trials) == 21
    for trial in result.trials:
        sigma = trial.params["sigma"]
        child = points[sigma]
        assert child.info.status == "FINISHED"
        assert child.data.metrics["cv_accuracy"] == trial.score
        assert 10 ** child.data.metrics["log10_sigma"] == pytest.approx(sigma)
        assert float(child.data.params["gamma"]) == pytest.approx(0.5 / sigma**2)


def test_a_solvers_path_is_logged_as_steps(run, store):
    result = run(f"{QUICK} solver=smo_platt solver.record_path=true")
    path = result.final.estimator.certificate_.path
    history = store.client.get_metric_history(result.run_id, "path_objective")
    assert len(history) > 2
    assert {m.step: m.value for m in history} == dict(
        zip(path["iteration"], path["objective"], strict=True)
    )


def test_an_analysis_leaves_its_finding_in_the_folder_and_in_mlflow(run, store):
    result = run("experiment=five_points")
    assert (
        json.loads((result.folder / "result.json").read_text())["finding"] == result.finding.lines
    )
    logged = {each.path for each in store.client.list_artifacts(result.run_id, "figures")}
    assert logged >= {f"figures/{name}" for name in result.finding.figures} != set()
    assert store.client.get_run(result.run_id).data.params["analysis"] == "by_hand"


def test_a_metric_whose_name_mlflow_refuses_is_still_logged(run, store, monkeypatch):
    finding = svmlab.Finding(["Found."], metrics={"recall@5": 0.5})
    monkeypatch.setattr("svmlab_plugins.analyses.by_hand.ByHand.examine", lambda *_: finding)
    logged = store.client.get_run(run("experiment=five_points").run_id)
    assert logged.data.metrics["recall_5"] == 0.5


def test_infinity_is_not_logged_as_a_huge_number(run, store):
    logged = store.client.get_run(run("experiment=xor").run_id).data
    assert logged.params["C"] == "inf"
    assert max(logged.metrics.values()) < 100


def test_a_process_killed_while_saving_leaves_no_run_and_never_loads_mlflow(store):
    script = f"""
import os, sys
from pathlib import Path
from svmlab.tracking.tracker import TRACKER, Record, Tracking
with TRACKER.logging(Tracking({store.uri!r}), Record("doomed", {{}}, {{}}, {{}}), Path()) as run_id:
    print(run_id, "mlflow" in sys.modules, flush=True)
    os._exit(1)
"""
    Path("sqlalchemy.py").write_text("raise ImportError")
    # The logging process shares stderr, so this waits for both.
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=60
    )
    run_id, loaded = done.stdout.split()
    info = store.client.get_run(run_id).info
    assert (info.status, info.lifecycle_stage) == ("KILLED", "deleted")
    assert (loaded, done.stderr) == ("False", "")


def test_a_store_deleted_between_runs_is_made_again():
    for _ in range(2):
        Path("mlflow.db").unlink(missing_ok=True)
        run_id = svmlab.run(["experiment=xor"]).run_id
    with closing(sqlite3.connect("mlflow.db")) as database:
        assert database.execute("SELECT run_uuid FROM runs").fetchall() == [(run_id,)]


@pytest.mark.parametrize("scheme", ["http", "postgresql"])
def test_a_store_that_is_down_is_reported_first_and_without_its_password(
    command, monkeypatch, scheme
):
    monkeypatch.setattr(runner.Study, "conduct", lambda *_: pytest.fail("the work began"))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        uri = f"{scheme}://me:{SECRET}@127.0.0.1:{closed.getsockname()[1]}/runs"
        started = time.monotonic()
        status, out, errors = command(f"tracking.uri={uri}")
    assert time.monotonic() - started < 20
    assert (status, "Cannot open" in errors, SECRET in out + errors) == (2, True, False)


def test_redaction():
    assert redact("see https://me:p@ss/w@host/x") == "see https://me:***@host/x"
    assert redact("mysql://host/db?password=abc&x=1") == "mysql://host/db?password=***&x=1"
    assert redact("http://127.0.0.1:5000") == "http://127.0.0.1:5000"


def test_a_damaged_default_store_costs_no_work():
    Path("mlflow.db").write_text("not a database" * 20)
    with pytest.raises(svmlab.UserError, match="whole, in run"):
        svmlab.run([*QUICK.split(), "output=run"])
    assert json.loads(Path("run/result.json").read_text())["run_id"] is None


def test_a_moved_store_keeps_its_artifacts(run):
    old, new = Path("my 100% café?"), Path("elsewhere")
    run_id = run(f"{QUICK} 'tracking.uri=sqlite:///{old}/mlflow.db'").run_id
    shutil.move(old, new)
    moved = open_store(Tracking(f"sqlite:///{new}/mlflow.db"))
    assert "result.json" in {each.path for each in moved.client.list_artifacts(run_id)}


def test_telemetry_is_off_before_mlflow_loads():
    script = """
import os, runpy, sys
def report(event, arguments):
    if event == "import" and arguments[0].startswith("mlflow"):
        os._exit(7 if os.environ.get("MLFLOW_DISABLE_TELEMETRY") == "true" else 1)
sys.addaudithook(report)
runpy.run_module("svmlab.tracking.worker", run_name="__main__")
"""
    bare = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    assert subprocess.run([sys.executable, "-c", script], env=bare, input=b"").returncode == 7
