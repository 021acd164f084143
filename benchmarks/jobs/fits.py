"""One RBF fit, and batch prediction with the same model, against the fastest peer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from benchmarks.answers import judge, same_labels
from benchmarks.contenders import WARM_UP_ROWS, estimator, stored
from benchmarks.datasets import SETTINGS, Sample, train_and_test
from benchmarks.options import Options
from benchmarks.rows import Figure, Race, Table
from benchmarks.timing import Results, Timing, Watch, attempt, limit, race

FIT = Table("One RBF fit", 4, 2)
SPARSE_FIT = Table("One RBF fit, sparse text", 4, 2)
PREDICT = Table("Batch prediction", 2, 1.2)
GROWTH = Table("Ten times the rows, or the features", worst=2)

TABULAR = ["ijcnn1", "a9a", "w8a", "phishing", "usps", "pendigits"]
TEXT = ["reuters", "news20"]
PEERS = ["intelex", "libsvm", "scikit-learn"]
CHECKED_ROWS = 1000
STAND_IN_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Fit:
    """The answer of its fit is some predicted labels. It also reports the support vectors."""

    train: Sample
    test: Sample
    settings: dict[str, Any]
    predicts: bool = False
    cache_size: float = 2000

    def __call__(self, watch: Watch, who: str, options: Options) -> None:
        self.warm_up(who, options)
        # LIBSVM breaks a tied vote by the order in which classes first appear, the others by label.
        order = np.argsort(self.train.y, kind="stable") if who == "libsvm" else slice(None)
        train, checked = (
            stored(who, self.train.take(order)),
            stored(who, self.test.draw(CHECKED_ROWS)),
        )
        model = watch("fit", partial(self.fit, who, options, train), lambda m: m.predict(checked.X))
        watch.report("support", Timing(0, int(model.n_support_.sum())))
        if self.predicts:
            watch("predict", partial(model.predict, stored(who, self.test).X))

    def warm_up(self, who: str, options: Options) -> None:
        few = stored(who, self.train.draw(WARM_UP_ROWS))
        self.fit(who, options, few).predict(few.X)

    def fit(self, who: str, options: Options, train: Sample) -> Any:
        model = estimator(who, options.threads, cache_size=self.cache_size, **self.settings)
        return model.fit(train.X, train.y)


def standard_fit(name: str, options: Options) -> Fit:
    return Fit(*train_and_test(name, options), SETTINGS[name])


@cache
def _measure(name: str, options: Options) -> Results:
    """Cached, so that the prediction rows use the models of the fit rows."""
    task = replace(standard_fit(name, options), predicts="predict" in options.jobs)
    results = race(task, ["fit", "support", "predict"], PEERS, options)
    predictions, n_support = results["predict"], results["support"]["svmlab"].answer
    for who, timing in results["fit"].items():
        if timing.mark == ">" and task.predicts and n_support:
            allowed = limit(t for peer, t in predictions.items() if peer != "svmlab")
            predictions[who] = _estimate_prediction(task, who, options, n_support, allowed)
    return results


def _estimate_prediction(
    task: Fit, who: str, options: Options, n_support: int, allowed: float
) -> Timing:
    """For a peer whose fit was stopped: prediction takes time in proportion to support vectors."""
    # With the labels dealt in turn and a tiny C, the fit is quick and keeps nearly every row.
    X = task.train.draw(min(n_support, STAND_IN_ROWS)).X
    dealt = Sample(X, np.resize(np.unique(task.train.y), X.shape[0]))
    stand_in = replace(task, train=dealt, settings=task.settings | {"C": 1e-3})
    timings = attempt(stand_in, who, options, {"predict": allowed})
    timing = timings["predict"]
    if timing.failed or timing.mark:
        return timing
    return Timing(timing.seconds * n_support / timings["support"].answer, mark="~")


def _rows(table: Table, stage: str, names: Sequence[str], options: Options) -> Iterator[Race]:
    for name in options.chosen(names):
        timings = _measure(name, options)[stage]
        yield Race(table, name, timings, judge(same_labels, timings))


fit = partial(_rows, FIT, "fit", TABULAR)
sparse_fit = partial(_rows, SPARSE_FIT, "fit", TEXT)
predict = partial(_rows, PREDICT, "predict", TABULAR + TEXT)


def growth(options: Options) -> Iterator[Race | Figure]:
    for row in options.chosen(["ijcnn1 rows", "usps features"]):
        name, axis = row.split()
        whole = standard_fit(name, options)
        seconds, work = [], []
        for factor in (1, 10):
            task = _with_rows(whole, 3000 * factor) if axis == "rows" else _thinned(whole, factor)
            results = race(task, ["fit", "support"], PEERS, options)
            timings, (n_rows, n_columns) = results["fit"], task.train.X.shape
            size = f"{name}, {n_rows:,} x {n_columns}"
            yield Race(GROWTH, size, timings, judge(same_labels, timings))
            seconds.append(timings["svmlab"].seconds)
            work.append(n_rows * n_columns * (results["support"]["svmlab"].answer or np.nan))
        detail = "the target is that of rows x features x support vectors"
        title = f"Growth in time with the {axis}"
        yield Figure(GROWTH, title, seconds[1] / seconds[0], work[1] / work[0], True, detail)


def _with_rows(task: Fit, n_rows: int) -> Fit:
    return replace(task, train=task.train.draw(n_rows))


def _thinned(task: Fit, tenths: int) -> Fit:
    """Some tenths of the columns, with gamma raised to keep the kernel's values alike."""
    columns = np.arange(task.train.X.shape[1] // 10 * 10)[:: 10 // tenths]
    train, test = (replace(part, X=part.X[:, columns]) for part in (task.train, task.test))
    return Fit(train, test, task.settings | {"gamma": task.settings["gamma"] * 10 / tenths})
