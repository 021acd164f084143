"""Cross-validated sweeps over C and gamma, against GridSearchCV and a precomputed script."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn import config_context
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from benchmarks.answers import judge, same_scores
from benchmarks.contenders import WARM_UP_ROWS, estimator, library
from benchmarks.datasets import Sample, subsample
from benchmarks.options import Options
from benchmarks.rows import Race, Table
from benchmarks.timing import Watch, race, race_peers

SEARCH = Table("Five-fold sweep, against the faster GridSearchCV", 50, 20)
SCRIPT = Table("Five-fold sweep, against the precomputed script", 20, 8)
LARGE = Table("A 4 x 4 sweep whose matrix exceeds 1 GB", 8)

SIZES = {
    "svmguide1": 2000,
    "svmguide3": 1243,
    "german.numer": 1000,
    "splice": 1000,
    "a5a": 1500,
    "pendigits": 1500,
    "usps": 700,
}
GRIDS = {
    "decade": {"C": 10.0 ** np.arange(-2, 4), "gamma": 0.5 / 100.0 ** np.arange(-6, 7)},
    "guide": {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)},
}
LARGE_GRID = {"C": 4.0 ** np.arange(4) / 2, "gamma": 2.0 ** np.arange(-2, 2)}


@dataclass(frozen=True)
class Search:
    """A contender's way to search a grid, with equal threads and memory."""

    who: str
    threads: int
    memory: int

    def model(self, **settings: Any) -> Any:
        if self.who == "svmlab":
            return estimator(self.who, self.threads, **settings)
        return estimator(self.who, 1, cache_size=self.memory / 2**20 / self.threads, **settings)

    def scores(
        self, model: Any, grid: Any, sample: Sample, weights: Any = None, **options: Any
    ) -> np.ndarray:
        """Each cell's mean score."""
        options |= {"n_jobs": self.threads, "error_score": "raise"}
        if self.who == "svmlab":
            search = library(self.who).SweepCV(model, grid, memory=self.memory, **options)
        else:
            search = GridSearchCV(model, grid, **options)
        # A process for each core, with one thread each: independent fits share no lock that way.
        with parallel_config("loky", inner_max_num_threads=1):
            search.fit(sample.X, sample.y, **{} if weights is None else {"sample_weight": weights})
        return search.cv_results_["mean_test_score"]


@dataclass(frozen=True, eq=False)
class Sweep:
    sample: Sample
    grid: dict[str, np.ndarray]
    memory: int = 10**9

    def __call__(self, watch: Watch, who: str, options: Options) -> None:
        self.warm_up(who, options)
        watch("sweep", partial(self.scores, who, options))

    def warm_up(self, who: str, options: Options) -> None:
        """With enough cells that every worker starts, and imports its library."""
        grid = {"C": np.geomspace(0.1, 10, 4 * options.threads), "gamma": np.array([0.01, 0.1])}
        replace(self, sample=self.sample.draw(WARM_UP_ROWS), grid=grid).scores(who, options)

    def scores(self, who: str, options: Options) -> np.ndarray:
        """Each cell's mean accuracy, with gamma changing fastest."""
        X, y, threads = self.sample.X, self.sample.y, options.threads
        grid = {name: values[:: 3 if options.quick else 1] for name, values in self.grid.items()}
        splitter = StratifiedKFold(options.folds, shuffle=True, random_state=options.seed)
        folds = list(splitter.split(X, y))
        search = Search(who, threads, self.memory)
        if who == "precomputed":
            return _precomputed_scores(search.model, self.sample, grid, folds, threads)
        return search.scores(search.model(), grid, self.sample, cv=folds, refit=False)


def _precomputed_scores(
    build: Any, sample: Sample, grid: dict[str, np.ndarray], folds: list[Any], threads: int
) -> np.ndarray:
    """What an expert writes: distances once, a kernel matrix for each width, SVC on threads."""

    def cut(K: np.ndarray, fold: Any) -> list[Sample]:
        return [Sample(K[rows].take(fold[0], axis=1), sample.y[rows]) for rows in fold]

    def score(cell: tuple[float, list[Sample]]) -> float:
        C, (train, test) = cell
        with config_context(assume_finite=True):
            model = build(kernel="precomputed", C=C).fit(train.X, train.y)
            return np.mean(model.predict(test.X) == test.y)

    distances = euclidean_distances(sample.X, squared=True)
    columns = []
    with ThreadPoolExecutor(threads) as pool:
        for gamma in grid["gamma"]:
            blocks = pool.map(partial(cut, np.exp(-gamma * distances)), folds)
            # The largest C first, so that no thread is left waiting for a slow last fit.
            scores = list(pool.map(score, product(grid["C"][::-1], blocks)))
            columns.append(np.reshape(scores, (-1, len(folds))).mean(axis=1)[::-1])
    return np.column_stack(columns).ravel()


def standard_sweep(row: str, options: Options) -> Sweep:
    name, grid = row.split()
    return Sweep(subsample(name, SIZES[name], options).standardised(), GRIDS[grid])


def sweep(options: Options) -> Iterator[Race]:
    for row in options.chosen(map(" ".join, product(SIZES, GRIDS))):
        task = standard_sweep(row, options)
        searches = race(task, ["sweep"], _likely_order(task.sample), options)["sweep"]
        script = race_peers(task, ["sweep"], ["precomputed"], options)["sweep"]
        verdict = judge(same_scores, searches | script)
        yield Race(SEARCH, row, searches, verdict)
        if script:
            yield Race(SCRIPT, row, {"svmlab": searches["svmlab"], **script}, verdict)


def large_sweep(options: Options) -> Iterator[Race]:
    for name in options.chosen(["ijcnn1"]):
        task = Sweep(subsample(name, 20_000, options).dense(), LARGE_GRID)
        timings = race(task, ["sweep"], _likely_order(task.sample), options)["sweep"]
        yield Race(LARGE, name, timings, judge(same_scores, timings))


def _likely_order(sample: Sample) -> list[str]:
    """Intelex pays a toll for each pair of classes, which small problems do not repay."""
    peers = ["intelex", "scikit-learn"]
    return peers if len(set(sample.y)) == 2 else peers[::-1]
