"""A fit with each model, kernel and solver, and a search with each tuning strategy.

The registry names them. A new one gets the default size, and the baseline that `peers` states.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.answers import Verdict, same_scores, same_values
from benchmarks.jobs.features import inputs, peers
from benchmarks.jobs.features.case import Case, time_cases
from benchmarks.options import Options
from benchmarks.rows import Feature, Table

MEMORY = 2 * 10**9
CHECKED_ROWS = 200
# Such that svmlab and a peer take seconds.
LARGE_ROWS = {"model": 12_000, "kernel": 10_000, "solver": 3000, "tuning": 2000}
OWN_ROWS = {
    **dict.fromkeys(["logistic", "least_squares", "winnow"], 200_000),
    **dict.fromkeys(["svr", "nu_svr"], 6000),
    **dict.fromkeys(["pyramid", "precomputed"], 3000),
    "mlp": 50_000,
    "tree": 5000,
    "subsequence": 1500,
    "smo": 12_000,
    "cvxopt": 2000,
    "perceptron": 50_000,
    "primal_qp": 10_000,
    "none": 12_000,
}
# Where the feature, or its only peer, needs something other than the default.
SETTINGS: dict[str, dict[str, Any]] = {
    "ranking": {"kernel": "linear"},
    "primal_qp": {"kernel": "linear"},
    "perceptron": {"kernel": "linear", "solver.max_iter": peers.PASSES},
    "degree_sweep": {"kernel": "polynomial"},
}
# The run's default is 1, which suits no standardised rows.
KERNEL_SETTINGS = {"polynomial": {"kernel.gamma": 1 / inputs.FEATURES}}


def contracts() -> dict[str, Any]:
    # Not at the top, or every peer's process would hold svmlab too.
    from svmlab import Kernel, Solver
    from svmlab.search.strategy import TuningStrategy
    from svmlab.study.model import Model

    return {"model": Model, "kernel": Kernel, "solver": Solver, "tuning": TuningStrategy}


@dataclass(frozen=True)
class Fit(Case):
    group: str

    @property
    def config(self) -> dict[str, Any]:
        config = {"model": "svc", "kernel": "rbf", "solver": "smo", "tuning": "none"}
        config |= {self.group: self.name} | SETTINGS.get(self.name, {})
        return config | KERNEL_SETTINGS.get(config["kernel"], {})

    def plugin(self, group: str) -> Any:
        from svmlab.registry import from_description

        own = {k.split(".")[1]: v for k, v in self.config.items() if k.startswith(f"{group}.")}
        return from_description(contracts()[group], {"name": self.config[group], **own})

    def write(self, n_rows: int, path: Path, options: Options) -> list[str]:
        make = inputs.BY_TASK.get(self.plugin("model").task, inputs.classes)
        table = inputs.BY_INPUT.get(self.plugin("kernel").input, make)(n_rows, options)
        table.to_parquet(path)
        words = [f"{key}={value}" for key, value in self.config.items()]
        words += [f"dataset.path={path}", "preprocess.scale=none", "evaluation=none"]
        return [*words, *inputs.role_words(table), f"memory={MEMORY}"]

    def peers(self) -> Sequence[str]:
        return peers.names(self.group, self.name)

    def job(
        self, who: str, path: Path, ours: Any, options: Options
    ) -> tuple[Callable[[], Any], Callable[[Any], Any]]:
        warnings.simplefilter("ignore")
        X, y, others = inputs.arrays(pd.read_parquet(path))
        fit: Callable[[], Any]
        if who == "svmlab":
            fit, rows = partial(self.estimator(y, options).fit, X, y, **others), X[:CHECKED_ROWS]
        else:
            fit, rows = peers.fit(who, self.config, X, y, others, CHECKED_ROWS, options.threads)
        is_alike = who == "svmlab" or who not in peers.OTHER_METHODS
        return fit, lambda model: _values(model, rows) if is_alike else None

    def compare(self, ours: Any, theirs: Mapping[str, Any]) -> Verdict:
        """With an indefinite kernel, solvers can end at different stationary points."""
        is_indefinite = self.plugin("kernel").positive_semidefinite is False
        return same_values(ours, theirs, 0.2) if is_indefinite else same_values(ours, theirs)

    def estimator(self, y: np.ndarray, options: Options) -> Any:
        from svmlab.data.dataset import Task
        from svmlab.study.model import Engine

        model, kernel = self.plugin("model"), self.plugin("kernel")
        model = model.for_task(model.task or Task.CLASSIFICATION)
        # The library takes a plain square matrix by this name.
        kernel = kernel.name if kernel.input == "similarities" else kernel
        engine = Engine(kernel, self.plugin("solver"), options.threads, MEMORY)
        return model.build(engine, y).set_params(**model.estimator_params(y))


def _values(model: Any, rows: Any) -> np.ndarray:
    is_classifier = hasattr(model, "decision_function") and not peers.regresses(model)
    return model.decision_function(rows) if is_classifier else model.predict(rows)


@dataclass(frozen=True)
class Search(Fit):
    """The answer is each point that the strategy tried, and its score. Peers get the points."""

    def peers(self) -> Sequence[str]:
        return ["intelex", "scikit-learn"]

    def job(
        self, who: str, path: Path, ours: Any, options: Options
    ) -> tuple[Callable[[], Any], Callable[[Any], Any]]:
        X, y, _ = inputs.arrays(pd.read_parquet(path))
        if who == "svmlab":
            return partial(self._search, X, y, options), lambda found: found
        search = partial(peers.search, who, self.config, ours[0], X, y, options.threads)
        return search, lambda scores: (ours[0], scores)

    def compare(self, ours: Any, theirs: Mapping[str, Any]) -> Verdict:
        """Outside these widths rounding decides, and the peers differ among themselves."""
        sound = [0.2 <= point.get("sigma", 1) <= 1000 for point in ours[0]]
        return same_scores(ours[1][sound], {who: found[1][sound] for who, found in theirs.items()})

    def _search(self, X: Any, y: np.ndarray, options: Options) -> tuple[list[Any], np.ndarray]:
        from svmlab import SweepCV

        strategy = self.plugin("tuning")
        axes = [*self.plugin("model").axes(y), *self.plugin("kernel").axes(X)]
        points: list[dict[str, float]] = []

        def cells(trials: Sequence[Any]) -> list[dict[str, float]]:
            named = [replace(t, params=point) for t, point in zip(trials, points, strict=True)]
            points.extend(batch := strategy.propose(axes, named))
            return [{k if k == "C" else f"kernel__{k}": v for k, v in p.items()} for p in batch]

        sweep = SweepCV(self.estimator(y, options), cells, n_jobs=options.threads, memory=MEMORY)
        return points, sweep.fit(X, y).cv_results_["mean_test_score"]


def cases(group: str) -> list[Fit]:
    from svmlab.registry import names

    return [
        (Search if group == "tuning" and name != "none" else Fit)(
            name, OWN_ROWS.get(name, LARGE_ROWS[group]), group
        )
        for name in names(contracts()[group])
    ]


def plugins(options: Options) -> Iterator[Feature]:
    for group in contracts():
        yield from time_cases(Table(group.title(), worst=2), cases(group), options)
