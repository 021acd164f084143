"""What a multirun costs beyond its fits, and how `compare` grows with the runs."""

import io
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.options import Options
from benchmarks.rows import Figure, Table
from benchmarks.timing import Timing, Watch, attempt

MANY_RUNS = Table("Many runs")
JOBS, FEW_RUNS, GROWTH = 200, 200, 10
SMALL_JOB = ["dataset=iris", "tuning=none", "evaluation=holdout"]


class _Sampler(io.StringIO):
    """Notes the memory of the command and its logging process as each job is announced."""

    def __init__(self) -> None:
        super().__init__()
        self.megabytes: list[float] = []

    def write(self, text: str) -> int:
        if text.startswith("["):
            family = [own := psutil.Process(), *own.children()]
            self.megabytes.append(sum(each.memory_info().rss for each in family) / 2**20)
        return len(text)


def _timed(*words: str) -> tuple[float, _Sampler]:
    from svmlab.cli.main import main

    started = time.perf_counter()
    with redirect_stdout(_Sampler()) as output:
        if main(words):
            raise RuntimeError(f"svmlab {' '.join(words)} failed")
    return time.perf_counter() - started, output


def _measure(watch: Watch, who: str, options: Options) -> None:
    n_jobs, n_runs = (8, 8) if options.quick else (JOBS, FEW_RUNS)
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with TemporaryDirectory() as root, chdir(root):
        words = [*SMALL_JOB, f"threads={options.threads}"]
        _timed(*words)
        seconds, output = _timed("-m", *words, f"model.C=range(1,{n_jobs + 1})", "output=all")
        folders = sorted(Path("all").iterdir())
        runs = [json.loads((each / "result.json").read_bytes())["metrics"] for each in folders]
        fits = sum(run["fit_seconds"] + run["tuning_seconds"] for run in runs)
        watch.report("job", Timing((seconds - fits) / n_jobs))
        watch.report("memory", Timing(output.megabytes[-1] / output.megabytes[n_jobs // 4]))
        for copy in range(GROWTH * n_runs):
            Path(f"copies/{copy}").mkdir(parents=True)
            for name in ("result.json", "held_out.npz"):
                shutil.copy(folders[copy % n_jobs] / name, f"copies/{copy}")
        _timed("compare", "all")
        few, many = (_timed("compare", each)[0] for each in ("all", "copies"))
        watch.report("compare", Timing(many / few, f"{few:.2f} s, then {many:.2f} s"))


def many_runs(options: Options) -> Iterator[Figure]:
    if not options.chosen(["multirun compare"]):
        return
    found = attempt(_measure, "svmlab", options)
    figures = {
        "job": (f"Seconds a job beyond its fits, over {JOBS} small jobs", 1.0),
        "memory": ("Memory at the last job, over that a quarter of the way", 1.1),
        "compare": (f"Time to compare {GROWTH * FEW_RUNS:,} runs, over that for {FEW_RUNS}", 12.0),
    }
    for stage, (name, most) in figures.items():
        timing = found[stage]
        yield Figure(
            MANY_RUNS, name, timing.seconds, most, at_most=True, detail=timing.answer or ""
        )
