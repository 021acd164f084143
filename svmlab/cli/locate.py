"""From run=latest, a run id or a folder to a folder that holds the run's files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from svmlab.core.errors import UserError
from svmlab.data.text import user_path
from svmlab.storage.stored_run import newest_run
from svmlab.tracking.record import Logged
from svmlab.tracking.settings import Tracking, TrackingError, redact
from svmlab.tracking.tracker import TRACKER

LATEST = "latest"
RUN_ID = re.compile(r"[0-9a-f]{32}")


@contextmanager
def located(run: str, tracking: Tracking, names: list[str]) -> Iterator[tuple[Path, str]]:
    """The folder, with at least those of `names` that the run has, and what to call the run."""
    found = _find(run, tracking)
    if isinstance(found, Path):
        yield found, str(found)
        return
    with TemporaryDirectory(prefix="svmlab-") as scratch:
        folder = Path(scratch, found.run_id)
        folder.mkdir()
        TRACKER.search(tracking, "fetch", found.run_id, names, folder)
        yield folder, f"MLflow run {found.run_id} ({found.name})"


def _find(run: str, tracking: Tracking) -> Path | Logged:
    if run == LATEST:
        return _latest(tracking)
    if not RUN_ID.fullmatch(run) or Path(run).is_dir():
        return user_path(run)
    if not tracking.exists or not (logged := TRACKER.search(tracking, "by_id", run)):
        raise UserError(
            f"tracking.uri={redact(tracking.uri)} has no run {run}. "
            "Name the store that has it, or give the run's folder."
        )
    return logged


def _latest(tracking: Tracking) -> Path | Logged:
    """With no store named, outputs/ counts too: its newest run may have been logged elsewhere."""
    newest = newest_run() if tracking == Tracking() else None
    logged = None
    with suppress(*([TrackingError] if newest else [])):
        logged = TRACKER.search(tracking, "latest") if tracking.exists else None
    if newest and (
        not logged or logged.run_id == newest.run_id or logged.ended < newest.written.timestamp()
    ):
        return newest.folder
    if not logged:
        raise UserError(
            f"There is no run yet in tracking.uri={redact(tracking.uri)}. "
            "Make one, as with svmlab dataset.path=FILE, or give run=FOLDER."
        )
    return logged
