"""How svmlab uses a second core, and whether it keeps to its memory budget."""

import math
import resource
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import psutil

from benchmarks.datasets import subsample
from benchmarks.jobs.fits import Fit, standard_fit
from benchmarks.jobs.sweeps import LARGE_GRID, Sweep, standard_sweep
from benchmarks.options import Options
from benchmarks.rows import Figure, Table
from benchmarks.timing import Task, Timing, Watch, attempt

THREADS = Table("Two threads against one")
MEMORY = Table("Peak resident memory under a cap, MiB")
MIB = 2**20
BUDGET_MIB = 200
# Address space that each thread reserves for its stack and for BLAS, and barely touches.
THREAD_MIB = 40


def threads(options: Options) -> Iterator[Figure]:
    for row in options.chosen(
        ["svmguide1 sweep", "a5a sweep", "ijcnn1 fit", "a9a fit", "usps fit"]
    ):
        name, stage = row.split()
        task: Task
        if stage == "sweep":
            task, target = standard_sweep(f"{name} guide", options), 1.7
        else:
            task, target = standard_fit(name, options), 1.5
        one, two = (
            attempt(task, "svmlab", replace(options, threads=count))[stage].seconds
            for count in (1, 2)
        )
        yield Figure(THREADS, row, one / two, target, detail=f"{one:.3g} s to {two:.3g} s")


def _peak(task: Fit | Sweep, watch: Watch, who: str, options: Options) -> None:
    task.warm_up(who, options)
    sample = task.train.dense() if isinstance(task, Fit) else task.sample
    # The process already holds one of the two copies of the data that it is allowed.
    allowed = (psutil.Process().memory_info().rss + sample.X.nbytes) / MIB + BUDGET_MIB
    # Under this cap, an allocation past the allowance fails, whether it is touched or not.
    cap = (
        psutil.Process().memory_info().data
        + sample.X.nbytes
        + (BUDGET_MIB + THREAD_MIB * options.threads) * MIB
    )
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    if isinstance(task, Fit):
        task.fit(who, options, sample)
    else:
        task.scores(who, options)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    watch.report("memory", Timing(0, (peak, allowed)))


def memory(options: Options) -> Iterator[Figure]:
    for row in options.chosen(["ijcnn1 fit", "ijcnn1 sweep"]):
        name, stage = row.split()
        task: Fit | Sweep
        if stage == "fit":
            task = replace(standard_fit(name, options), cache_size=BUDGET_MIB)
        else:
            grid = {key: values[1:3] for key, values in LARGE_GRID.items()}
            task = Sweep(subsample(name, 10_000, options).dense(), grid, BUDGET_MIB * MIB)
        # Twice, since the first process may have had to compile.
        for _ in range(2):
            found = attempt(partial(_peak, task), "svmlab", options)["memory"].answer
        peak, allowed = found or (math.nan, None)
        detail = f"allowed: a budget of {BUDGET_MIB}, two copies of the data and the interpreter"
        yield Figure(MEMORY, row, peak, allowed, True, detail)
