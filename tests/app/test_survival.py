"""Runs that are killed, interrupted, crowded or short of disk, and resume=."""

import json
import multiprocessing
import os
import resource
import select
import signal
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from svmlab.cli import runner
from svmlab.cli.main import main
from svmlab.cli.resume import resume_run
from svmlab.cli.side_by_side import _call_for
from svmlab.storage.unfinished import Unfinished, taken_up
from svmlab.study.study import Study
from svmlab.tracking.settings import Tracking
from svmlab.tracking.store import open_store
from svmlab.tracking.tracker import TRACKER
from svmlab.tracking.worker import serve

GRID = "tuning=grid tuning.values.sigma=[1,4] tuning.child_runs=true"
SWEEP = f"dataset=iris evaluation.folds=2 tuning.folds=3 {GRID}"
SAME = ("trials.csv", "predictions.csv", "support_vectors.csv", "model/model.json")
TABLE = "x,z,y\n" + "".join(f"{n % 7 + 3 * (n % 2)}.5,{n * n % 11},{n % 2}\n" for n in range(40))


def forked(line, before=lambda: None):
    """The command in a copy of this process, with MLflow on a thread: one kill ends both."""

    def command():
        (requests, to_worker), (from_worker, replies) = os.pipe(), os.pipe()
        ends = os.fdopen(requests, "rb"), os.fdopen(replies, "wb")
        threading.Thread(target=serve, args=ends, daemon=True).start()
        pipes = SimpleNamespace(
            stdin=os.fdopen(to_worker, "wb"), stdout=os.fdopen(from_worker, "rb")
        )
        TRACKER.launch, TRACKER._replies_due = lambda: pipes, 0
        before()
        sys.exit(main([*line.split(), "threads=1"]))

    process = multiprocessing.get_context("fork").Process(target=command)
    process.start()
    return process


def logged(store, experiment):
    """The status of each run that is not deleted, for parents and for children."""
    found = store.client.get_experiment_by_name(experiment)
    runs = store.client.search_runs([found.experiment_id]) if found else []
    parents = {
        r.info.run_id: r.info.status for r in runs if "mlflow.parentRunId" not in r.data.tags
    }
    return parents, [run.info.status for run in runs if run.info.run_id not in parents]


def interrupt(monkeypatch, at_call=1):
    """Ctrl-C, when a run has done its fits."""
    calls, publish = [], Unfinished.publish

    def publish_or_stop(work, files):
        calls.append(work)
        if len(calls) == at_call:
            raise KeyboardInterrupt
        publish(work, files)

    monkeypatch.setattr(Unfinished, "publish", publish_or_stop)


def test_a_run_killed_at_any_moment_resumes_to_the_same_result(command, store, monkeypatch):
    publish = Unfinished.publish

    def counting(work, files):
        lines = sum(len(path.read_bytes().strip().splitlines()) for path in work.journal.iterdir())
        Path(f"{work.folder}.chains").write_text(str(lines))
        publish(work, files)

    monkeypatch.setattr(Unfinished, "publish", counting)
    assert command(f"{SWEEP} output=whole")[0] == 0
    line = f"{SWEEP} tracking.uri={store.uri}"

    def start(name):
        process = forked(f"{line} output={name} tracking.experiment={name}")
        while process.is_alive() and not Path(name).exists():
            time.sleep(0.002)
        return process

    process, began = start("timed"), time.monotonic()
    process.join()
    seconds, n_stopped = time.monotonic() - began, 0
    for n, share in enumerate((np.arange(12) + np.random.default_rng(0).random(12)) / 12):
        process = start(name := f"killed{n}")
        process.join(share * seconds)
        process.kill()
        process.join()
        n_stopped += Path(name, "unfinished").exists()
        assert command(f"resume={name}")[0] == 0
        for file in SAME:
            assert Path(name, file).read_bytes() == Path("whole", file).read_bytes()
        assert Path(f"{name}.chains").read_text() == Path("whole.chains").read_text() != "0"
        assert sorted(os.listdir(name)) == sorted(os.listdir("whole"))  # noqa: PTH208
        run_id = json.loads(Path(name, "result.json").read_text())["run_id"]
        assert logged(store, name) == ({run_id: "FINISHED"}, ["FINISHED"] * 2)
    assert n_stopped


@pytest.mark.parametrize("step", ["set_terminated", "log_artifact"])
def test_half_a_logged_run_is_replaced_by_a_whole_one(command, store, step):
    def die_there():
        setattr(type(store.client), step, lambda *_: os._exit(9))

    forked(
        f"{SWEEP} tracking.uri={store.uri} tracking.experiment={step} output=r", die_there
    ).join()
    assert list(logged(store, step)[0].values()) == ["RUNNING"]
    assert command("resume=r")[0] == 0
    parents, children = logged(store, step)
    assert [*parents.values(), *children] == ["FINISHED"] * 3


def test_ctrl_c_leaves_no_run_and_a_resume_refuses_changes(command, store, monkeypatch):
    interrupt(monkeypatch)
    Path("t.csv").write_text(TABLE)
    line = "dataset.path=t.csv tuning=none tracking.experiment=interrupted output=run"
    status, _, errors = command(line)
    assert (status, "svmlab resume=run" in errors) == (130, True)
    assert logged(store, "interrupted") == ({}, [])

    def refusal(line="resume=run"):
        status, _, errors = command(line)
        assert status == 2
        return errors

    assert "Use resume=run" in refusal(line)
    assert "seed comes from the run folder" in refusal("resume=run seed=1")
    assert "none to resume" in refusal("resume=nowhere")
    with taken_up(Path("run")):
        assert "still working" in refusal()
    for path, words in {"t.csv": "data has changed", "run/config.yaml": "yaml has changed"}.items():
        text = Path(path).read_text()
        Path(path).write_text(text.replace("0.5", "0.6").replace("seed: 0", "seed: 1"))
        assert words in refusal()
        Path(path).write_text(text)
    assert [command("resume=run")[0] for _ in range(2)] == [0, 0]
    assert list(logged(store, "interrupted")[0].values()) == ["FINISHED"]


@pytest.mark.parametrize("name", ["deep/run", "latest"])
@pytest.mark.parametrize("many", ["", "-m model.C=1,2"])
def test_a_command_killed_before_it_has_a_folder_resumes_too(command, store, many, name):
    def die_while_reading():
        runner.compose_config = lambda *_: os._exit(9)

    line = f"{many} dataset=iris tuning=none evaluation=none tracking.uri={store.uri}"
    Path("bad").mkdir()
    forked(line if name == "latest" else f"{line} output={name}", die_while_reading).join()
    assert "seed comes from" in command(f"resume={name} seed=1")[2]
    assert "Cannot open" in command(f"resume={name} tracking.uri=sqlite:///bad/")[2]
    assert command(f"resume={name}")[0] == 0
    assert len(list(Path().rglob("result.json"))) == (2 if many else 1)
    assert not list(Path().glob(".*"))


def test_the_latest_run_to_stop_resumes_without_its_name(command, monkeypatch):
    interrupt(monkeypatch)
    assert command("dataset=iris tuning=none evaluation=none")[0] == 130
    [folder] = Path("outputs").iterdir()
    assert command("resume=latest")[0] == 0
    assert list(Path().rglob("result.json")) == [folder / "result.json"]
    assert "No run in outputs is unfinished" in command("resume=latest")[2]


def test_a_resume_and_a_repeat_have_the_memory_that_the_run_had(command, run, monkeypatch):
    interrupt(monkeypatch)
    monkeypatch.setattr("svmlab.cli.job.default_memory", lambda: 10**8)
    assert command("dataset=iris tuning=none evaluation=none output=run")[0] == 130
    monkeypatch.setattr("svmlab.cli.job.default_memory", lambda: 10**9)
    assert resume_run(Path("run"), []).plan.engine.memory == 10**8
    assert run("repeat=run").plan.engine.memory == 10**8


def test_a_multirun_is_not_resumed_on_other_data_or_another_preset(command, monkeypatch, capsys):
    interrupt(monkeypatch, at_call=3)
    Path("conf/kernel").mkdir(parents=True)
    texts = {"t.csv": TABLE, "conf/kernel/wide.yaml": "name: rbf\nsigma: 0.5"}
    for path, text in texts.items():
        Path(path).write_text(text)
    line = "-m dataset.path=t.csv kernel=wide tuning=none evaluation=holdout model.C=1,2,3,4"
    assert command(f"{line} output=all")[0] == 130
    assert main(["compare", "all"]) == 0
    assert "all is not finished" in capsys.readouterr().err
    for path, words in zip(texts, ("data has changed", "a preset"), strict=True):
        Path(path).write_text(texts[path].replace("0.5", "0.6"))
        status, out, errors = command("resume=all")
        assert (status, out, words in errors) == (2, "", True)
        Path(path).write_text(texts[path])


def test_a_worker_ends_with_a_command_that_is_killed():
    def command():
        def job():
            Path("worker").write_text(str(os.getpid()))
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(60)

        TRACKER.launch = lambda: None
        worker = fork.Process(target=_call_for, args=(os.getpid(), Path.cwd(), job))
        worker.start()
        worker.join()

    fork = multiprocessing.get_context("fork")
    reader, writer = os.pipe()
    fork.Process(target=command).start()
    os.close(writer)
    with os.fdopen(reader) as pipe:  # It closes when both processes have ended.
        assert select.select([pipe], [], [], 30)[0]
    assert Path("worker").exists()


def test_a_multirun_resumes_with_each_job_logged_once(command, store, monkeypatch):
    interrupt(monkeypatch, at_call=2)
    line = "-m dataset=iris tuning=none evaluation=holdout model.C=1,2,3 tracking.experiment=many"
    status, _, errors = command(f"{line} output=all")
    assert (status, errors.endswith("svmlab resume=all\n")) == (130, True)
    first = Path("all/0_model.C-1/result.json").read_text()
    status, out, _ = command("resume=all")
    assert (status, out.count("optimal")) == (0, 3)
    assert Path("all/0_model.C-1/result.json").read_text() == first
    assert list(logged(store, "many")[0].values()) == ["FINISHED"] * 3
    assert not list(Path("all").rglob("unfinished"))


@pytest.mark.usefixtures("store")
def test_six_commands_at_once_on_a_new_store_log_one_run_each():
    processes = [forked("dataset=iris tuning=none evaluation=none") for _ in range(6)]
    assert [each.join(120) or each.exitcode for each in processes] == [0] * 6
    written = [json.loads(path.read_text())["run_id"] for path in Path().glob("outputs/*/*.json")]
    assert logged(open_store(Tracking()), "svmlab")[0] == dict.fromkeys(written, "FINISHED")
    assert len(written) == 6


def test_a_full_disk_loses_no_earlier_run_and_the_run_resumes(command, store):
    line = "dataset=iris tuning=c_sweep tuning.values=[1,2] tracking.experiment=full"
    assert command(f"{line} output=earlier")[0] == 0
    files = {path: path.read_bytes() for path in Path("earlier").rglob("*.*")}

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    process = forked(f"{line} tracking.uri={store.uri} output=later", fill)
    assert (process.join() or process.exitcode, Path("later/result.json").exists()) == (2, False)
    assert command("resume=later")[0] == 0
    assert {path: path.read_bytes() for path in files} == files
    assert list(logged(store, "full")[0].values()) == ["FINISHED"] * 2


def test_a_log_file_gets_plain_lines_only_when_the_work_is_long(command, monkeypatch):
    line = "dataset=iris evaluation=none tuning=sigma_sweep tuning.child_runs=false"
    assert command(line)[2] == ""
    monkeypatch.setattr("svmlab.report.progress.SECONDS_BETWEEN_LINES", 0)
    errors = command(line)[2]
    assert (" fits, about 0:00:0" in errors, "\x1b" in errors or "\r" in errors) == (True, False)


def test_a_fault_in_one_job_loses_no_other(command, monkeypatch):
    conduct = Study.conduct
    monkeypatch.setattr(Study, "conduct", lambda s, on: conduct(s, on) if s.plan.seed else 1 / 0)
    status, out, errors = command("-m dataset=iris tuning=none evaluation=none seed=0,1")
    assert (status, out.count("optimal"), "ZeroDivisionError" in errors) == (2, 1, True)
    monkeypatch.setattr(Study, "conduct", conduct)
    assert command(errors.rpartition("again: svmlab ")[2])[1].count("optimal") == 2
