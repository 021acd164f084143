"""Models and run folders that earlier releases wrote still open, and mean what they meant."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from svmlab.cli.main import main
from svmlab.storage import model_files, stored_run

FIXTURES = Path(__file__).parents[1] / "fixtures"
VERSIONS = sorted(FIXTURES.glob("format_*"))
DATA = {"table": "table.csv", "network": "table.csv", "sparse": "sparse.txt"}


@pytest.fixture(params=VERSIONS, ids=lambda path: path.name)
def stored(request):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)


def test_the_current_formats_have_fixtures():
    def versions(name):
        paths = FIXTURES.rglob(name)
        return {json.loads(path.read_bytes())["format_version"] for path in paths}

    assert versions("model.json") == set(range(1, model_files.FORMAT_VERSION + 1))
    assert versions("result.json") == set(range(1, stored_run.FORMAT_VERSION + 1))


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize("name", ["table", "network", "sparse", "strings"])
def test_a_stored_model_predicts_as_it_did(command, name):
    data = DATA.get(name, "strings.csv")
    assert command(f"predict run={name} dataset.path={data} predictions=now.csv")[0] == 0
    then = pd.read_csv(f"{name}/new.csv")
    pd.testing.assert_frame_equal(pd.read_csv("now.csv")[then.columns], then, atol=1e-9)


@pytest.mark.usefixtures("stored")
def test_stored_runs_can_be_compared_and_repeated(run):
    assert main(["compare", "table", "network"]) == 0
    then = json.loads(Path("table/result.json").read_bytes())
    assert then["metrics"]["test_accuracy"] in pd.read_csv("comparison.csv")["score"].tolist()
    again = run("repeat=table")
    assert again.params.items() >= {"C": 4, "gamma": 0.2, "dataset": "table.csv"}.items()
    assert yaml.safe_load((again.folder / "config.yaml").read_bytes())["tuning"]["name"] == "none"


@pytest.mark.usefixtures("stored")
def test_predicting_with_an_svm_loads_neither_scikit_learn_nor_hydra_nor_mlflow():
    words = ["predict", "run=strings", "dataset.path=strings.csv"]
    command = [sys.executable, "-X", "importtime", "-m", "svmlab", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"numba", "sklearn", "hydra", "mlflow"} == {"numba"}
