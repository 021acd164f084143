"""The files and Python names that a page may use without making them. All are generated."""

import lzma
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import dump_svmlight_file

ROWS = 60


def table(seed):
    random = np.random.default_rng(seed)
    age, dose = random.integers(20, 90, ROWS), random.normal(5, 1, ROWS).round(2)
    is_ill = age / 20 + dose + random.normal(0, 1, ROWS) > 7.7
    columns = {"age": age, "dose": dose, "ward": random.choice(["east", "west"], ROWS)}
    return pd.DataFrame(columns | {"outcome": np.where(is_ill, "ill", "well")})


def vectors(seed):
    X = np.random.default_rng(seed).normal(size=(ROWS, 4))
    return X, (X[:, 0] + X[:, 1] > 0).astype(int)


QUERIES = np.repeat(np.arange(1, 11), ROWS // 10)


def write_libsvm(path, seed, **options):
    with (lzma.open if path.suffix == ".xz" else open)(path, "wb") as file:
        dump_svmlight_file(*vectors(seed), file, zero_based=False, **options)


def write_results(path):
    X, y = vectors(0)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(search=QUERIES, grade=y)
    frame.to_csv(path, index=False)


FILES = {
    "patients.csv": lambda path: table(0).to_csv(path, index=False),
    "bank.csv": lambda path: table(0).to_csv(path, index=False, sep=";"),
    "data.csv": lambda path: table(0).to_csv(path, index=False),
    "a.csv": lambda path: table(1).to_csv(path, index=False),
    "b.csv": lambda path: table(2).to_csv(path, index=False),
    "new.csv": lambda path: table(3).drop(columns="outcome").to_csv(path, index=False),
    "visits.xlsx": lambda path: table(0).assign(patient=QUERIES).to_excel(path, index=False),
    "results.csv": write_results,
    "train.txt": lambda path: write_libsvm(path, 0, query_id=QUERIES),
    "a9a": lambda path: write_libsvm(path, 0),
    "a9a.xz": lambda path: write_libsvm(path, 0),
    "a9a.t": lambda path: write_libsvm(path, 1),
    "a9a.t.xz": lambda path: write_libsvm(path, 1),
}


def write_files_named_in(text):
    for name, write in FILES.items():
        if name in text:
            write(Path(name))


def python_names():
    X, y = vectors(0)
    letters = np.random.default_rng(0).choice(list("acgt"), (ROWS, 20))
    texts = ["".join(row) + "tataat" * label for row, label in zip(letters, y, strict=True)]
    return {"X": X, "y": y, "qid": QUERIES, "frame": table(0), "texts": texts, "labels": y}
