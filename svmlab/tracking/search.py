"""Finding logged runs again, and fetching their files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from svmlab.tracking.record import PARENT_TAG, SWEEP_TAG, TOKEN_TAG, VERSION_TAG, Logged
from svmlab.tracking.store import Store


@dataclass(frozen=True)
class RunSearch:
    store: Store

    def latest(self, in_multirun: bool) -> Logged | None:
        """The last of the experiment's runs to finish. A sweep's points are not among them."""
        tag = SWEEP_TAG if in_multirun else VERSION_TAG
        runs = self._search(f"tags.`{tag}` LIKE '%'", max_results=1)
        return _logged(runs[0]) if runs else None

    def run_ids(self, sweep: str | None) -> list[str]:
        """Of a multirun, or else of the whole experiment, in the order they ran."""
        query = f"tags.`{SWEEP_TAG}` = '{sweep}'" if sweep else f"tags.`{VERSION_TAG}` LIKE '%'"
        pages = [self._search(query)]
        while pages[-1].token:
            pages.append(self._search(query, page_token=pages[-1].token))
        return [run.info.run_id for page in pages for run in page][::-1]

    def reclaim(self, token: str) -> str | None:
        """The id of the run logged whole under this token. Any part of one is discarded."""
        query, experiments = f"tags.`{TOKEN_TAG}` = '{token}'", [self.store.experiment_id]
        for run in self._search(query):
            if PARENT_TAG not in run.data.tags:
                return str(run.info.run_id)
        while runs := self.store.client.search_runs(experiments, query):
            for run in runs:
                self.store.discard(run.info.run_id)
        return None

    def by_id(self, run_id: str) -> Logged | None:
        from mlflow.exceptions import MlflowException

        try:
            return _logged(self.store.client.get_run(run_id))
        except MlflowException as error:
            if error.error_code == "RESOURCE_DOES_NOT_EXIST":
                return None
            raise

    def fetch(self, run_ids: list[str], names: list[str], parent: Path) -> None:
        """Copy those of these files and subfolders that each run has into parent/RUN_ID."""
        for run_id in run_ids:
            (parent / run_id).mkdir(exist_ok=True)
            for each in self.store.client.list_artifacts(run_id):
                if each.path in names:
                    self.store.client.download_artifacts(run_id, each.path, str(parent / run_id))

    def _search(self, condition: str, **options: Any) -> Any:
        query = f"attributes.status = 'FINISHED' AND {condition}"
        return self.store.client.search_runs(
            [self.store.experiment_id], query, order_by=["attributes.end_time DESC"], **options
        )


def _logged(run: Any) -> Logged:
    ended, sweep = (run.info.end_time or 0) / 1000, run.data.tags.get(SWEEP_TAG)
    return Logged(run.info.run_id, ended, sweep)
