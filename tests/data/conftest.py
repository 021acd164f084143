from pathlib import Path

import pytest

from svmlab.core.input_kinds import Input
from svmlab_plugins.datasets.file import File

SHARED_DATA = Path(__file__).parents[3] / "shared" / "data"


@pytest.fixture(autouse=True)
def work_in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def saved():
    """Write text or bytes to a file whose name says nothing of its format."""

    def save(content, name="new.txt"):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Path(name)

    return save


@pytest.fixture(scope="session")
def load(saved):
    def call(content, test=None, form=Input.VECTORS, **options):
        test_path = None if test is None else str(saved(test, "test.txt"))
        path = str(saved(content, "train.txt"))
        return File(path=path, test_path=test_path, **options).load_for(0, form)

    return call


@pytest.fixture
def public_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA
