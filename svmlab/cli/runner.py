"""Carrying out a job: the study, then its folder, then MLflow."""

import shlex
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from svmlab.analysis.contract import Analysis
from svmlab.cli.compose import compose_config
from svmlab.cli.job import Job, make_job
from svmlab.cli.overrides import Override
from svmlab.core.errors import UserError
from svmlab.report.files import report_files
from svmlab.report.terminal import progress_bar
from svmlab.storage.run_folder import CONFIG, require_free, write_run
from svmlab.study.result import RunResult, finite_metrics
from svmlab.study.study import Study
from svmlab.tracking.results import record_of
from svmlab.tracking.settings import DEFAULT_URI, TrackingError
from svmlab.tracking.tracker import TRACKER


def job_of(overrides: list[Override]) -> Job:
    # A run never writes into another's folder, so the command that repeats it names none.
    words = [str(each) for each in overrides if each.key != "output"]
    return make_job(compose_config(overrides), shlex.join(["python", "-m", "svmlab", *words]))


def run_job(job: Job, name: str, folder: Path, tags: Mapping[str, str]) -> RunResult:
    started = time.time()
    require_free(folder)
    study = Study.prepare(job.plan)
    if job.analysis is not None:
        job.analysis.check(study)
    # Not before now, so that bad input leaves no store. Only a named one is likely to fail.
    TRACKER.open(job.tracking, wait=job.tracking.uri != DEFAULT_URI)
    with progress_bar(name) as on_stage:
        result = replace(study.conduct(on_stage), folder=folder)
        if job.analysis is not None:
            on_stage(f"analysis {job.analysis.name}", 0, 0)
            result = _examined(job.analysis, study, result)
    files = {CONFIG: job.config_yaml().encode(), **report_files(result, job.command)}
    record = record_of(result, name, job.flat_config(), job.plan.tuning.child_runs)
    record = replace(record, tags={**record.tags, **tags}, started=started)
    try:
        with TRACKER.logging(job.tracking, record, folder) as run_id:
            result = replace(result, run_id=run_id)
            write_run(folder, result, files)
    except TrackingError as error:
        if result.run_id is None:
            write_run(folder, result, files)
        raise UserError(f"{error}\nThe run itself is whole, in {folder}.") from None
    return result


def _examined(analysis: Analysis, study: Study, result: RunResult) -> RunResult:
    finding = analysis.examine(study, result)
    return replace(
        result,
        finding=finding,
        params=result.params | {"analysis": analysis.name},
        metrics=result.metrics | finite_metrics(finding.metrics, {}),
    )
