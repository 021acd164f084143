"""The whole `predict` command on a million rows, against a pandas and scikit-learn script."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from benchmarks import predict_script
from benchmarks.answers import judge, same_labels
from benchmarks.jobs.command import python
from benchmarks.options import Options
from benchmarks.rows import Race, Table
from benchmarks.timing import Watch, race

PREDICTING = Table("The predict command, a million rows", 3, 1.5)
TRAINING_ROWS, NEW_ROWS = 2_000, 1_000_000
NUMBERS = [f"x{n}" for n in range(12)]
CATEGORIES = {"region": 8, "plan": 4, "channel": 3}
C, GAMMA = 4.0, 0.05


def customers(n_rows: int, seed: int) -> pd.DataFrame:
    """A generated export: an id, numbers with a few gaps, categories, and the outcome."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((n_rows, len(NUMBERS)))
    codes = {name: random.integers(count, size=n_rows) for name, count in CATEGORIES.items()}
    risk = X[:, 0] * X[:, 1] + X[:, 2] + X[:, 3] + codes["plan"] - 1.5
    table = pd.DataFrame(np.where(random.random(X.shape) < 0.01, np.nan, X.round(4)))
    table = table.set_axis(NUMBERS, axis=1)
    table.insert(0, "customer_id", 1_000_000 + random.permutation(n_rows))
    for name, own in codes.items():
        table[name] = np.array([f"{name} {letter}" for letter in "ABCDEFGH"])[own]
    return table.assign(
        outcome=np.where(risk + random.normal(0, 0.5, n_rows) > 0, "left", "stayed")
    )


def _train(folder: Path, kernel: str, who: str) -> None:
    if who == "svmlab":
        words = ["dataset.path=../train.csv", "tuning=none", "evaluation=none", f"model.C={C}"]
        words += [f"kernel={kernel}", *[f"kernel.gamma={GAMMA}"] * (kernel == "rbf")]
        python("-m", "svmlab", *words, cwd=folder)
        return
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((numbers, NUMBERS), (categories, list(CATEGORIES)))
    rows = pd.read_csv(folder.parent / "train.csv")
    pipeline = make_pipeline(columns, SVC(C=C, kernel=kernel, gamma=GAMMA))
    joblib.dump(pipeline.fit(rows, rows["outcome"]), folder / "model.joblib")


def _predict(root: Path, kernel: str, watch: Watch, who: str, options: Options) -> None:
    folder = root / f"{who} {kernel}"
    folder.mkdir()
    _train(folder, kernel, who)

    def run(rows: str) -> None:
        own = ["run=latest", f"dataset.path={rows}", "predictions=out.csv"]
        ours = ["-m", "svmlab", "predict", *own, f"threads={options.threads}"]
        theirs = [predict_script.__file__, "model.joblib", rows, "out.csv"]
        python(*(ours if who == "svmlab" else theirs), cwd=folder)

    def labels(_: None) -> np.ndarray:
        return (pd.read_csv(folder / "out.csv")["prediction"] == "left").to_numpy()

    run("../train.csv")
    watch("predict", partial(run, "../new.csv"), labels, launches=True)


def predicting(options: Options) -> Iterator[Race]:
    """With `rbf` the kernel is most of the work. With `linear` it is all reading and writing."""
    if not (kernels := options.chosen(["rbf", "linear"])):
        return
    with TemporaryDirectory() as root:
        for seed, (name, n_rows) in enumerate({"train": TRAINING_ROWS, "new": NEW_ROWS}.items()):
            rows = pa.Table.from_pandas(customers(options.rows(n_rows), options.seed + seed))
            plain = pyarrow.csv.WriteOptions(quoting_style="none")
            pyarrow.csv.write_csv(rows, Path(root, f"{name}.csv"), plain)
        for kernel in kernels:
            task = partial(_predict, Path(root), kernel)
            timings = race(task, ["predict"], ["scikit-learn"], options)["predict"]
            yield Race(PREDICTING, kernel, timings, judge(same_labels, timings))
