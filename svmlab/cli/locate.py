"""From `latest`, a run id or a folder to a folder that holds the run's files."""

import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from svmlab.core.errors import UserError
from svmlab.data.paths import user_path
from svmlab.storage import LATEST
from svmlab.storage.stored_run import StoredRun, newest_run
from svmlab.tracking.record import Logged
from svmlab.tracking.settings import Tracking, TrackingError, redact
from svmlab.tracking.store import ended_last
from svmlab.tracking.tracker import TRACKER

RUN_ID = re.compile(r"[0-9a-f]{32}")


class Locator:
    """Of a run that only MLflow has, it fetches the files in `names`, and keeps them until exit."""

    def __init__(self, tracking: Tracking, names: list[str]) -> None:
        self._tracking, self._names = tracking, names
        self._store = f"tracking.uri={redact(tracking.uri)}"
        self._scratch = TemporaryDirectory(prefix="svmlab-")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._scratch.cleanup()
        if isinstance(error, UserError) and self._scratch.name in str(error):
            raise UserError(self.title(str(error))) from error

    def title(self, path: object) -> str:
        """A fetched copy is gone by the time that anyone reads its path, so name its run."""
        return str(path).replace(str(Path(self._scratch.name, "_"))[:-1], "MLflow run ")

    def folder(self, run: str) -> Path:
        if run == LATEST:
            found = self._latest(in_multirun=False)
        elif not RUN_ID.fullmatch(run) or Path(run).is_dir():
            return user_path(run)
        elif not (found := self._search("by_id", run)):
            raise UserError(f"{self._store} has no run {run}. Name its store, or its folder.")
        return found.folder if isinstance(found, StoredRun) else self._fetch([found.run_id])[0]

    def last_multirun(self) -> list[Path]:
        found = self._latest(in_multirun=True)
        if isinstance(found, StoredRun):
            return [found.folder.parent]
        return self._fetch(self._search("run_ids", found.sweep))

    def whole_experiment(self) -> list[Path]:
        return self._fetch(self._search("run_ids", None) or [])

    def _latest(self, in_multirun: bool) -> StoredRun | Logged:
        """With no store named, outputs/ counts too: its last run may not be in the default one."""
        local = newest_run(in_multirun) if self._tracking == Tracking() else None
        if local and ended_last(self._tracking, local.run_id):
            return local
        logged = None
        with suppress(*([TrackingError] if local else [])):
            logged = self._search("latest", in_multirun)
        if local and (not logged or logged.run_id == local.run_id):
            return local
        if local and logged and logged.ended < local.written.timestamp():
            return local
        if logged is None:
            what = "multirun" if in_multirun else "run"
            raise UserError(f"There is no {what} yet in {self._store}. Make one, or name a folder.")
        return logged

    def _fetch(self, run_ids: list[str]) -> list[Path]:
        self._search("fetch", run_ids, self._names, Path(self._scratch.name))
        return [Path(self._scratch.name, run_id) for run_id in run_ids]

    def _search(self, method: str, *arguments: Any) -> Any:
        return TRACKER.search(self._tracking, method, *arguments) if self._tracking.exists else None
