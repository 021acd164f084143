"""One feature's row of the table, and how it is timed."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.answers import Verdict, judge
from benchmarks.contenders import MODULES
from benchmarks.options import Options
from benchmarks.rows import Feature, Table
from benchmarks.timing import MARGIN, Timing, Watch, attempt, fastest

SIZES = ("small", "large")
SMALL_ROWS = 300
REPEATS = {"small": 5, "large": 1}
# A peer is stopped at this many times svmlab's time, once it has had these seconds.
MOST_RATIO, LEAST_SECONDS = 10, 3.0


@dataclass(frozen=True)
class Case(ABC):
    name: str
    large_rows: int

    def rows(self, size: str, options: Options) -> int:
        return options.rows(SMALL_ROWS if size == "small" else self.large_rows)

    @abstractmethod
    def write(self, n_rows: int, path: Path, options: Options) -> list[str]:
        """Save the input, and give the words of the command that uses it."""

    @abstractmethod
    def peers(self) -> Sequence[str]:
        """The likely fastest first."""

    @abstractmethod
    def job(
        self, who: str, path: Path, ours: Any, options: Options
    ) -> tuple[Callable[[], Any], Callable[[Any], Any]]:
        """What to time, and what makes its result an answer. `ours` is svmlab's answer."""

    @abstractmethod
    def compare(self, ours: Any, theirs: Mapping[str, Any]) -> Verdict: ...


def time_cases(table: Table, cases: Sequence[Case], options: Options) -> Iterator[Feature]:
    cases = [case for case in cases if options.chosen([f"{table.title.lower()} {case.name}"])]
    with TemporaryDirectory() as root:
        paths = {c.name: {size: Path(root, f"{c.name}-{size}") for size in SIZES} for c in cases}
        words = {
            path.name: case.write(case.rows(size, options), path, options)
            for case in cases
            for size, path in paths[case.name].items()
        }
        commands = attempt(partial(_commands, root, words), "svmlab", options) if cases else {}
        for case in cases:
            for size, timings in _race(case, paths[case.name], options).items():
                routes = {"library": timings["svmlab"], "command": commands[f"{case.name}-{size}"]}
                verdict, rows = judge(case.compare, timings), case.rows(size, options)
                yield Feature(table, case.name, timings, verdict, size, rows, routes)


def in_process(words: Sequence[str]) -> None:
    """The command, less the start-up of the interpreter, the libraries and MLflow's process."""
    from svmlab.cli.main import main

    with redirect_stdout(StringIO()) as said, redirect_stderr(said):
        if main(words):
            raise RuntimeError(said.getvalue())


def _commands(
    root: str, words: Mapping[str, list[str]], watch: Watch, who: str, options: Options
) -> None:
    os.chdir(root)
    shared = [f"threads={options.threads}", f"tracking.uri=sqlite:///{root}/mlflow.db"]
    in_process(["dataset=iris", "tuning=none", *shared])
    for stage, own in words.items():
        replace(watch, most_repeats=1)(stage, partial(in_process, [*own, *shared]))


def _race(case: Case, paths: Mapping[str, Path], options: Options) -> dict[str, dict[str, Timing]]:
    ours = attempt(partial(_library, case, paths, {}), "svmlab", options)
    task = partial(_library, case, paths, {size: ours[size].answer for size in SIZES})
    theirs: dict[str, dict[str, Timing]] = {size: {} for size in SIZES}
    for who in case.peers():
        if (library := who.split()[0]) in MODULES and library not in options.peers:
            continue
        patience = max(LEAST_SECONDS, MOST_RATIO * ours["large"].seconds)
        allowed = min(patience, MARGIN * fastest(theirs["large"].values()))
        timings = attempt(task, who, options, {"large": allowed})
        for size in SIZES:
            theirs[size][who] = timings[size]
    return {size: {"svmlab": ours[size], **theirs[size]} for size in SIZES}


def _library(
    case: Case,
    paths: Mapping[str, Path],
    ours: Mapping[str, Any],
    watch: Watch,
    who: str,
    options: Options,
) -> None:
    """The small input comes first, and so warms up for the large one."""
    for size, path in paths.items():
        own = replace(watch, most_repeats=min(watch.most_repeats, REPEATS[size]))
        own(size, *case.job(who, path, ours.get(size), options))
