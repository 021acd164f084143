"""What a search learns about one point."""

from dataclasses import dataclass
from typing import Any

from svmlab.core.solution import StopReason


@dataclass(frozen=True)
class Trial:
    """Means over the folds, and each fold's stop reason.

    `n_support` and `margin` are NaN for a fit that failed, or an estimator that has neither.
    `rows` is the size of the subsample, where a search narrows on several.
    """

    params: dict[str, Any]
    score: float
    score_std: float
    n_support: float
    margin: float
    stop_reasons: tuple[StopReason, ...]
    rows: int | None = None
