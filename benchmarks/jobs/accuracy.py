"""The default command against a scikit-learn pipeline with a full grid search, on real files.

Both are tested on the same held-out rows. svmlab's time is the whole command, from starting Python
to logging the run. The pipeline is spared reading, splitting and, in a nested run, the final model.
"""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pandas.api.types import is_numeric_dtype
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from benchmarks.jobs.command import python
from benchmarks.options import Options
from benchmarks.rows import Figure, Table

ACCURACY = Table("Default accuracy less a full grid search's, in points")
TIME = Table("A full grid search's time over the default command's")
LEAST_POINTS, LEAST_RATIO, LONG_SECONDS = -1.0, 10.0, 60.0

# The grid of Hsu, Chang and Lin's "A Practical Guide to Support Vector Classification".
GRID = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}

# A training file, and its test file if it has one.
FILES = {
    "heart_scale": ["libsvm/heart_scale"],
    "svmguide2": ["libsvm/svmguide2"],
    "vote": ["arff/vote.arff"],
    "wisconsin": ["csv/breast-cancer-wisconsin.data"],
    "crx": ["csv/crx.data"],
    "splice": ["libsvm/splice.xz", "libsvm/splice.t.xz"],
    "svmguide1": ["libsvm/svmguide1", "libsvm/svmguide1.t"],
    "hypothyroid": ["arff/hypothyroid.arff"],
    "bank": ["csv/bank.csv"],
}
# The grid takes from minutes to hours on these, so they run only when `--only` names them.
SLOW_FILES = {
    "credit-g": ["arff/credit-g.arff"],
    "pendigits": ["libsvm/pendigits.xz", "libsvm/pendigits.t.xz"],
    "usps": ["libsvm/usps.xz", "libsvm/usps.t.xz"],
    "phishing": ["libsvm/phishing.xz"],
    "adult": ["csv/adult.data.xz"],
}


def accuracy(options: Options) -> Iterator[Figure]:
    files = FILES | SLOW_FILES if options.only else FILES
    with TemporaryDirectory() as root:
        for number, name in enumerate(options.chosen(files)):
            paths = (options.data.resolve() / path for path in files[name])
            keys = ("dataset.path", "dataset.test_path")
            words = [f"{key}={path}" for key, path in zip(keys, paths, strict=False)]
            words += [f"threads={options.threads}", f"seed={options.seed}"]
            if number == 0:
                # The first run in a folder also makes the MLflow store.
                _command(words, Path(root), "first")
            ours, our_seconds = _command(words, Path(root), name)
            theirs, their_seconds = _grid_search(words, options)
            detail = f"{ours:.2%} against {theirs:.2%}"
            yield Figure(ACCURACY, name, 100 * (ours - theirs), LEAST_POINTS, detail=detail)
            target = LEAST_RATIO if their_seconds > LONG_SECONDS else None
            detail = f"{their_seconds:.1f} s against {our_seconds:.1f} s"
            yield Figure(TIME, name, their_seconds / our_seconds, target, detail=detail)


def _command(words: list[str], folder: Path, output: str) -> tuple[float, float]:
    started = time.perf_counter()
    python("-m", "svmlab", *words, f"output={output}", cwd=folder)
    seconds = time.perf_counter() - started
    result = json.loads((folder / output / "result.json").read_text())
    return result["metrics"]["test_accuracy"], seconds


def _grid_search(words: list[str], options: Options) -> tuple[float, float]:
    from svmlab.cli.overrides import expand
    from svmlab.cli.runner import job_of
    from svmlab.study.study import Study

    study = Study.prepare(job_of(expand(words, multirun=False)[0]).plan)
    grid = {name: values[5:6] for name, values in GRID.items()} if options.quick else GRID
    started, right = time.perf_counter(), []
    for part in study.holdouts.parts:
        if part.test is None:
            continue
        train = study.data.train.take(part.train)
        y, preprocess = study.target.encode(train), _preprocessing(train.features)
        folds = StratifiedKFold(options.folds, shuffle=True, random_state=options.seed)
        search = GridSearchCV(SVC(cache_size=1000), grid, cv=folds, n_jobs=options.threads)
        model = make_pipeline(preprocess, search).fit(train.features, y)
        right.append(model.predict(part.test.features) == study.target.encode(part.test))
    return float(np.concatenate(right).mean()), time.perf_counter() - started


def _preprocessing(features: Any) -> Any:
    """Medians for gaps, standard scales, and a column for each category. Sparse rows stay so."""
    if sparse.issparse(features):
        return FunctionTransformer()
    numbers = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    is_number = features.dtypes.map(is_numeric_dtype).to_numpy(bool)
    return make_column_transformer(
        (numbers, is_number),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
