import shlex
from pathlib import Path

import pytest

import svmlab
from svmlab.cli.main import main
from svmlab.tracking.settings import Tracking
from svmlab.tracking.store import open_store

SHARED_DATA = Path(__file__).parents[3] / "shared" / "data"


@pytest.fixture(autouse=True)
def work_in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """One real MLflow store for the tests that need none of their own: making one takes seconds."""
    return open_store(Tracking(f"sqlite:///{tmp_path_factory.getbasetemp()}/mlflow.db"))


@pytest.fixture
def run(store):
    """svmlab.run, on a line as it would be typed."""
    return lambda line="": svmlab.run(
        [f"tracking.uri={store.uri}", "threads=1", *shlex.split(line)]
    )


@pytest.fixture
def command(store, capsys):
    """The command, in this process: its exit status, its output and its errors."""

    def call(line):
        status = main([f"tracking.uri={store.uri}", "threads=1", *shlex.split(line)])
        return status, *capsys.readouterr()

    return call


@pytest.fixture
def public_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA
