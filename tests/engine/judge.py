"""Judges a fitted model from its public attributes, in extended precision, without the engine.

The problems are convex, so multipliers that are feasible and meet the KKT conditions are optimal.
"""

from itertools import combinations

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier, is_regressor

from engine.samples import outputs

# A multiplier this close to its limit, relatively, is at the limit.
AT_BOUND = 1e-9


def dense(X):
    return X.toarray() if sparse.issparse(X) else np.asarray(X)


def kernel_values(name, A, B, gamma=1.0, degree=3, coef0=0.0):
    """The textbook formulas."""
    A, B = dense(A).astype(np.longdouble), dense(B).astype(np.longdouble)
    if name == "rbf":
        return np.exp(-gamma * _squared_distances(A, B))
    if name == "linear":
        return A @ B.T
    inner = gamma * (A @ B.T) + coef0
    return np.tanh(inner) if name == "sigmoid" else inner**degree


def gamma_of(model, X, weights):
    if model.gamma != "scale":
        return 1 / X.shape[1] if model.gamma == "auto" else model.gamma
    mean = np.average(X.mean(axis=1), weights=weights)
    variance = np.average(((X - mean) ** 2).mean(axis=1), weights=weights)
    return 1 / (X.shape[1] * variance) if np.ptp(X[weights > 0]) else 1.0


def violation(model, X, y, weights=None):
    """How far the model is from optimal, in the units that `tol` is a share of."""
    rows, weights = dense(X), np.ones(X.shape[0]) if weights is None else np.asarray(weights, float)
    K = _against_support(model, rows, weights)
    table = dense(model.dual_coef_).astype(np.longdouble)
    if is_classifier(model):
        return _of_classifier(model, X, np.asarray(y), weights, K, table)
    beta = np.zeros(len(rows), np.longdouble)
    beta[model.support_] = table[0]
    f, mismatch = _with_bias(K @ table[0], outputs(model, X))
    used = weights > 0
    assert not beta[~used].any()
    if is_regressor(model):
        worst = _of_regressor(model, beta[used], (y - f)[used], weights[used])
        return float(max(worst, mismatch) / (np.std(y[used]) or 1.0))
    assert abs(beta.sum() / (model.nu * weights.sum()) - 1) < 1e-9
    unit = beta.sum() * np.ptp(K) or 1
    # The boundary is moved out by up to the tolerance, so that rows on it are inliers.
    return float(max(_misses(beta[used], weights[used], -f[used]) / 2, mismatch) / unit)


def assert_optimal(model, X, y, weights=None):
    assert model.stop_reason_ == model.certificate_.stop_reason == "optimal"
    assert violation(model, X, y, weights) <= 1.05 * model.tol


def _squared_distances(A, B):
    total = np.zeros((len(A), len(B)), np.longdouble)
    for a, b in zip(A.T, B.T, strict=True):
        total += np.subtract.outer(a, b) ** 2
    return total


def _against_support(model, X, weights):
    """K(X, support vectors), less terms that only move the bias where multipliers sum to zero."""
    gamma, X = gamma_of(model, X, weights), X.astype(np.longdouble)
    balanced = is_classifier(model) or is_regressor(model)
    if balanced and model.kernel == "rbf":
        return np.expm1(-gamma * _squared_distances(X, X[model.support_]))
    if balanced and model.kernel == "linear":
        X = X - np.median(X, axis=0)
    return kernel_values(model.kernel, X, X[model.support_], gamma, model.degree, model.coef0)


def _with_bias(sums, predicted):
    """The expansion with the model's bias, and how far the model's own values are from that."""
    f = sums + np.median(predicted - sums)
    return f, (np.abs(f - predicted) - 1e-6 * np.abs(sums - np.median(sums))).max()


def _misses(alpha, limits, shortfalls):
    """A row short of its margin needs a multiplier at the limit, and one beyond it needs none."""
    assert (alpha >= 0).all()
    assert (alpha <= limits * (1 + AT_BOUND)).all()
    short = shortfalls[alpha < limits * (1 - AT_BOUND)].max(initial=0)
    return max(short, -shortfalls[alpha > 0].min(initial=0))


def _of_classifier(model, X, y, weights, K, table):
    codes, n_classes = np.searchsorted(model.classes_, y), len(model.classes_)
    weights = weights * model.class_weight_[codes]
    assert (weights[model.support_] > 0).all()
    shape, model.decision_function_shape = model.decision_function_shape, "ovo"
    # With two classes, every sign speaks for the second. With more, for the first of each pair.
    flip = -1 if n_classes == 2 else 1
    values = flip * model.decision_function(X).reshape(len(y), -1)
    model.decision_function_shape = shape
    owners, worst = codes[model.support_], 0.0
    for pair, (a, b) in enumerate(combinations(range(n_classes), 2)):
        own = np.isin(codes, (a, b)) & (weights > 0)
        if len(set(codes[own])) < 2:
            continue
        coefficients = flip * (table[b - 1] * (owners == a) + table[a] * (owners == b))
        beta = np.zeros(len(y), np.longdouble)
        beta[model.support_] = coefficients
        mass, signs = np.abs(beta).sum(), np.where(codes[own] == a, 1, -1)
        assert abs(beta.sum()) <= 1e-9 * mass
        # A nu-classifier is the plain one at the C that makes its multipliers' share nu.
        C = model.C if hasattr(model, "C") else mass / (model.nu * weights[own].sum())
        f, mismatch = _with_bias(K[own] @ coefficients, values[own, pair])
        worst = max(worst, mismatch, _misses(signs * beta[own], C * weights[own], 1 - signs * f))
    return float(worst)


def _of_regressor(model, beta, errors, weights):
    sizes, limits = np.abs(beta), model.C * weights
    assert abs(beta.sum()) <= 1e-9 * max(sizes.sum(), hasattr(model, "nu") * limits.sum())
    distances = np.where(beta == 0, np.abs(errors), np.sign(beta) * errors)
    if hasattr(model, "epsilon"):
        return _misses(sizes, limits, distances - model.epsilon)
    # nu caps the multipliers' sum, and the tube has a width only if that cap is reached.
    share = sizes.sum() / (model.nu * limits.sum())
    assert share <= 1 + AT_BOUND
    least = distances[sizes < limits * (1 - AT_BOUND)].max(initial=0)
    most = distances[sizes > 0].min(initial=np.inf)
    epsilon = max(0, (least + most) / 2) if share > 1 - AT_BOUND else 0
    return _misses(sizes, limits, distances - epsilon)
