"""`svmlab ui`: a real MLflow server on loopback, as a browser and as a run meet it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest

from svmlab.study.study import Study

QUICK = "dataset=iris tuning=none evaluation=holdout"
SECRET = "hunter2"
CHROMIUM = shutil.which("chromium")
BROWSER_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--window-size=1400,900"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--virtual-time-budget=30000",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


@pytest.fixture(scope="module")
def ui(store, tmp_path_factory):
    """One server for both tests. The last of them stops it."""
    words = [sys.executable, "-m", "svmlab", "ui", "port=0", f"tracking.uri={store.uri}"]
    home = tmp_path_factory.mktemp("ui")
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, cwd=home) as process:
        try:
            link = process.stdout.readline().strip()
            yield SimpleNamespace(process=process, link=link, address=link.partition("/#")[0])
        finally:
            process.terminate()


def page(url):
    words = [CHROMIUM, *BROWSER_FLAGS, f"--user-data-dir={Path('profile').absolute()}"]
    done = subprocess.run([*words, "--dump-dom", url], capture_output=True, timeout=120, check=True)
    return done.stdout.decode()


@pytest.mark.skipif(CHROMIUM is None, reason="chromium is not installed")
def test_the_link_opens_on_the_runs_and_they_can_be_compared(ui, command, store):
    assert command(f"-m {QUICK} model.C=0.125,64 output=all")[0] == 0
    runs = page(ui.link)
    assert all(
        text in runs for text in ("Run Name", "model.C=0.125", "model.C=64", "test_accuracy")
    )
    ids = [json.loads(path.read_text())["run_id"] for path in Path("all").glob("*/result.json")]
    query = urlencode({"runs": json.dumps(ids), "experiments": json.dumps([store.experiment_id])})
    compared = page(f"{ui.address}/#/compare-runs?{query.replace('+', '')}")
    for text in ("Comparing 2 Runs", "Scatter Plot", "test_accuracy", "log10_C", "parcoords"):
        assert text in compared


def test_a_server_takes_runs_and_one_that_it_missed_is_logged_later(
    ui, command, store, monkeypatch
):
    assert ui.address.startswith("http://127.0.0.1:")
    line = f"{QUICK} tracking.uri={ui.address.replace('//', f'//me:{SECRET}@')}"
    said = [command(f"{line} output=first")]
    conduct = Study.conduct

    def conduct_and_lose_the_server(study, on_stage):
        ui.process.terminate()
        assert ui.process.wait() == 0
        return conduct(study, on_stage)

    monkeypatch.setattr(Study, "conduct", conduct_and_lose_the_server)
    said.append(command(f"{line} output=second"))
    with pytest.raises(OSError, match="refused"):
        urlopen(ui.address)
    assert [status for status, _, _ in said] == [0, 2]
    assert "whole, in second. To finish it: svmlab resume=second" in said[1][2]
    written = [path.read_text("latin-1") for path in Path().rglob("*.*")]

    assert command("resume=second")[0] == 0
    results = [json.loads(path.read_text()) for path in sorted(Path().glob("*/result.json"))]
    logged = [store.client.get_run(result["run_id"]) for result in results]
    assert [each.info.status for each in logged] == ["FINISHED"] * 2
    assert logged[1].data.metrics == pytest.approx(results[1]["metrics"])
    assert SECRET not in f"{said}{written}{logged}"
