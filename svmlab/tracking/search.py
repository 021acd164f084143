"""Finding logged runs again, and fetching their files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from svmlab.tracking.record import SWEEP_TAG, VERSION_TAG, Logged
from svmlab.tracking.store import Store

FINISHED = f"attributes.status = 'FINISHED' AND tags.`{VERSION_TAG}` LIKE '%'"
NEWEST_FIRST = ["attributes.end_time DESC"]


@dataclass(frozen=True)
class RunSearch:
    store: Store

    def latest(self) -> Logged | None:
        """The last of the experiment's runs to finish. A sweep's points are not among them."""
        runs = self.store.client.search_runs(
            [self.store.experiment_id], FINISHED, max_results=1, order_by=NEWEST_FIRST
        )
        return _logged(runs[0]) if runs else None

    def by_id(self, run_id: str) -> Logged | None:
        from mlflow.exceptions import MlflowException

        try:
            return _logged(self.store.client.get_run(run_id))
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                return None
            raise

    def fetch(self, run_id: str, names: list[str], folder: Path) -> None:
        """Copy into the folder those of these files and subfolders that the run has."""
        for each in self.store.client.list_artifacts(run_id):
            if each.path in names:
                self.store.client.download_artifacts(run_id, each.path, str(folder))


def _logged(run: Any) -> Logged:
    ended, sweep = (run.info.end_time or 0) / 1000, run.data.tags.get(SWEEP_TAG)
    return Logged(run.info.run_id, run.info.run_name, ended, sweep)
