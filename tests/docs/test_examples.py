"""The commands and snippets of every page run, and print what the page shows."""

import os
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from docs.pages import PAGES, Block, blocks
from docs.reader import Reader, is_shown
from docs.samples import write_files_named_in
from svmlab import registry
from svmlab.search.sources import LOCAL_PREFIX
from svmlab.tracking.settings import MLFLOW_DEFAULTS, Tracking
from svmlab.tracking.tracker import TRACKER


@pytest.fixture(scope="module")
def empty_store(tmp_path_factory):
    """Making a store takes seconds, so each page gets a copy of one."""
    folder = tmp_path_factory.mktemp("store")
    TRACKER.open(Tracking(f"sqlite:///{folder}/mlflow.db"), wait=True)
    (folder / "mlruns").mkdir(exist_ok=True)
    return folder


@pytest.fixture
def reader(empty_store, tmp_path, monkeypatch):
    """In a folder of its own. Whatever a page registers or sets is forgotten afterwards."""
    monkeypatch.chdir(shutil.copytree(empty_store, tmp_path / "folder"))
    with patch.dict(os.environ, MLFLOW_DEFAULTS):
        yield Reader()
        if mlflow := sys.modules.get("mlflow"):
            mlflow.set_tracking_uri(None)
    for plugins in registry._loaded.values():
        for name, plugin in list(plugins.items()):
            if plugin.__module__.startswith(LOCAL_PREFIX):
                del plugins[name]
                sys.modules.pop(plugin.__module__, None)


@pytest.mark.parametrize("page", [p for p in PAGES if any(blocks(p))], ids=lambda page: page.stem)
def test_page(page, reader):
    write_files_named_in("".join(block.text for block in blocks(page)))
    for block in blocks(page):
        try:
            reader.follow(block)
        except Exception as error:
            error.add_note(f"In the block at {page.name}:{block.line}, in {Path.cwd()}")
            raise


@pytest.mark.parametrize(
    ("language", "text", "excuse"),
    [
        ("sh", "svmlab kernel=rfb", None),
        ("sh", "svmlab kernel.sigmma=2", "It is slow"),
        ("sh", "svm-train a9a", None),
        ("console", "$ svmlab --version\nsvmlab 0", None),
        ("python", "X.no_such_name", None),
        ("python", "print(", "It is slow"),
        ("pycon", ">>> 1 + 1\n3", None),
        ("", "svmlab", None),
    ],
)
def test_a_wrong_block_fails(reader, language, text, excuse):
    with pytest.raises((AssertionError, AttributeError, SyntaxError, ValueError)):
        reader.follow(Block(language, text, 1, excuse))


def test_shown_output_may_differ_only_in_spacing_gaps_and_last_digits():
    assert is_shown("score 0.975\n...\nin outputs/...", "score   0.9761\nrows 5\nin outputs/a")
    assert not is_shown("score 0.975", "score 0.965")
    assert not is_shown("rows 5", "rows 6")
    assert not is_shown("score 0.975", "score 0.975 and a warning")
