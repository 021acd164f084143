"""Ctrl-C ends a fit or a sweep on two threads, and leaves the process as it was."""

import signal
import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from engine.judge import assert_optimal
from engine.samples import clouds, python
from svmlab import SVC, SweepCV

# Each job needs minutes. The CPU limit is far beyond any prompt end, and far short of that.
CPU_SECONDS = 30


def long_jobs():
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(150_000, 12)), rng.integers(6, size=150_000)
    grid = {"C": np.logspace(0, 6, 30), "gamma": np.logspace(-3, -1, 200)}
    sweep = SweepCV(SVC(), grid, n_jobs=2)
    return {
        "columns": lambda: SVC(C=1e3, n_jobs=2).fit(X, labels % 2),
        "pairs": lambda: SVC(C=1e3, n_jobs=2).fit(X, labels % 3),
        "sweep": lambda: sweep.fit(X[:2000], labels[:2000] % 2),
    }


def interrupt_each_job():
    import resource
    import time

    X, y = clouds(700)
    SweepCV(SVC(), {"gamma": [0.1, 1]}, n_jobs=2).fit(X, y)
    jobs, pools = long_jobs(), threadpool_info()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + CPU_SECONDS,) * 2)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name, job in jobs.items():
        timer = threading.Timer(1, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            job()
        timer.join()
        assert threading.active_count() == 1
        assert threadpool_info() == pools
        assert_optimal(SVC(n_jobs=2).fit(X, y), X, y)
        print(name)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_ends_long_work_and_the_next_fit_is_right():
    done = python("-c", "from engine.test_interrupts import *; interrupt_each_job()")
    assert done.stdout.split() == ["columns", "pairs", "sweep"], done.stderr
