"""Carrying out a job: the study, then its folder, then MLflow. Each step can be taken up again."""

import secrets
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from svmlab.analysis.contract import Analysis
from svmlab.cli.compose import compose_config
from svmlab.cli.job import Job, make_job
from svmlab.cli.overrides import Override
from svmlab.cli.repeat import REPEAT, repeated_job
from svmlab.core.errors import UserError
from svmlab.report.files import report_files
from svmlab.report.progress import progress
from svmlab.storage.provenance import data_hash, versions
from svmlab.storage.run_folder import require_free, run_files, set_run_id
from svmlab.storage.saving import saved_files
from svmlab.storage.stored_run import CONFIG
from svmlab.storage.unfinished import Unfinished, begun, is_unfinished, resume_command
from svmlab.study.result import RunResult, finite_metrics
from svmlab.study.study import Study
from svmlab.study.tuning import Unscorable
from svmlab.tracking.record import Record
from svmlab.tracking.results import record_of
from svmlab.tracking.settings import DEFAULT_URI, Tracking, TrackingError
from svmlab.tracking.tracker import TRACKER

RECORD = "record.json"
# Ctrl-C, the disk, a worker that died, and the store. Bad input would only fail again.
PASSING_TROUBLES = (KeyboardInterrupt, OSError, RuntimeError, TrackingError)


def job_of(overrides: list[Override]) -> Job:
    if any(each.key == REPEAT for each in overrides):
        return repeated_job(overrides)
    # A run never writes into another's folder, so the command that repeats it names none.
    words = [str(each) for each in overrides if each.key != "output"]
    return make_job(compose_config(overrides), shlex.join(["python", "-m", "svmlab", *words]))


def run_job(job: Job, name: str, folder: Path, sweep: str | None = None) -> RunResult:
    started = time.time()
    require_free(folder)
    study, data_sha256 = prepare(job)
    config = job.config_yaml().encode()
    plan = {
        "origin": {
            "name": name,
            "sweep": sweep,
            "command": job.command,
            "data_sha256": data_sha256,
            "memory": job.plan.engine.memory,
        },
        "config_sha256": sha256(config).hexdigest(),
        "started": started,
        "token": secrets.token_hex(16),
    }
    with resumable(folder), begun(folder, plan, {CONFIG: config}) as work:
        try:
            return conduct(job, study, work)
        except UserError as error:
            if isinstance(error.__cause__, Unscorable):
                work.drop_journal()
            raise


def prepare(job: Job) -> tuple[Study, str]:
    """Everything that may refuse a job before its long work. It also gives the data's hash."""
    study = Study.prepare(job.plan)
    found = data_hash(job.plan.dataset, study.data)
    if job.data_sha256 not in (None, found):
        raise UserError(
            f"The data has changed since that run began. For a new run on it: {job.command}"
        )
    if job.analysis is not None:
        job.analysis.check(study)
    # Not before now, so that bad input leaves no store. Only a named one is likely to fail.
    TRACKER.open(job.tracking, wait=job.tracking.uri != DEFAULT_URI)
    return study, found


def conduct(job: Job, study: Study, work: Unfinished) -> RunResult:
    study = replace(study, plan=replace(study.plan, journal=work.journal))
    origin: dict[str, Any] = work.plan["origin"] | {"versions": versions()}
    with progress(origin["name"]) as on_stage:
        result = replace(study.conduct(on_stage), folder=work.folder)
        if job.analysis is not None:
            on_stage(f"analysis {job.analysis.name}", 0, 0)
            result = _examined(job.analysis, study, result)
    # The journal is about to go, and a caller's further searches must not bring it back.
    result, files = _with_model(replace(result, plan=replace(result.plan, journal=None)))
    files |= run_files(result, origin) | report_files(result, job.command)
    record = record_of(result, origin, job.flat_config())
    record = replace(record, started=work.plan["started"], token=work.plan["token"])
    work.note(RECORD, asdict(record))
    work.publish(files)
    return replace(result, run_id=log(job.tracking, record, work))


def log(tracking: Tracking, record: Record, work: Unfinished) -> str:
    """The last step, for a folder that is whole."""
    try:
        with TRACKER.logging(tracking, record, work.folder) as run_id:
            set_run_id(work.folder, run_id)
    except TrackingError as error:
        set_run_id(work.folder, None)
        raise UserError(f"{error}\nThe run itself is whole, in {work.folder}.") from error
    work.finish()
    return run_id


@contextmanager
def resumable(folder: Path) -> Iterator[None]:
    """A passing trouble says how to finish the work. A multirun's advice replaces its job's."""
    try:
        yield
    except (UserError, KeyboardInterrupt) as error:
        if is_unfinished(folder) and isinstance(error.__cause__ or error, PASSING_TROUBLES):
            error.__notes__ = [f"To finish it: {resume_command(folder)}"]
        raise


def _with_model(result: RunResult) -> tuple[RunResult, dict[str, bytes]]:
    """A plugin that cannot be saved can still be tuned and compared."""
    try:
        return result, saved_files(result)
    except UserError as error:
        return replace(result, warnings=[*result.warnings, f"No model is saved: {error}"]), {}


def _examined(analysis: Analysis, study: Study, result: RunResult) -> RunResult:
    finding = analysis.examine(study, result)
    return replace(
        result,
        finding=finding,
        params=result.params | {"analysis": analysis.name},
        metrics=result.metrics | finite_metrics(finding.metrics, {}),
    )
