"""The whole command on its second run, against a script that does the same search."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import plain_script
from benchmarks.answers import judge, same_scores
from benchmarks.datasets import find
from benchmarks.options import Options
from benchmarks.rows import Race, Table
from benchmarks.timing import Watch, race

COMMAND = Table("The whole command, second run", 5, 2)


def python(*words: str, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> None:
    """Run a fresh interpreter, which logs to no MLflow store but the one in its folder."""
    inherited = {name: text for name, text in os.environ.items() if not name.startswith("MLFLOW_")}
    env = {**inherited, "MLFLOW_DISABLE_TELEMETRY": "true", **(env or {})}
    done = subprocess.run([sys.executable, *words], cwd=cwd, env=env, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode())


def _plan(files: list[str], trials: pd.DataFrame, options: Options) -> dict[str, Any]:
    """svmlab's own splits and points. The script is spared the work of choosing them."""
    from svmlab.data.dataset import Data, Rows
    from svmlab.study.duplicates import split_groups
    from svmlab.study.splits import folds

    X, y, _, _ = plain_script.load(files)
    groups, strata = split_groups(Data(Rows.of(X, y))), np.unique(y, return_inverse=True)[1]

    def splits(rows: Any) -> list[list[list[int]]]:
        found = folds(strata[rows], groups[rows], options.folds, options.seed)
        return [[train.tolist(), test.tolist()] for train, test in found]

    inner = splits(slice(None))
    # Without a test file, a small set is scored by nested cross-validation.
    outer = [] if files else [(train, test, splits(train)) for train, test in inner]
    points = trials[["C", "sigma"]].to_numpy().tolist()
    return {"files": files, "points": points, "folds": inner, "outer": outer}


def _run_twice(root: Path, files: list[str], watch: Watch, who: str, options: Options) -> None:
    folder = root / who
    folder.mkdir()
    if who == "svmlab":
        keys = ("dataset.path", "dataset.test_path")
        words = ["-m", who, f"threads={options.threads}", f"seed={options.seed}"]
        words += [f"{group}.folds={options.folds}" for group in ("tuning", "evaluation")]
        words += [f"{key}='{file}'" for key, file in zip(keys, files, strict=False)]
    else:
        plan = _plan(files, _outputs(root / "svmlab")[0], options)
        (folder / "plan.json").write_text(json.dumps(plan))
        words = [plain_script.__file__, "plan.json", str(options.threads)]

    def scores(_: None) -> np.ndarray:
        trials, accuracy = _outputs(folder)
        return np.append(trials["score"], accuracy)

    run = partial(python, *words, cwd=folder)
    if not options.quick:
        run()
    watch("command", run, scores)


def _outputs(folder: Path) -> tuple[pd.DataFrame, float]:
    """The latest run's trials, simplest model first, and its held-out accuracy."""
    result = max(folder.glob("outputs/*/result.json"))
    trials = pd.read_csv(result.with_name("trials.csv"))
    accuracy = json.loads(result.read_text())["metrics"]["test_accuracy"]
    return trials.sort_values(["C", "sigma"], ascending=[True, False]), accuracy


def command(options: Options) -> Iterator[Race]:
    for name in options.chosen(["breast_cancer", "svmguide1"]):
        files = [str(path) for end in ("", ".t") if (path := find(name + end, options))]
        with TemporaryDirectory() as root:
            task = partial(_run_twice, Path(root), files)
            timings = race(task, ["command"], ["scikit-learn"], options)["command"]
        yield Race(COMMAND, name, timings, judge(same_scores, timings))
