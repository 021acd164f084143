"""The fixed cost of a call: a fit of 150 rows, and the prediction of one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.datasets import load_iris

from benchmarks.answers import judge, same_labels
from benchmarks.contenders import estimator
from benchmarks.options import Options
from benchmarks.rows import Race, Table
from benchmarks.timing import Watch, race

SMALL = Table("A fit of 150 rows; prediction of one row", 1.5, 1)
CALLS = 150


def _calls(watch: Watch, who: str, options: Options) -> None:
    X, y = load_iris(return_X_y=True)
    model = estimator(who, options.threads).fit(X, y)
    rows = np.split(X, CALLS)
    watch("fit", lambda: [model.fit(X, y) for _ in rows], lambda _: model.predict(X))
    watch("predict", lambda: [model.predict(row) for row in rows], np.concatenate)


def small(options: Options) -> Iterator[Race]:
    for row in options.chosen(["iris"]):
        for stage, totals in race(_calls, ["fit", "predict"], ["scikit-learn"], options).items():
            timings = {who: replace(t, seconds=t.seconds / CALLS) for who, t in totals.items()}
            yield Race(SMALL, f"{row} {stage}", timings, judge(same_labels, timings))
