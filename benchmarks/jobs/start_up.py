"""What a fresh interpreter pays: compilation once, and then imports."""

from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.contenders import MODULES
from benchmarks.jobs.command import python
from benchmarks.options import Options
from benchmarks.rows import Figure, Table
from benchmarks.timing import Watch, attempt, race

START_UP = Table("Start-up")

SMALL_FIT = """
import numpy as np
import {module} as library
X = np.random.default_rng(0).normal(size=(150, 4))
library.SVC().fit(X, X[:, 0] > 0).predict(X)
"""
# A sweep, and a sparse fit that outgrows its cache, reach the loops that a small fit does not.
OTHER_PATHS = """
from scipy import sparse
library.SweepCV(library.SVC(), dict(C=[1, 1000], gamma=[0.1, 1])).fit(X, X[:, 0] > 0)
S = sparse.random(3000, 300, density=0.03, format="csr", rng=0)
library.SVC(cache_size=5).fit(S, np.arange(3000) % 2).predict(S)
"""


def _cold(watch: Watch, who: str, options: Options) -> None:
    def run() -> None:
        with TemporaryDirectory() as empty:
            env = {} if options.quick else {"NUMBA_CACHE_DIR": empty}
            python("-c", SMALL_FIT.format(module=who) + OTHER_PATHS, env=env)

    watch("cold", run, launches=True)


def _warm(watch: Watch, who: str, options: Options) -> None:
    run = partial(python, "-c", SMALL_FIT.format(module=MODULES[who]))
    run()
    watch("warm", run, launches=True)


def start_up(options: Options) -> Iterator[Figure]:
    if options.chosen(["cold"]):
        seconds = attempt(_cold, "svmlab", options)["cold"].seconds
        yield Figure(START_UP, "Seconds for first fits, nothing compiled", seconds, 30, True)
    if options.chosen(["import"]):
        timings = race(_warm, ["warm"], ["scikit-learn"], options)["warm"]
        name, ours = "Import and a small fit", timings["svmlab"].seconds
        if peer := timings.get("scikit-learn"):
            name, detail = f"{name}, over scikit-learn's", f"{ours:.2f} s to {peer.seconds:.2f} s"
            yield Figure(START_UP, name, ours / peer.seconds, 1.75, True, detail)
        else:
            yield Figure(START_UP, f"{name}, seconds", ours, None)
