"""Carrying out a job: the study, then its folder, then MLflow."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from svmlab.cli.compose import compose_config
from svmlab.cli.job import Job, make_job
from svmlab.cli.overrides import Override
from svmlab.core.errors import UserError
from svmlab.report.terminal import progress_bar
from svmlab.storage.run_folder import require_free, write_run
from svmlab.study.result import RunResult
from svmlab.study.study import Study
from svmlab.tracking.results import record_of
from svmlab.tracking.settings import DEFAULT_URI, TrackingError
from svmlab.tracking.tracker import TRACKER


def job_of(overrides: list[Override]) -> Job:
    return make_job(compose_config(overrides))


def run_job(job: Job, name: str, folder: Path, tags: Mapping[str, str]) -> RunResult:
    started = time.time()
    require_free(folder)
    study = Study.prepare(job.plan)
    # Not before now, so that bad input leaves no store. Only a named one is likely to fail.
    TRACKER.open(job.tracking, wait=job.tracking.uri != DEFAULT_URI)
    with progress_bar(name) as on_stage:
        result = replace(study.conduct(on_stage), folder=folder)
    record = record_of(result, name, job.flat_config(), job.plan.tuning.child_runs)
    record = replace(record, tags={**record.tags, **tags}, started=started)
    try:
        with TRACKER.logging(job.tracking, record, folder) as run_id:
            result = replace(result, run_id=run_id)
            write_run(folder, result, job.config_yaml())
    except TrackingError as error:
        if result.run_id is None:
            write_run(folder, result, job.config_yaml())
        raise UserError(f"{error}\nThe run itself is whole, in {folder}.") from None
    return result
