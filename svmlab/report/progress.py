"""How far a run has come: a bar on a terminal, and plain, rare lines anywhere else."""

import multiprocessing
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from svmlab.study.printable import printable
from svmlab.study.study import OnStage

SECONDS_BETWEEN_LINES = 30.0


@contextmanager
def progress(title: str) -> Iterator[OnStage]:
    """The bar leaves no trace. Jobs that run side by side cannot share it, and write lines."""
    console, clock = Console(stderr=True), _Clock()
    if not console.is_terminal or multiprocessing.parent_process():

        def write(stage: str, done: int, total: int) -> None:
            left = clock.left(stage, done, total)
            if clock.is_line_due():
                count = f", {done:,} of {total:,} fits" if total else ""
                line = f"{title}: {stage}{count}{', ' * bool(left)}{left}"
                print(printable(line), file=sys.stderr, flush=True)

        yield write
        return
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[left]}"),
    )
    with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(printable(title), total=None, left="")
        yield lambda stage, done, total: bar.update(
            task,
            description=printable(f"{title}: {stage}"),
            completed=done,
            total=total or None,
            left=clock.left(stage, done, total),
        )


class _Clock:
    def __init__(self) -> None:
        self._last_line = self._began = time.monotonic()
        self._batch, self._done_before = ("", 0), 0

    def left(self, stage: str, done: int, total: int) -> str:
        """Of the fits that are due so far: a search may go on to propose more."""
        now = time.monotonic()
        if (stage, total) != self._batch or done < self._done_before:
            self._batch, self._began, self._done_before = (stage, total), now, done
        if not self._done_before < done < total:
            return ""
        seconds = (now - self._began) * (total - done) / (done - self._done_before)
        return f"about {timedelta(seconds=round(seconds))} left"

    def is_line_due(self) -> bool:
        if is_due := (now := time.monotonic()) - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
        return is_due
