"""A multirun: every job is checked, then each runs into a folder of its own."""

import json
import shlex
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

from svmlab.cli.job import Job
from svmlab.cli.options import CONF
from svmlab.cli.overrides import Override, as_typed, expand
from svmlab.cli.repeat import MOVED_DATA_KEYS, changed
from svmlab.cli.resume import resume_run
from svmlab.cli.runner import job_of, resumable, run_job
from svmlab.cli.schema import build, keys_of
from svmlab.cli.side_by_side import side_by_side
from svmlab.core.errors import UserError
from svmlab.data.dataset import Dataset
from svmlab.registry import lookup
from svmlab.report.terminal import print_jobs
from svmlab.storage.local_plugins import load_local_plugins
from svmlab.storage.provenance import files_hash
from svmlab.storage.run_folder import as_file_name, new_folder, require_free
from svmlab.storage.stored_run import PLACE_KEYS, RESULT, read_run
from svmlab.storage.unfinished import Unfinished, begun, is_unfinished, resume_command, taken_up
from svmlab.study.printable import printable
from svmlab.tracking.settings import HIDDEN, TrackingError, redact

LAUNCHER, LAUNCHER_KEY = "hydra/launcher=", "hydra.launcher."


@dataclass(frozen=True)
class Launcher:
    """`joblib` runs `n_jobs` jobs side by side, by default one for each of `threads`."""

    name: Literal["basic", "joblib"] = "basic"
    n_jobs: int = -1

    def count(self, jobs: list[Job]) -> int:
        if self.name == "basic":
            return 1
        return min(len(jobs), self.n_jobs if self.n_jobs > 0 else jobs[0].plan.engine.threads)


@dataclass(frozen=True)
class Task:
    """One job, as plain values that pass to another process. `changes` are a resume's words."""

    name: str
    overrides: list[Override]
    folder: Path
    sweep: str
    changes: list[Override]


@dataclass(frozen=True)
class Outcome:
    figures: dict[str, Any] = field(default_factory=lambda: {"stop_reason": "failed"})
    messages: list[str] = field(default_factory=list)


def multirun(words: list[str]) -> None:
    combinations, jobs, launcher = _checked(words)
    sweep = new_folder("multirun")
    parent = jobs[0].output or sweep
    require_free(parent)
    plan: dict[str, Any] = {"words": list(map(redact, words)), "sweep": sweep.name}
    plan |= {"configs": list(map(_fingerprint, jobs)), "memory": jobs[0].plan.engine.memory}
    with resumable(parent), begun(parent, plan, {}) as work:
        _run_all(work, combinations, jobs, launcher, [])


def resume_multirun(folder: Path, words: list[str]) -> None:
    """Jobs that are whole are kept, one that was stopped is finished, and the rest are run."""
    with taken_up(folder) as work:
        combinations, jobs, launcher = _checked(words_again(work.plan["words"], words))
        if list(map(_fingerprint, jobs)) != work.plan["configs"]:
            raise UserError(
                f"An experiment, a preset or a plugin's defaults have changed since {folder} "
                "began. Undo that, or make a new multirun."
            )
        for numbered, job in zip(combinations, jobs, strict=True):
            _require_same_data(_job_folder(folder, numbered), job)
        jobs = [job.with_default_memory(work.plan["memory"]) for job in jobs]
        with resumable(folder):
            _run_all(work, combinations, jobs, launcher, _changes(words))


def words_again(saved: list[str], given: list[str]) -> list[str]:
    """A stopped command's words, with those that its resume was given."""
    command = shlex.join(saved)
    changed({}, _changes(given), command)
    for each in _changes(given):
        if each.key in (*MOVED_DATA_KEYS, "output"):
            raise UserError(f"{each.key} cannot change here. The command was: {command}")
    latest = {word.partition("=")[0]: word for word in [*saved, *given]}
    if HIDDEN in (uri := latest.get("tracking.uri", "")):
        raise UserError(f"No password is saved. Give {uri} with it.")
    return list(latest.values())


def _changes(words: list[str]) -> list[Override]:
    return [as_typed(word) for word in words if not _is_for_launcher(word)]


def _fingerprint(job: Job) -> str:
    """Of all in its config that decides its result."""
    deciding = {key: value for key, value in job.config.items() if key not in PLACE_KEYS}
    return sha256(json.dumps(deciding, sort_keys=True).encode()).hexdigest()


def _require_same_data(folder: Path, job: Job) -> None:
    """Or the jobs that are left would see other rows than those that are done."""
    is_done = (folder / RESULT).is_file()
    if is_done and files_hash(job.plan.dataset) not in (None, read_run(folder).data_sha256):
        raise UserError(
            f"The data has changed since {folder} ran. Put it back, or make a new multirun."
        )


def _job_folder(parent: Path, numbered: str) -> Path:
    number, _, name = numbered.partition(" ")
    return parent / f"{number}_{as_file_name(name)}"


def _checked(words: list[str]) -> tuple[dict[str, list[Override]], list[Job], Launcher]:
    own = [
        word.replace(LAUNCHER, f"{LAUNCHER_KEY}name=") for word in words if _is_for_launcher(word)
    ]
    values = {each.key.removeprefix(LAUNCHER_KEY): each.text for each in map(as_typed, own)}
    launcher = build(Launcher, values, LAUNCHER_KEY)
    combinations = expand([word for word in words if not _is_for_launcher(word)], multirun=True)
    combinations = _file_keys_for_files(combinations)
    shared = set(combinations[0]).intersection(*combinations)
    named, jobs = {}, []
    for index, overrides in enumerate(combinations):
        name = redact(" ".join(str(each) for each in overrides if each not in shared)) or "run"
        named[f"{index:0{len(str(len(combinations) - 1))}} {name}"] = overrides
        try:
            jobs.append(job_of(overrides))
        except UserError as error:
            raise UserError(f"In the job {name}: {error} No job was run.") from error
    return named, jobs, launcher


def _file_keys_for_files(combinations: list[list[Override]]) -> list[list[Override]]:
    """In dataset=iris,file dataset.path=a.csv,b.csv, iris takes no path, and runs once."""
    chosen = [{each.key: each.text for each in job}.get("dataset") for job in combinations]
    if "file" not in chosen:
        return combinations
    bundled = {path.stem for path in (CONF / "dataset").glob("*.yaml")} - {"file"}
    of_files = {f"dataset.{key}" for key in keys_of(lookup(Dataset, "file"))}
    jobs = (
        tuple(each for each in job if dataset not in bundled or each.key not in of_files)
        for dataset, job in zip(chosen, combinations, strict=True)
    )
    return list(map(list, dict.fromkeys(jobs)))


def _is_for_launcher(word: str) -> bool:
    return word.startswith((LAUNCHER, LAUNCHER_KEY))


def _run_all(
    work: Unfinished,
    combinations: dict[str, list[Override]],
    jobs: list[Job],
    launcher: Launcher,
    changes: list[Override],
) -> None:
    tasks = []
    for numbered, overrides in combinations.items():
        name, folder = numbered.partition(" ")[2], _job_folder(work.folder, numbered)
        tasks.append(Task(name, overrides, folder, work.plan["sweep"], changes))
    count = launcher.count(jobs)
    rows: list[tuple[str, dict[str, Any]]] = []
    outcomes = map(_attempt, tasks, jobs) if count == 1 else _side_by_side(tasks, jobs, count)
    for task in tasks:
        print(printable(f"[{len(rows) + 1}/{len(tasks)}] {task.name}"), flush=True)
        outcome = next(outcomes)
        for message in outcome.messages:
            print(*map(printable, redact(message).splitlines()), sep="\n", file=sys.stderr)
        rows.append((task.name, outcome.figures))
    if not any(is_unfinished(task.folder) for task in tasks):
        work.finish()
    print_jobs(rows, work.folder)
    if n_failed := sum(figures == Outcome().figures for _, figures in rows):
        again = f" To try them again: {resume_command(work.folder)}"
        advice = again if is_unfinished(work.folder) else ""
        raise UserError(f"{n_failed} of {len(tasks)} jobs failed.{advice}")


def _side_by_side(tasks: list[Task], jobs: list[Job], count: int) -> Iterator[Outcome]:
    calls: list[Callable[[], Outcome]] = []
    for task, job in zip(tasks, jobs, strict=True):
        engine = job.plan.engine
        threads, memory = max(1, engine.threads // count), engine.memory // count
        calls.append(partial(_attempt_in_worker, task, threads, memory))
    return side_by_side(calls, count)


def _attempt_in_worker(task: Task, threads: int, memory: int) -> Outcome:
    """Classes from ./plugins/ cannot pass between processes, so the job is composed again."""
    load_local_plugins()
    job = job_of(task.overrides).with_engine(threads=threads, memory=memory)
    shares = [Override("threads", str(threads)), Override("memory", str(memory))]
    return _attempt(replace(task, changes=[*task.changes, *shares]), job)


def _attempt(task: Task, job: Job) -> Outcome:
    """One job that fails, even by a fault in a plugin, loses no other."""
    try:
        if is_unfinished(task.folder) or (task.folder / RESULT).is_file():
            resume_run(task.folder, task.changes)
        else:
            run_job(job, task.name, task.folder, task.sweep)
        run = read_run(task.folder)
    except TrackingError:
        raise  # The store never opened, and every other job would find the same.
    except UserError as error:
        return Outcome(messages=[f"Error: {error}"])
    except Exception:
        return Outcome(messages=[traceback.format_exc()])
    warnings = [f"Warning: {warning}" for warning in run.warnings]
    return Outcome({**run.metrics, "stop_reason": run.stop_reason}, warnings)
