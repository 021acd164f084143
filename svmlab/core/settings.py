"""Checks and rules that the settings of several plugins share."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse

from svmlab.core.arrays import Floats, Rows
from svmlab.core.errors import UserError

GAMMA_RULES = ("scale", "auto")


def check_number(
    name: str,
    value: Any,
    *,
    above: float = -math.inf,
    least: float = -math.inf,
    whole: bool = False,
) -> None:
    """Refuse anything but a finite number in range."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and math.isfinite(value) and value > above and value >= least):
        limit = f" above {above:g}" if above > least else f" of at least {least:g}"
        limit = limit if max(above, least) > -math.inf else ""
        kind = "whole" if whole else "finite"
        raise UserError(f"{name} must be a {kind} number{limit}, not {value!r}.")


def check_gamma(gamma: Any) -> None:
    if isinstance(gamma, str) and gamma not in GAMMA_RULES:
        raise UserError(f"kernel.gamma must be a number, 'scale' or 'auto', not {gamma!r}.")
    if not isinstance(gamma, str):
        check_number("kernel.gamma", gamma, least=0)


def resolve_gamma(gamma: float | str, X: Rows, weights: Floats) -> float:
    """'auto' is 1 / features. 'scale' also divides by the variance of all entries of X.

    A row counts as often as its weight says.
    """
    if not isinstance(gamma, str):
        return float(gamma)
    variance = _variance(X, weights) if gamma == "scale" else 1.0
    if not math.isfinite(variance):
        raise UserError("X is so large that its variance overflows. Scale it first.")
    if 0 < variance < 1e-300:
        raise UserError("X is so small that its variance underflows. Scale it first.")
    return 1.0 / (X.shape[1] * variance) if variance > 0 else 1.0


def _variance(X: Rows, weights: Floats) -> float:
    if not weights.all():
        X, weights = X[weights > 0], weights[weights > 0]
    shares = weights / (weights.sum() * X.shape[1])
    with np.errstate(over="ignore", invalid="ignore"):
        if not sparse.issparse(X):
            # Measured from one entry, so that equal entries give exactly zero.
            deviations = X - X[0, 0]
            deviations -= (shares @ deviations).sum()
            return float(shares @ np.einsum("ij,ij->i", deviations, deviations))
        if X.nnz == X.shape[0] * X.shape[1]:
            return _variance(X.toarray(), weights)
        stored = np.diff(X.indptr)
        entry_shares = np.repeat(shares, stored)
        mean = entry_shares @ X.data
        return float(entry_shares @ (X.data - mean) ** 2 + shares @ (X.shape[1] - stored) * mean**2)
