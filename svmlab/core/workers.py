"""Threads for the engine: one level of parallelism, and a prompt end on Ctrl-C."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_team: ContextVar[tuple[ThreadPoolExecutor, int] | None] = ContextVar("team", default=None)
_cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Let `parallel_map` use this many threads. Inside a parallel task it stays at one."""
    with _one_blas_thread:
        if count == 1 or _cancelled.get() is not None:
            yield
            return
        with ThreadPoolExecutor(count - 1, "svmlab") as pool:
            token = _team.set((pool, count))
            try:
                yield
            finally:
                _team.reset(token)


def team_size() -> int:
    """How many tasks `parallel_map` would run at once from here."""
    team = _team.get()
    # Fits that overlap are in someone else's threads, and share the cores.
    return max(1, team[1] // _one_blas_thread.users) if team else 1


def checkpoint() -> None:
    """Long loops call this, so that they end when another thread fails or is interrupted."""
    cancelled = _cancelled.get()
    if cancelled is not None and cancelled.is_set():
        raise CancelledError


def parallel_map(task: Callable[[T], R], items: Sequence[T], most: int | None = None) -> list[R]:
    """Start the tasks in order, `most` at once, on the calling thread and its team."""
    team = _team.get()
    count = min(team_size(), len(items), most or len(items))
    results: list[Any] = [None] * len(items)
    pending = enumerate(items)

    def drain() -> None:
        for position, item in pending:
            checkpoint()
            results[position] = task(item)

    if team is None or count <= 1:
        drain()
        return results

    cancelled = threading.Event()
    failures: list[BaseException] = []

    def work() -> None:
        _team.set(None)
        _cancelled.set(cancelled)
        try:
            drain()
        except BaseException as failure:
            failures.append(failure)
            cancelled.set()

    try:
        helpers = [team[0].submit(copy_context().run, work) for _ in range(count - 1)]
        copy_context().run(work)
        wait(helpers)
    finally:
        cancelled.set()
    if failures:
        raise failures[0]
    return results


class _BlasPin:
    """Holds BLAS at one thread while any fit runs: the limit is global, and fits may overlap."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.users = 0
        self._restore = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self.users == 0:
                self._restore.enter_context(_blas().limit(limits=1))
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self.users -= 1
            if self.users == 0:
                self._restore.close()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


_one_blas_thread = _BlasPin()
