"""From what a user hands over to rows in the form that a kernel's `input` names."""

from typing import Any

import numpy as np
from scipy import sparse

from svmlab.core.arrays import Floats, Rows
from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input

OBJECT_INPUTS = frozenset({Input.STRINGS, Input.TREES, Input.SETS})


def as_rows(kind: Input, X: Any) -> Rows:
    """A float matrix, or a new 1-D array of objects."""
    if kind not in OBJECT_INPUTS:
        return (
            sparse.coo_array(X, dtype=float).tocsr() if sparse.issparse(X) else np.asarray(X, float)
        )
    if isinstance(X, str | bytes) or sparse.issparse(X) or not hasattr(X, "__len__"):
        raise UserError(f"This kernel takes a list of {kind}, not {type(X).__name__}.")
    if not len(X):
        raise UserError(f"This kernel needs one or more {kind}, and the list is empty.")
    # Iterating over a data frame would give its column names.
    items = np.asarray(X) if hasattr(X, "shape") else X
    if getattr(items, "shape", ())[1:] == (1,):
        items = items[:, 0]
    rows = np.empty(len(items), object)
    for number, item in enumerate(items):
        rows[number] = _as_set(number, item) if kind is Input.SETS else _as_text(number, item, kind)
    if kind is Input.SETS and len(widths := {each.shape[1] for each in rows}) > 1:
        raise UserError(
            f"Every vector needs the same features, and some have {min(widths)}, "
            f"some {max(widths)}."
        )
    return rows


def _as_text(number: int, item: Any, kind: Input) -> str:
    if not isinstance(item, str):
        raise UserError(
            f"This kernel compares {kind}, so each row must be one str. "
            f"X[{number}] is of type {type(item).__name__}."
        )
    return str(item)


def _as_set(number: int, item: Any) -> Floats:
    try:
        vectors = np.array(item, float, order="C")
    except (TypeError, ValueError):
        vectors = np.empty(0)
    if vectors.ndim != 2 or not vectors.shape[1]:
        raise UserError(
            "This kernel compares sets of vectors, so each row must be a 2-D array of numbers, "
            f"a vector to a line. X[{number}] is not."
        )
    if not np.isfinite(vectors).all():
        raise UserError(f"The set X[{number}] contains NaN or infinity.")
    return vectors
