"""Logging a Record to an MLflow store."""

import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from svmlab.storage import MODEL, UNFINISHED
from svmlab.tracking.pyfunc import description
from svmlab.tracking.record import PARENT_TAG, TOKEN_TAG, Record
from svmlab.tracking.store import Store


@dataclass
class RunLog:
    """One MLflow run and its children."""

    store: Store
    run_ids: list[str] = field(default_factory=list)

    def start(self, record: Record) -> str:
        from mlflow.entities import Metric, Param

        client, now = self.store.client, time.time()
        started = _milliseconds(record.started or now)
        tags = record.tags | {TOKEN_TAG: record.token}
        run = client.create_run(self.store.experiment_id, started, tags, record.name)
        self.run_ids.append(run.info.run_id)
        series = {name: {0: value} for name, value in record.metrics.items()} | record.series
        client.log_batch(
            run.info.run_id,
            [
                Metric(name, value, _milliseconds(now), step)
                for name, values in series.items()
                for step, value in values.items()
            ],
            [Param(name, value) for name, value in record.params.items()],
            synchronous=True,
        )
        for child in record.children:
            tags = child.tags | {PARENT_TAG: run.info.run_id}
            client.set_terminated(self.start(replace(child, tags=tags, token=record.token)))
        return run.info.run_id

    def finish(self, folder: Path) -> None:
        client, run_id = self.store.client, self.run_ids[0]
        for path in folder.iterdir():
            if path.is_file():
                client.log_artifact(run_id, str(path))
            elif path.name != UNFINISHED:
                client.log_artifacts(run_id, str(path), path.name)
        if (folder / MODEL).is_dir():
            client.log_text(run_id, description(run_id, MODEL), f"{MODEL}/MLmodel")
        client.set_terminated(run_id)
        self.run_ids.clear()

    def discard_unfinished(self) -> None:
        # The store may be what failed, and its first error is the one to report.
        with suppress(Exception):
            for run_id in self.run_ids:
                self.store.discard(run_id)


def _milliseconds(seconds: float) -> int:
    return int(seconds * 1000)
