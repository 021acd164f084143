"""A whole run of the command, against a script that does the same search."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.answers import judge, same_scores
from benchmarks.datasets import find
from benchmarks.options import Options
from benchmarks.rows import Race, Table
from benchmarks.timing import Watch, race

COMMAND = Table("The whole command, second run", 5, 2)
NESTED = Table("A nested run with its report", 3, 1.5)
# Each file, and what the script is told about reading it. svmlab is told nothing.
TABLES: dict[str, tuple[str, dict[str, Any]]] = {
    "wisconsin": ("breast-cancer-wisconsin.data", {"header": None, "usecols": [*range(1, 11)]}),
    "crx": ("crx.data", {"header": None}),
    "red wine": ("winequality-red.csv", {"sep": ";"}),
}


@dataclass(frozen=True)
class Case:
    """svmlab's words; and the script with what it is `told`, beside the splits and the points."""

    words: list[str]
    script: str
    told: dict[str, Any]
    script_has_store: bool


def python(*words: str, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> None:
    """Run a fresh interpreter, which logs to no MLflow store but the one in its folder."""
    inherited = {name: text for name, text in os.environ.items() if not name.startswith("MLFLOW_")}
    env = {**inherited, "MLFLOW_DISABLE_TELEMETRY": "true", **(env or {})}
    done = subprocess.run([sys.executable, *words], cwd=cwd, env=env, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode())


def _search_plan(words: list[str], trials: pd.DataFrame, options: Options) -> dict[str, Any]:
    """svmlab's own splits and points. The script is spared the work of choosing them."""
    from svmlab.cli.overrides import expand
    from svmlab.cli.runner import job_of
    from svmlab.study.splits import folds
    from svmlab.study.study import Study

    study = Study.prepare(job_of(expand(words, multirun=False)[0]).plan)
    strata = study.target.encode(study.data.train)

    def splits(rows: Any) -> list[list[list[int]]]:
        found = folds(strata[rows], study.groups[rows], options.folds, options.seed)
        return [[train.tolist(), test.tolist()] for train, test in found]

    inner = splits(slice(None))
    is_nested = len(study.holdouts.parts) > 1
    outer = [(train, test, splits(train)) for train, test in inner if is_nested]
    return {"points": trials[["C", "sigma"]].to_numpy().tolist(), "folds": inner, "outer": outer}


def _run(root: Path, case: Case, watch: Watch, who: str, options: Options) -> None:
    folder = root / who
    folder.mkdir()
    words = [*case.words, f"threads={options.threads}", f"seed={options.seed}"]
    words += [f"{group}.folds={options.folds}" for group in ("tuning", "evaluation")]
    if who == "svmlab":
        words = ["-m", who, *words]
    else:
        plan = case.told | _search_plan(words, _outputs(root / "svmlab")[0], options)
        (folder / "plan.json").write_text(json.dumps(plan))
        words = [str(Path(__file__).parents[1] / case.script), "plan.json", str(options.threads)]

    def scores(_: None) -> np.ndarray:
        trials, accuracy = _outputs(folder)
        return np.append(trials["score"], accuracy)

    run = partial(python, *words, cwd=folder)
    # The first run in a folder also makes the MLflow store.
    if not options.quick and (who == "svmlab" or case.script_has_store):
        run()
    watch("command", run, scores, launches=True)


def _outputs(folder: Path) -> tuple[pd.DataFrame, float]:
    """The latest run's trials, simplest model first, and its held-out accuracy."""
    result = max(folder.glob("outputs/*/result.json"))
    trials = pd.read_csv(result.with_name("trials.csv"))
    accuracy = json.loads(result.read_text())["metrics"]["test_accuracy"]
    return trials.sort_values(["C", "sigma"], ascending=[True, False]), accuracy


def _race(table: Table, name: str, case: Case, options: Options) -> Race:
    with TemporaryDirectory() as root:
        task = partial(_run, Path(root), case)
        timings = race(task, ["command"], ["scikit-learn"], options)["command"]
    return Race(table, name, timings, judge(same_scores, timings))


def command(options: Options) -> Iterator[Race]:
    for name in options.chosen(["breast_cancer", "svmguide1"]):
        files = [str(path) for end in ("", ".t") if (path := find(name + end, options))]
        keys = ("dataset.path", "dataset.test_path")
        words = [f"{key}={file}" for key, file in zip(keys, files, strict=False)]
        yield _race(COMMAND, name, Case(words, "plain_script.py", {"files": files}, True), options)


def nested(options: Options) -> Iterator[Race]:
    for name in options.chosen(TABLES):
        file, reading = TABLES[name]
        path = str(options.data.resolve() / "csv" / file)
        told = {"path": path, "reading": reading}
        case = Case([f"dataset.path={path}"], "nested_script.py", told, False)
        yield _race(NESTED, name, case, options)
