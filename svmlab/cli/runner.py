"""Carrying out jobs: the study, then its folder, then MLflow."""

import time
from collections.abc import Mapping
from concurrent.futures import Future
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
from svmlab.tracking.runs import RunLog
from svmlab.tracking.settings import DEFAULT_URI, Tracking, TrackingError
from svmlab.tracking.store import Store, open_in_background


def job_of(overrides: list[Override]) -> Job:
    return make_job(compose_config(overrides))


class Runner:
    """Runs jobs one after another, and opens each store once."""

    def __init__(self) -> None:
        self._stores: dict[Tracking, Future[Store]] = {}

    def run(self, job: Job, name: str, folder: Path, tags: Mapping[str, str]) -> RunResult:
        started = time.time()
        require_free(folder)
        study = Study.prepare(job.plan)
        # Not before now: bad input then leaves no store, and the two threads import nothing alike.
        if job.tracking not in self._stores:
            self._stores[job.tracking] = open_in_background(job.tracking)
        opening = self._stores[job.tracking]
        if job.tracking.uri != DEFAULT_URI:
            opening.result()
        with progress_bar(name) as on_stage:
            result = replace(study.conduct(on_stage), folder=folder)
        try:
            with RunLog(opening.result(), job.tracking) as log:
                result = replace(result, run_id=log.start(name, tags, started))
                write_run(folder, result, job.config_yaml())
                log.finish(result, job.flat_config(), job.plan.tuning.child_runs)
        except TrackingError as error:
            if result.run_id is None:
                write_run(folder, result, job.config_yaml())
            raise UserError(f"{error}\nThe run itself is whole, in {folder}.") from None
        return result
