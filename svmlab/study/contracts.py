"""What svmlab relies on in a kernel, a solver and a tuning strategy, as checks that can be run."""

import json
import math
from contextlib import suppress
from typing import Any

import numpy as np

from svmlab.core.axis import Axis
from svmlab.core.errors import UserError
from svmlab.core.kernel import Kernel
from svmlab.core.solver import Solver
from svmlab.estimators.classifiers import SVC
from svmlab.registry import describe, from_description
from svmlab.search.strategy import TuningStrategy
from svmlab.search.trial import Trial

MOST_BATCHES = 200
AXES = (Axis("C", (0.25, 1.0, 4.0), (2.0**-10, 2.0**15)), Axis("sigma", (4.0, 1.0), (0.01, 100.0)))


class Broken(Exception):
    """A plugin does not keep its contract."""


def require(condition: Any, problem: str) -> None:
    if not condition:
        raise Broken(problem)


def check_kernel(kernel: Kernel, X: Any) -> None:
    """X holds a few dozen rows of the kind that the kernel takes."""
    n_rows = X.shape[0]
    kernel = kernel.resolved(X, np.ones(n_rows))
    K = np.asarray(kernel.block(X, X), float)
    require(K.shape == (n_rows, n_rows), f"block gave the shape {K.shape} for {n_rows} rows")
    require(np.isfinite(K).all(), "block gave values that are not finite")
    error = 1e-8 * np.abs(K).max()
    require(np.allclose(K, K.T, 0, error), "K(x, z) is not K(z, x)")
    part = np.asarray(kernel.block(X[:3], X[2:9]))
    is_same = part.shape == K[:3, 2:9].shape and np.allclose(part, K[:3, 2:9], 0, error)
    require(
        is_same, "K(x, z) depends on the other rows of its block. Learn from rows in `resolved`"
    )
    if kernel.positive_semidefinite:
        least = np.linalg.eigvalsh(K)[0]
        require(least > -n_rows * error, f"it claims to be semidefinite, with eigenvalue {least:g}")
    try:
        hash(kernel)
        saved = json.loads(json.dumps(describe(kernel)))
    except TypeError as problem:
        raise Broken(f"its fields must be frozen, and plain enough for JSON: {problem}") from None
    restored = from_description(Kernel, saved)  # type: ignore[type-abstract]
    require(np.allclose(restored.block(X, X), K, 0, error), "its fields alone do not rebuild it")
    for axis in kernel.axes(X):
        for value in axis.values:
            changed = kernel.replace(**{axis.name: value}).block(X[:3], X[:3])
            require(np.isfinite(changed).all(), f"it is not finite at {axis.name}={value:g}")


def check_solver(solver: Solver) -> None:
    """On XOR, K = 8 I + 1 and every multiplier is 1/8. Elsewhere `smo` gives the answer."""
    X, y = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [-1, 1, 1, -1]
    xor = SVC(C=10, kernel="polynomial", degree=2, gamma=1, coef0=1, solver=solver).fit(X, y)
    require(xor.predict(X).tolist() == y, "it does not separate XOR")
    if not solver.optimises:
        return
    require(math.isclose(xor.margin_, math.sqrt(2), rel_tol=0.01), "XOR's margin is not sqrt(2)")
    random = np.random.default_rng(0)
    labels = np.arange(40) % 2
    rows = random.standard_normal((40, 2)) + labels[:, None]
    for kernel in ("linear", "rbf"):
        own, exact = (
            SVC(kernel=kernel, solver=each, tol=1e-8).fit(rows, labels) for each in (solver, "smo")
        )
        require(own.stop_reason_ == "optimal", f"with kernel={kernel} it ended {own.stop_reason_}")
        gap = np.abs(own.decision_function(rows) - exact.decision_function(rows)).max()
        require(gap < 0.05, f"with kernel={kernel} its decision values are {gap:.2g} off")


def check_strategy(strategy: TuningStrategy) -> None:
    # The user may have pinned every setting.
    with suppress(UserError):
        strategy.propose((), [])
    first = _search(strategy)
    require(first == _search(strategy), "the same scores gave different points: resume needs one")
    require(all(first.count(point) == 1 for point in first), "it proposes a point twice")


def _search(strategy: TuningStrategy) -> list[dict[str, float]]:
    """Against made-up scores, which peak where every setting is 2."""
    trials: list[Trial] = []
    for _ in range(MOST_BATCHES):
        if not (batch := strategy.propose(AXES, trials)):
            return [trial.params for trial in trials]
        for point in batch:
            known = {*(axis.name for axis in AXES), *strategy.swept()}
            require(point.keys() <= known, f"{point} has a setting that is on no axis")
            distance = sum((math.log1p(abs(value)) - math.log(3)) ** 2 for value in point.values())
            trials.append(Trial(point, 1 / (1 + distance), 0.01, 10, 1.0, ()))
    raise Broken(f"it still proposes points after {MOST_BATCHES} batches")
