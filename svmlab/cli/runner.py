"""Carrying out a job: the study, then its folder, then MLflow."""

import shlex
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from svmlab.analysis.contract import Analysis
from svmlab.cli.compose import compose_config
from svmlab.cli.job import Job, make_job
from svmlab.cli.overrides import Override
from svmlab.cli.repeat import REPEAT, repeated_job
from svmlab.core.errors import UserError
from svmlab.report.files import report_files
from svmlab.report.terminal import progress_bar
from svmlab.storage.provenance import data_hash, versions
from svmlab.storage.run_folder import require_free, write_run
from svmlab.storage.saving import saved_files
from svmlab.storage.stored_run import CONFIG
from svmlab.study.result import RunResult, finite_metrics
from svmlab.study.room import require_room
from svmlab.study.study import Study
from svmlab.tracking.results import record_of
from svmlab.tracking.settings import DEFAULT_URI, TrackingError
from svmlab.tracking.tracker import TRACKER


def job_of(overrides: list[Override]) -> Job:
    if any(each.key == REPEAT for each in overrides):
        return repeated_job(overrides)
    # A run never writes into another's folder, so the command that repeats it names none.
    words = [str(each) for each in overrides if each.key != "output"]
    return make_job(compose_config(overrides), shlex.join(["python", "-m", "svmlab", *words]))


def run_job(job: Job, name: str, folder: Path, sweep: str | None = None) -> RunResult:
    started = time.time()
    require_free(folder)
    study = Study.prepare(job.plan)
    require_room(study)
    origin: dict[str, Any] = {
        "name": name,
        "sweep": sweep,
        "command": job.command,
        "versions": versions(),
    }
    origin["data_sha256"] = data_hash(job.plan.dataset, study.data)
    if job.repeats is not None and job.repeats.data_sha256 != origin["data_sha256"]:
        raise UserError(
            f"The data has changed since the run in {job.repeats.folder}. "
            f"For a new run on today's data: {job.command}"
        )
    if job.analysis is not None:
        job.analysis.check(study)
    # Not before now, so that bad input leaves no store. Only a named one is likely to fail.
    TRACKER.open(job.tracking, wait=job.tracking.uri != DEFAULT_URI)
    with progress_bar(name) as on_stage:
        result = replace(study.conduct(on_stage), folder=folder)
        if job.analysis is not None:
            on_stage(f"analysis {job.analysis.name}", 0, 0)
            result = _examined(job.analysis, study, result)
    result, files = _with_model(result)
    files |= {CONFIG: job.config_yaml().encode(), **report_files(result, job.command)}
    record = replace(record_of(result, origin, job.flat_config()), started=started)
    try:
        with TRACKER.logging(job.tracking, record, folder) as run_id:
            result = replace(result, run_id=run_id)
            write_run(folder, result, origin, files)
    except TrackingError as error:
        if result.run_id is None:
            write_run(folder, result, origin, files)
        raise UserError(f"{error}\nThe run itself is whole, in {folder}.") from None
    return result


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
