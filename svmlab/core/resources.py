"""How many cores and how much memory svmlab takes when it is not told."""

import multiprocessing
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

import joblib
import psutil

_cpu_count = cache(joblib.cpu_count)
_limit: ContextVar[int | None] = ContextVar("limit", default=None)


def available_cores() -> int:
    """The cores that this process may use, given its affinity and any container quota.

    Inside someone else's parallel loop it is this worker's share: OMP_NUM_THREADS, which joblib
    and Dask set, or else one core for a process of `multiprocessing`.
    """
    share, cores = os.environ.get("OMP_NUM_THREADS", ""), _limit.get() or _cpu_count()
    if share.isdigit() and int(share) > 0:
        return min(cores, int(share))
    return 1 if multiprocessing.parent_process() and not _limit.get() else cores


@contextmanager
def core_limit(cores: int) -> Iterator[None]:
    """Count only this many cores as available, for whatever fits inside."""
    token = _limit.set(cores)
    try:
        yield
    finally:
        _limit.reset(token)


def thread_count(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does, except that None means every available core."""
    if n_jobs is None:
        return available_cores()
    return n_jobs if n_jobs > 0 else max(1, available_cores() + 1 + n_jobs)


def default_memory() -> int:
    """Half of the memory that is available now, in bytes, rounded down by up to a third.

    The budget sets the solver's block sizes, and so a result's last digits. Rounding keeps it the
    same from one run to the next.
    """
    available = psutil.virtual_memory().available
    # psutil sees the machine, and not a container's limit.
    with suppress(OSError, ValueError):
        available = min(available, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    step = 1 << max(0, available.bit_length() - 3)
    return available // 2 // step * step


def budget_share(budget: int, n_jobs: int) -> int:
    """The bytes for each of many jobs: enough to be of use, and small enough for many at once."""
    useful = min(budget // 4, 32 * 2**20)
    return max(1, budget // min(n_jobs, 16), useful)
