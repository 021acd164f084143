"""hydra/launcher=joblib: calls in worker processes that never outlive the command."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TypeVar

from svmlab.core.errors import UserError
from svmlab.tracking.tracker import TRACKER

T = TypeVar("T")

WATCH_SECONDS = 0.2


def side_by_side(calls: list[Callable[[], T]], count: int) -> Iterator[T]:
    """The results in order, from `count` processes."""
    from joblib import Parallel, delayed

    # Each worker has a logging process of its own.
    TRACKER.stop()
    placed = (delayed(_call_for)(os.getpid(), Path.cwd(), call) for call in calls)
    try:
        yield from Parallel(count, return_as="generator", batch_size=1)(placed)
    except RuntimeError as error:  # joblib's own kinds, as when the system kills a worker.
        raise UserError(f"A job's process ended early: {str(error).splitlines()[0]}") from error


def _call_for(parent: int, directory: Path, call: Callable[[], T]) -> T:
    _watch(parent)
    os.chdir(directory)
    TRACKER.launch()
    return call()


@cache
def _watch(parent: int) -> None:
    # Where it cannot start processes, joblib makes the calls in the command's own.
    if os.getpid() != parent:
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """After kill -9, joblib's workers would go on, and hold the folders that a resume needs."""
    while os.getppid() == parent:
        time.sleep(WATCH_SECONDS)
    os._exit(1)
