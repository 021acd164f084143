"""How many cores and how much memory svmlab takes when it is not told."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

import joblib
import psutil

_cpu_count = cache(joblib.cpu_count)
_limit: ContextVar[int | None] = ContextVar("limit", default=None)


def available_cores() -> int:
    """The cores that this process may use, given its affinity and any container quota.

    OMP_NUM_THREADS lowers it. joblib and Dask set that in their workers, so a fit inside their
    parallel loops takes its share only.
    """
    share = os.environ.get("OMP_NUM_THREADS", "")
    cores = _limit.get() or _cpu_count()
    return min(cores, int(share)) if share.isdigit() and int(share) > 0 else cores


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
    """Half of the memory that is available now, in bytes."""
    return psutil.virtual_memory().available // 2


def budget_share(budget: int, n_jobs: int) -> int:
    """The bytes for each of many jobs: enough to be of use, and small enough for many at once."""
    useful = min(budget // 4, 32 * 2**20)
    return max(1, budget // min(n_jobs, 16), useful)
