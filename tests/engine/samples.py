"""Data for the engine's tests, and the estimators that take it."""

import lzma
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.datasets import load_svmlight_file

from svmlab import SVC, SVR, NuSVC, NuSVR, OneClassSVM

TESTS = Path(__file__).resolve().parents[1]
SHARED = TESTS.parent.parent / "shared"
ESTIMATORS = [SVC, NuSVC, SVR, NuSVR, OneClassSVM]
# A fit is polished up to 300 rows, holds its whole matrix up to 600, and starts in float32 beyond.
# Past 3,000 rows, or with a small cache, it solves a subset at a time.
SIZES = {"polished": 90, "whole": 360, "lazy": 720}
HANG_SECONDS = 600

every_estimator = pytest.mark.parametrize("make", ESTIMATORS)
every_size = pytest.mark.parametrize("n", SIZES.values(), ids=SIZES)


def shared(name):
    """A path in the folder of public data beside the checkout. Skips the test without it."""
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/{name} is absent")
    return SHARED / name


@cache
def public(name, n_features=None):
    """A LIBSVM file, as a dense array and its labels."""
    path = shared(f"data/libsvm/{name}")
    with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as file:
        X, y = load_svmlight_file(file, n_features=n_features)
    return X.toarray(), y


def clouds(n, n_classes=2, n_features=3, apart=1.5, seed=0):
    """Equal Gaussian classes in random order, each shifted along an axis of its own."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) % n_classes
    return rng.normal(size=(n, n_features)) + apart * np.eye(n_classes, n_features)[y], y


def wave(n, n_features=3, seed=0):
    """A smooth function and a little noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, n_features))
    return X, np.sin(X[:, 0]) + X[:, -1] / 2 + rng.normal(size=n) / 5


def sample_for(make, n, n_classes=2, n_features=3, seed=0):
    if is_regressor(make()):
        return wave(n, n_features, seed)
    X, y = clouds(n, n_classes, n_features, seed=seed)
    # Off the origin, where a one-class model with a dot-product kernel is degenerate.
    return (X, y) if is_classifier(make()) else (X + 2, y)


def outputs(model, X):
    """The real-valued function that a model computes."""
    return model.predict(X) if is_regressor(model) else model.decision_function(X)


def python(*arguments, **options):
    """Run a new interpreter that can import these helpers."""
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(TESTS)]))
    environment = os.environ | {"PYTHONPATH": path} | options.pop("env", {})
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=environment,
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
        **options,
    )
