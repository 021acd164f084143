"""Opening an MLflow store."""

import glob
import os
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from svmlab.tracking.settings import MLFLOW_DEFAULTS, Tracking

if TYPE_CHECKING:
    from mlflow import MlflowClient

ARTIFACTS = "mlruns"
OWN_ARTIFACTS_TAG = "svmlab.artifacts_beside_store"


@dataclass(frozen=True)
class Store:
    client: "MlflowClient"
    uri: str
    experiment_id: str

    def discard(self, run_id: str) -> None:
        self.client.set_terminated(run_id, "KILLED")
        self.client.delete_run(run_id)


def use_defaults() -> None:
    """MLflow reads its settings as it loads, so this comes before any import of it."""
    for name, value in MLFLOW_DEFAULTS.items():
        os.environ.setdefault(name, value)


def open_store(tracking: Tracking) -> Store:
    use_defaults()
    try:
        if tracking.database is not None:
            return _open_sqlite(tracking.database, tracking.experiment)
        return _open(tracking.uri, tracking.experiment, None)
    except Exception as error:
        # MLflow, SQLAlchemy and each database driver have errors of their own.
        raise tracking.failure("open", error) from None


def _open_sqlite(database: Path, experiment: str) -> Store:
    from filelock import FileLock

    database.parent.mkdir(parents=True, exist_ok=True)
    # Processes that create one store at once would crash each other.
    with FileLock(database.with_name(f"{database.name}.lock")):
        if not database.exists():
            # A store whose creation is cut short can never be opened, so it is built aside.
            draft = database.with_name(f"{database.name}.{os.urandom(4).hex()}.partial")
            for abandoned in database.parent.glob(f"{glob.escape(database.name)}.*.partial*"):
                abandoned.unlink()
            _client(_sqlite_uri(draft))
            draft.rename(database)
        artifacts = database.parent / ARTIFACTS
        store = _open(_sqlite_uri(database), experiment, artifacts)
        _follow_move(store, database, artifacts)
    return store


def ended_last(tracking: Tracking, run_id: str | None) -> bool:
    """Whether a SQLite store shows at a glance that no run ended later. MLflow takes seconds."""
    query = "SELECT run_uuid FROM runs WHERE end_time IS NOT NULL ORDER BY end_time DESC LIMIT 1"
    if tracking.database is not None:
        address = f"{tracking.database.as_uri()}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as connection:
            return connection.execute(query).fetchall() == [(run_id,)]
    return False


def _sqlite_uri(database: Path) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=str(database)).render_as_string()


def _client(uri: str) -> "MlflowClient":
    import sqlalchemy
    from mlflow import MlflowClient

    if not uri.startswith(("http", "databricks")):
        # MLflow would retry for minutes a database that cannot be reached.
        with sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect() as connection:
            sqlalchemy.inspect(connection).get_table_names()
    return MlflowClient(tracking_uri=uri, registry_uri=uri)


def _open(uri: str, name: str, artifacts: Path | None) -> Store:
    client = _client(uri)
    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        location = None if artifacts is None else artifacts.as_uri()
        tags = {} if artifacts is None else {OWN_ARTIFACTS_TAG: "true"}
        return Store(client, uri, client.create_experiment(name, location, tags))
    if experiment.lifecycle_stage != "active":
        raise ValueError(f"its experiment {name!r} is deleted. Name another tracking.experiment.")
    return Store(client, uri, experiment.experiment_id)


def _follow_move(store: Store, database: Path, artifacts: Path) -> None:
    """MLflow records absolute paths, and has no call to change them when the folder moves."""
    experiment = store.client.get_experiment(store.experiment_id)
    old, new = experiment.artifact_location, artifacts.as_uri()
    if old == new or OWN_ARTIFACTS_TAG not in experiment.tags or not artifacts.is_dir():
        return
    with closing(sqlite3.connect(database)) as connection, connection:
        for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
            connection.execute(
                f"UPDATE {table} SET {column} = replace({column}, ?, ?) WHERE experiment_id = ?",
                (old, new, store.experiment_id),
            )
