"""Every test here fails on a warning that it did not ask for, and on a fit that never ends."""

import signal
import warnings

import pytest

# Several times what it takes to compile the engine, which any test may have to do.
HANG_CPU_SECONDS = 120


@pytest.fixture(autouse=True)
def _no_unexpected_warnings():
    with warnings.catch_warnings():
        # Last in line, so that a test's own filterwarnings mark comes first.
        warnings.simplefilter("error", UserWarning, append=True)
        warnings.simplefilter("error", RuntimeWarning, append=True)
        yield


@pytest.fixture(autouse=hasattr(signal, "setitimer"))
def _no_hang():
    def give_up(*_):
        pytest.fail(f"no end within {HANG_CPU_SECONDS} CPU seconds")

    previous = signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, HANG_CPU_SECONDS)
    yield
    signal.setitimer(signal.ITIMER_PROF, 0)
    signal.signal(signal.SIGPROF, previous)
