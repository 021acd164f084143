"""Numerically hard problems of any size. Each function makes one kind from a random generator."""

from typing import Any, NamedTuple

import numpy as np

from svmlab import SVC, SVR, NuSVC, NuSVR, OneClassSVM

KINDS = {}


class Problem(NamedTuple):
    model: Any
    X: Any
    y: Any
    weights: Any = None


def kind(function):
    KINDS[function.__name__] = function
    return function


def overlapping(rng, n, n_features=3, noise=0.8):
    X = rng.normal(size=(n, n_features))
    return X, (X.sum(axis=1) / n_features**0.5 + noise * rng.normal(size=n) > 0).astype(int)


def curve(rng, n):
    X = rng.uniform(-2, 2, size=(n, 2))
    return X, np.cos(2 * X[:, 0]) + X[:, 1] / 2 + rng.normal(size=n) / 6


@kind
def large_columns(rng, n):
    X, y = overlapping(rng, n)
    return Problem(SVC(kernel="linear"), 7e3 * X, y)


@kind
def columns_of_every_size(rng, n):
    X, y = overlapping(rng, n, 5, noise=0.3)
    return Problem(SVC(kernel="linear"), X * [1, 20, 400, 8e3, 1e5], y)


@kind
def columns_of_every_size_in_regression(rng, n):
    X, y = curve(rng, n)
    return Problem(SVR(kernel="linear"), X * [3e4, 1], y)


@kind
def quadratic_on_large_columns(rng, n):
    X, y = overlapping(rng, n, 2)
    return Problem(SVC(kernel="poly", degree=2, gamma=1e-4, coef0=1), 6e3 * X, y)


@kind
def cubic_on_huge_separable_columns(rng, n):
    X, y = overlapping(rng, n, 2, noise=0)
    return Problem(SVC(kernel="poly", gamma=1, coef0=1), 1e5 * (X + y[:, None] + 5), y)


@kind
def quadratic_with_a_large_constant_column(rng, n):
    X, y = overlapping(rng, n, 1, noise=0)
    X = np.column_stack([X[:, 0] + 2 * y, np.full(n, 4e4)])
    return Problem(SVC(kernel="poly", degree=2, gamma=1), X, y)


@kind
def rank_one_kernel_with_near_twins(rng, n):
    X, y = overlapping(rng, n, 1)
    X[: n // 6], y[: n // 6] = X[-(n // 6) :] + 3e-5, 1 - y[-(n // 6) :]
    return Problem(SVC(kernel="poly", gamma=0.1, C=300), 2 * X + 15, y)


@kind
def high_degree(rng, n):
    return Problem(SVC(kernel="poly", degree=7, gamma=1, coef0=1), *overlapping(rng, n, 2))


@kind
def timestamps_under_rbf(rng, n):
    X, y = overlapping(rng, n, 2)
    return Problem(SVC(gamma=0.3, C=20), X * [4, 1] + [1.9e9, 0], y)


@kind
def timestamps_under_linear(rng, n):
    X, y = overlapping(rng, n)
    return Problem(SVC(kernel="linear"), np.add(X, [0, 1.9e9, 0]), y)


@kind
def tiny_width_in_far_clusters(rng, n):
    X, y = overlapping(rng, n, 2)
    centres = rng.uniform(-50, 50, size=(5, 2))[np.arange(n) % 5]
    return Problem(SVC(gamma=2e11, C=10), centres + 2e-6 * X, y)


@kind
def huge_width(rng, n):
    return Problem(SVC(gamma=1e-12, C=3e11), *overlapping(rng, n))


@kind
def one_far_outlier(rng, n):
    X, y = overlapping(rng, n)
    X[n // 3] = 1e8
    return Problem(SVC(gamma=0.5, C=10), X, y)


@kind
def tiny_C(rng, n):
    return Problem(SVC(C=1e-9), *overlapping(rng, n))


@kind
def tiny_C_on_large_columns(rng, n):
    X, y = overlapping(rng, n)
    return Problem(SVC(kernel="linear", C=1e-9), 3e4 * X, y)


@kind
def huge_C(rng, n):
    return Problem(SVC(gamma=0.3, C=3e7), *overlapping(rng, n, 2))


@kind
def thin_margin(rng, n):
    X, y = overlapping(rng, n, 2, noise=0)
    X[:8] -= X[:8].mean(axis=1, keepdims=True)
    return Problem(SVC(kernel="linear", C=1e11), X + 6e-5 * (2 * y[:, None] - 1), y)


@kind
def thin_hard_margin(rng, n):
    return thin_margin(rng, n)._replace(model=SVC(kernel="linear", C=np.inf))


@kind
def copies(rng, n):
    X, y = overlapping(rng, n // 5)
    picks = rng.integers(len(y), size=n)
    return Problem(SVC(gamma=0.7, C=200), X[picks], y[picks])


@kind
def copies_that_disagree(rng, n):
    X, y = overlapping(rng, n, noise=0)
    X[: n // 5], y[: n // 5] = X[-(n // 5) :], 1 - y[-(n // 5) :]
    return Problem(SVC(gamma=0.7, C=1e6), X, y)


@kind
def lone_positive(rng, n):
    return Problem(SVC(gamma=0.7, C=300), rng.normal(size=(n, 3)), np.arange(n) == n // 2)


@kind
def every_row_the_same(rng, n):
    return Problem(SVC(), np.full((n, 2), 0.3), rng.random(n) < 0.3)


@kind
def misleading_rows_of_no_weight(rng, n):
    X, y = overlapping(rng, n)
    ignored = rng.random(n) < 0.15
    return Problem(SVC(C=5), X * (1 + 9 * ignored[:, None]), y ^ ignored, 1.0 - ignored)


@kind
def weights_of_every_size(rng, n):
    return Problem(SVC(kernel="linear"), *overlapping(rng, n), 10 ** rng.uniform(-6, 6, n))


@kind
def more_columns_than_rows(rng, n):
    n = min(n, 610)  # The judge's time grows with the cube.
    X = rng.normal(size=(n, n + 20))
    return Problem(SVC(kernel="linear"), X, np.arange(n) % 8 == 0)


@kind
def constant_columns(rng, n):
    X, y = overlapping(rng, n)
    return Problem(SVC(kernel="linear"), np.hstack([X, np.tile([0, 1, 73301], (n, 1))]), y)


@kind
def every_multiplier_bounded(rng, n):
    return Problem(SVC(C=0.1 / n), rng.normal(size=(n, 2)), np.arange(n) % 2)


@kind
def many_classes_on_unscaled_columns(rng, n):
    X = rng.normal(size=(n, 3))
    y = (X + rng.normal(size=X.shape) / 2).argmax(axis=1)
    return Problem(SVC(kernel="linear", C=10), X * [1, 100, 1e4], y)


@kind
def targets_far_from_zero(rng, n):
    X, y = curve(rng, n)
    return Problem(SVR(C=20, epsilon=0.02), X, y + 3e7)


@kind
def tiny_targets(rng, n):
    X, y = curve(rng, n)
    return Problem(SVR(C=1e-5, epsilon=1e-7), X, 1e-6 * y)


@kind
def huge_targets(rng, n):
    X, y = curve(rng, n)
    return Problem(NuSVR(C=1e9), X, 1e8 * y)


@kind
def no_tube(rng, n):
    return Problem(SVR(C=60, epsilon=0), *curve(rng, n))


@kind
def constant_targets(rng, n):
    return Problem(SVR(), rng.normal(size=(n, 2)), np.full(n, -2.7))


@kind
def singular_regression(rng, n):
    t = rng.integers(-4, 5, size=n).astype(float)
    return Problem(SVR(kernel="linear", C=30), np.column_stack([t, -t, 0 * t]), 2 * t - 5)


@kind
def nu_regression_that_fits_exactly(rng, n):
    X = rng.normal(size=(n, 3))
    return Problem(NuSVR(kernel="linear", C=100, nu=0.9), X, X @ [1, -2, 0.5])


@kind
def nu_at_its_limit(rng, n):
    X, y = rng.normal(size=(n, 2)), np.arange(n) % 3 == 0
    return Problem(NuSVC(nu=2 * y.mean() - 1e-7), X + y[:, None], y)


@kind
def small_nu_on_overlapping_classes(rng, n):
    return Problem(NuSVC(nu=0.3, gamma=1), *overlapping(rng, n))


@kind
def one_class_with_copies_and_outliers(rng, n):
    X = rng.normal(size=(n // 2, 2))[rng.integers(n // 2, size=n)]
    X[:4] *= 300
    return Problem(OneClassSVM(gamma=0.3, nu=0.17), X, None)


@kind
def one_class_with_tiny_nu(rng, n):
    return Problem(OneClassSVM(gamma=0.4, nu=3e-6), rng.random((n, 3)), None)


@kind
def one_class_with_a_wide_kernel(rng, n):
    return Problem(OneClassSVM(gamma=1e-7, nu=0.2), rng.normal(size=(n, 3)), None)


@kind
def one_class_with_a_nearly_constant_kernel(rng, n):
    return Problem(OneClassSVM(gamma=1e-10, nu=0.2), rng.normal(size=(n, 3)), None)
