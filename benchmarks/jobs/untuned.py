"""Sweeps and fits on data, grids and settings that the solver was not optimised on."""

from collections.abc import Iterator

import numpy as np

from benchmarks.answers import judge, same_labels, same_scores
from benchmarks.datasets import subsample, train_and_test
from benchmarks.jobs.fits import PEERS, Fit
from benchmarks.jobs.sweeps import Sweep
from benchmarks.options import Options
from benchmarks.rows import Race, Table
from benchmarks.timing import race

SEARCH = Table("Untuned: five-fold sweep, against the faster GridSearchCV")
FIT = Table("Untuned: one RBF fit")

SIZES = {"phishing": 2500, "ijcnn1": 2500, "mushrooms": 1200}
GRID = {"C": np.geomspace(0.1, 1000, 9), "gamma": np.geomspace(1e-4, 1, 9)}
SETTINGS = {
    "a5a": {"C": 20.0, "gamma": 0.02},
    "splice": {"C": 2.0, "gamma": 0.01},
    "svmguide1": {"C": 50.0, "gamma": 1e-4},
    "mushrooms": {"C": 3.0, "gamma": 0.3},
    "w8a": {"C": 50.0, "gamma": 0.01},
}


def untuned(options: Options) -> Iterator[Race]:
    for name in options.chosen(SIZES):
        sweep = Sweep(subsample(name, SIZES[name], options).standardised(), GRID)
        timings = race(sweep, ["sweep"], ["intelex", "scikit-learn"], options)["sweep"]
        yield Race(SEARCH, name, timings, judge(same_scores, timings))
    for name in options.chosen(SETTINGS):
        fit = Fit(*train_and_test(name, options), SETTINGS[name])
        timings = race(fit, ["fit"], PEERS, options)["fit"]
        yield Race(FIT, name, timings, judge(same_labels, timings))
