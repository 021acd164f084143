"""What it costs to keep a journal, to track a run, and to run chains on Dask workers."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.datasets import dump_svmlight_file
from sklearn.model_selection import StratifiedKFold

from benchmarks.contenders import WARM_UP_ROWS
from benchmarks.datasets import Sample, subsample
from benchmarks.jobs.sweeps import GRIDS, standard_sweep
from benchmarks.options import Options
from benchmarks.rows import Figure, Table
from benchmarks.timing import Timing, Watch, attempt

KEEPING = Table("What the journal and tracking add, per cent")
DASK = Table("Two one-thread Dask workers against two threads")

# On two cores, these many rows of a9a make sweeps of about ten seconds and about a minute.
TEN_SECOND_ROWS, MINUTE_ROWS = 5800, 8800
MINUTE_GRID = GRIDS["guide"] | {"gamma": 2.0 ** np.arange(-15, 4)}
MEMORY = 4 * 10**9


def _timed(call: Callable[[], Any]) -> Timing:
    started = time.perf_counter()
    answer = call()
    return Timing(time.perf_counter() - started, answer)


def _trials(sample: Sample, grid: Any, options: Options, **choices: Any) -> str:
    from svmlab import SVC, SweepCV

    folds = StratifiedKFold(options.folds, shuffle=True, random_state=options.seed)
    search = SweepCV(SVC(), grid, cv=folds, refit=False, n_jobs=options.threads, memory=MEMORY)
    return repr(search.set_params(**choices).fit(sample.X, sample.y).trials_)


def _tracked_run(watch: Watch, who: str, options: Options) -> None:
    """A whole run against its study alone, so the report and the saved model count as well."""
    import svmlab
    from svmlab.study.study import Study

    sample, grid = subsample("a9a", TEN_SECOND_ROWS, options), GRIDS["guide"]
    words = ["tuning=grid", "evaluation=none", "preprocess.scale=none", f"memory={MEMORY}"]
    words += [f"threads={options.threads}", f"tuning.folds={options.folds}"]
    words += [f"tuning.values.{name}={values.tolist()}" for name, values in grid.items()]
    with TemporaryDirectory() as folder, chdir(folder):
        for name, rows in {"few": sample.draw(WARM_UP_ROWS), "all": sample}.items():
            dump_svmlight_file(rows.X, rows.y, name, zero_based=False)
        words += ["tracking.uri=sqlite:///mlflow.db"]
        # This one imports MLflow and opens the store.
        svmlab.run([*words, "dataset.path=few"])
        kept = _timed(lambda: svmlab.run([*words, "dataset.path=all"]))
        plan = replace(kept.answer.plan, journal=None)
        bare = _timed(lambda: Study.prepare(plan).conduct(lambda *_: None))
    for stage, timing in {"with": kept, "without": bare}.items():
        watch.report(stage, replace(timing, answer=repr(timing.answer.trials)))


def _short_chains(watch: Watch, who: str, options: Options) -> None:
    """The journal's worst case: its cost goes by cells, and these take well under a millisecond."""
    task = standard_sweep("svmguide3 guide", options)
    sweep = partial(_trials, task.sample, task.grid, options)

    def journalled() -> str:
        with TemporaryDirectory() as folder:
            return sweep(journal=folder)

    watch("without", sweep)
    watch("with", journalled)


def _on_dask(watch: Watch, who: str, options: Options) -> None:
    sample = subsample("a9a", MINUTE_ROWS, options).dense()
    few = partial(_trials, sample.draw(WARM_UP_ROWS), MINUTE_GRID, options)
    sweep = partial(_trials, sample, MINUTE_GRID, options)
    few()
    watch.report("without", _timed(sweep))
    watch.report("start", _timed(partial(few, backend="dask")))
    watch.report("with", _timed(partial(sweep, backend="dask")))
    chains = _timed(partial(few, backend="dask"))
    watch.report("chain", Timing(chains.seconds / len(MINUTE_GRID["gamma"]) / options.folds))


def _compared(timings: dict[str, Timing]) -> tuple[float, str]:
    """The time with over the time without, or NaN if the two found different trials."""
    one, other = timings["with"], timings["without"]
    if one.answer != other.answer:
        return math.nan, "the trials differ"
    return one.seconds / other.seconds, f"{other.seconds:.3g} s to {one.seconds:.3g} s"


def scaling(options: Options) -> Iterator[Figure]:
    overheads = {
        "a9a run: journal, tracking and run folder": (_tracked_run, 10),
        "svmguide3 sweep: journal": (_short_chains, None),
    }
    for row in options.chosen(overheads):
        task, target = overheads[row]
        ratio, detail = _compared(attempt(task, "svmlab", options))
        yield Figure(KEEPING, row, 100 * (ratio - 1), target, True, detail)
    if options.chosen(["a9a dask"]) and find_spec("distributed"):
        timings = attempt(_on_dask, "svmlab", replace(options, threads=2))
        ratio, detail = _compared(timings)
        yield Figure(DASK, "a9a sweep: share of the threads' speed", 1 / ratio, 0.8, detail=detail)
        yield Figure(DASK, "Seconds to start the cluster, once", timings["start"].seconds, None)
        yield Figure(DASK, "Milliseconds for each tiny chain", 1e3 * timings["chain"].seconds, None)
