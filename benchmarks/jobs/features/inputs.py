"""Inputs that no other job uses. Each is a table with the target last, as `y`."""

import gzip
import lzma
import re
from collections.abc import Callable
from typing import Any

import arff
import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_friedman1
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale

from benchmarks.options import Options

FEATURES, QUERY_ROWS, SET_ROWS, CHARACTERS = 20, 20, 12, 100


def _table(X: Any, y: Any, **keys: Any) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x").assign(**keys, y=y)


def _drawn(table: pd.DataFrame, n: int, options: Options) -> pd.DataFrame:
    return table.sample(n, replace=n > len(table), random_state=options.seed, ignore_index=True)


def classes(n: int, options: Options) -> pd.DataFrame:
    X, y = make_classification(
        n, FEATURES, n_informative=10, flip_y=0.05, random_state=options.seed
    )
    return _table(scale(X), y)


def quantities(n: int, options: Options) -> pd.DataFrame:
    X, y = make_friedman1(n, FEATURES, noise=1, random_state=options.seed)
    return _table(scale(X), scale(y))


def normal_rows(n: int, options: Options) -> pd.DataFrame:
    return classes(n, options).assign(y=1)


def queries(n: int, options: Options) -> pd.DataFrame:
    table = quantities(n, options)
    grades = np.digitize(table.pop("y"), [0, 1])
    return table.assign(query=np.arange(n) // QUERY_ROWS, y=grades)


def similarities(n: int, options: Options) -> pd.DataFrame:
    table = classes(n, options)
    return _table(rbf_kernel(table.drop(columns="y")), table["y"])


def sets(n: int, options: Options) -> pd.DataFrame:
    """A cloud of vectors around each row of `classes`."""
    table = classes(n, options).loc[np.arange(n).repeat(SET_ROWS)]
    noise = np.random.default_rng(options.seed).normal(0, 0.5, (len(table), FEATURES))
    return _table(table.to_numpy()[:, :-1] + noise, table["y"].to_numpy(), set=table.index)


def strings(n: int, options: Options) -> pd.DataFrame:
    """Pieces of news stories, labelled by whether the story is about grain."""
    with lzma.open(options.data / "arff" / "ReutersGrain-train.arff.xz", "rt") as file:
        stories = [(" ".join(text.split()), int(y)) for text, y in arff.load(file)["data"]]
    pieces = [
        (text[at : at + CHARACTERS].strip(), y)
        for text, y in stories
        for at in range(0, len(text) - CHARACTERS // 2, CHARACTERS)
    ]
    return _drawn(pd.DataFrame(pieces, columns=["x", "y"]), n, options)


def trees(n: int, options: Options) -> pd.DataFrame:
    """The questions' lexical-centred trees, labelled by whether they ask for an entity."""
    with gzip.open(options.data / "trees" / "train_5500.coarse.klp.gz", "rt") as file:
        rows = [
            (re.findall(r"\|BT:lct\|(.*?)\|ET\|", line)[0].strip(), int(line.startswith("ENTY")))
            for line in file
        ]
    return _drawn(pd.DataFrame(rows, columns=["x", "y"]), n, options)


def houses(n: int, options: Options) -> pd.DataFrame:
    """Numbers, gaps and a category."""
    table = pd.read_csv(options.data / "csv" / "california-housing.csv.xz")
    table["ocean_proximity"] = table["ocean_proximity"].str.replace(r"\W", "", regex=True)
    return _drawn(table.assign(y=table.pop("median_house_value")), n, options)


Maker = Callable[[int, Options], pd.DataFrame]
BY_INPUT: dict[str, Maker] = {
    "strings": strings,
    "trees": trees,
    "sets": sets,
    "similarities": similarities,
}
BY_TASK: dict[str, Maker] = {"regression": quantities, "novelty": normal_rows, "ranking": queries}


def arrays(table: pd.DataFrame) -> tuple[Any, np.ndarray, dict[str, Any]]:
    """X, y and the other arguments of `fit`."""
    X, y = table.filter(regex="^x"), table["y"].to_numpy()
    if "set" in table:
        return list(X.to_numpy().reshape(-1, SET_ROWS, FEATURES)), y[::SET_ROWS], {}
    others = {"qid": table["query"].to_numpy()} if "query" in table else {}
    return X["x"].tolist() if "x" in X else np.array(X, order="C"), y, others


def role_words(table: pd.DataFrame) -> list[str]:
    keys = {"query": "dataset.query=query", "set": "dataset.sets=set"}
    return [word for column, word in keys.items() if column in table]
