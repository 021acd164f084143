"""resume=FOLDER: finishing one run that was stopped."""

from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from svmlab.cli.job import make_job
from svmlab.cli.overrides import Override
from svmlab.cli.repeat import changed, saved_config
from svmlab.cli.runner import RECORD, conduct, log, prepare, resumable
from svmlab.cli.schema import build
from svmlab.core.errors import UserError
from svmlab.storage.run_folder import set_run_id
from svmlab.storage.stored_run import CONFIG, RESULT
from svmlab.storage.unfinished import Unfinished, is_unfinished, taken_up
from svmlab.study.result import RunResult
from svmlab.tracking.record import Record
from svmlab.tracking.settings import HIDDEN, Tracking
from svmlab.tracking.tracker import TRACKER

RESUME = "resume"


def resume_run(folder: Path, given: list[Override]) -> RunResult | None:
    """None where the folder was whole already, and at most had yet to be logged."""
    if not is_unfinished(folder):
        if not (folder / RESULT).is_file():
            raise UserError(f"No run was begun in {folder}, so there is none to resume.")
        Unfinished(folder, {}).finish()
        return None
    with taken_up(folder) as work:
        origin = work.plan["origin"]
        config = changed(saved_config(folder, origin["command"]), given, origin["command"])
        if sha256((folder / CONFIG).read_bytes()).hexdigest() != work.plan["config_sha256"]:
            raise UserError(
                f"{folder / CONFIG} has changed since the run began. Undo that, or make a new run."
            )
        tracking = build(Tracking, config["tracking"], "tracking.")
        if HIDDEN in tracking.uri:
            raise UserError(f"No password is saved. Give tracking.uri={tracking.uri} with it.")
        if (folder / RESULT).is_file():
            _log_once(tracking, work)
            return None
        job = replace(make_job(config, origin["command"]), data_sha256=origin["data_sha256"])
        job = job.with_default_memory(origin["memory"])
        study = prepare(job)[0]
        with resumable(folder):
            return conduct(job, study, work)


def _log_once(tracking: Tracking, work: Unfinished) -> None:
    """An earlier try may have finished just before it was stopped, or have left half a run."""
    if run_id := TRACKER.search(tracking, "reclaim", work.plan["token"]):
        set_run_id(work.folder, run_id)
        work.finish()
    else:
        log(tracking, Record.from_json(work.noted(RECORD)), work)
