"""Each command from a cold start, against a script. "library" is its call in a warm process."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

from benchmarks.answers import judge, same_values
from benchmarks.jobs.features import inputs, script
from benchmarks.jobs.features.case import SMALL_ROWS, in_process
from benchmarks.options import Options
from benchmarks.rows import Feature, Table
from benchmarks.timing import Watch, attempt, end_family

TABLE = Table("Command", worst=2)
ROWS = {"small": SMALL_ROWS, "large": 5000}
SEARCH = (
    "dataset.path=rows.csv evaluation=holdout tuning=grid tuning.values.C=[0.1,1,10,100] "
    "threads={threads}"
)
# In an order in which each finds what it needs: its words, and the function of `script`.
COMMANDS = {
    "run": (SEARCH, "run"),
    "-m": (f"-m kernel=rbf,sigmoid {SEARCH}", "multirun"),
    "repeat": ("repeat=first threads={threads}", "run"),
    "resume": ("resume=stopped", "run"),
    "predict": ("predict run=first dataset.path=rows.csv predictions=out.csv", "predict"),
    "compare": ("compare runs=all", "compare"),
    "mercer": ("mercer dataset.path=rows.csv threads={threads}", "mercer"),
    "check": ("check model=svc", "check"),
    "list": ("list", "catalogue"),
    "ui": ("ui", None),
}
WITHOUT_INPUT, ONLY_COLD = ("check", "list", "ui"), ("resume", "ui")
PATIENCE_SECONDS = 120


def _launch(words: Sequence[str], until: Callable[[], bool] | None = None) -> None:
    """Run Python to its end, or stop it once `until` holds."""
    deadline, quiet = time.monotonic() + PATIENCE_SECONDS, subprocess.DEVNULL
    with subprocess.Popen([sys.executable, *words], stdout=quiet, stderr=quiet) as process:
        while until and process.poll() is None and time.monotonic() < deadline and not until():
            time.sleep(0.01)
        has_failed = not until() if until else process.wait()
        end_family(process.pid) if until else None
    if has_failed:
        raise RuntimeError(f"python {' '.join(words)} failed")


def _serve(words: str) -> None:
    """Start a server on a free port of the loopback address, and stop it once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def answers() -> bool:
        try:
            with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/health"):
                return True
        except OSError:
            return False

    _launch(f"{words}{port}".split(), answers)


def _time(folder: str, names: Sequence[str], watch: Watch, who: str, options: Options) -> None:
    os.chdir(folder)
    for name in [name for name in os.environ if name.startswith("MLFLOW_")]:
        del os.environ[name]
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    watch, search = replace(watch, most_repeats=1), SEARCH.format(threads=options.threads).split()
    # Each makes its store, and the runs that other commands need.
    if who == "library":
        in_process([*search, "output=first"])
        in_process(search)
    elif who == "script":
        _launch([script.__file__, "run", str(options.threads)])
    elif "resume" in names:
        _launch(["-m", "svmlab", *search, "output=stopped"], Path("stopped/config.yaml").exists)
    for name in names:
        line, function = COMMANDS[name]
        words = line.format(threads=options.threads).split()
        if who == "library":
            if name not in ONLY_COLD:
                watch(name, partial(in_process, words))
        elif function is None:
            # By default, it would start a dozen more processes.
            os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
            plain = "-m mlflow ui --workers 1 --backend-store-uri sqlite:///script.db --port "
            server = "-m svmlab ui port=" if who == "svmlab" else plain
            watch(name, partial(_serve, server), launches=True)
        else:
            theirs = [script.__file__, function, str(options.threads)]
            call = partial(_launch, ["-m", who, *words] if who == "svmlab" else theirs)
            watch(name, call, launches=True)


def commands(options: Options) -> Iterator[Feature]:
    for size, n_rows in ROWS.items():
        names = [name for name in COMMANDS if options.chosen([f"command {name}"])]
        if not (names := [name for name in names if size == "small" or name not in WITHOUT_INPUT]):
            continue
        with TemporaryDirectory() as folder:
            table = inputs.classes(options.rows(n_rows), options)
            table.to_csv(Path(folder, "rows.csv"), index=False)
            warm, *cold = (
                attempt(partial(_time, folder, names), who, options)
                for who in ("library", "svmlab", "script")
            )
        for name in names:
            timings = {"svmlab": cold[0][name], "script": cold[1][name]}
            routes = {} if name in ONLY_COLD else {"library": warm[name]}
            routes["command"] = timings["svmlab"]
            verdict = judge(same_values, timings)
            yield Feature(TABLE, name, timings, verdict, size, len(table), routes)
