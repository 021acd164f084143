"""Every test here treats a warning that it did not ask for as a failure."""

import warnings

import pytest


@pytest.fixture(autouse=True)
def _no_unexpected_warnings():
    with warnings.catch_warnings():
        # Last in line, so that a test's own filterwarnings mark comes first.
        warnings.simplefilter("error", UserWarning, append=True)
        warnings.simplefilter("error", RuntimeWarning, append=True)
        yield
