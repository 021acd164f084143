"""The unit of a search's results: one candidate on one split."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection._validation import _fit_and_score
from sklearn.pipeline import Pipeline

from svmlab.core.arrays import Indices
from svmlab.core.workers import threads
from svmlab.estimators.base import BaseSVM

# Where shared work meets bad input, its cells are fitted alone, and fail as GridSearchCV's would.
BAD_INPUT = (ValueError, TypeError)


@dataclass(frozen=True, eq=False)
class Search:
    """What stays the same for all of a search's cells."""

    estimator: Any
    X: Any
    y: Any
    splits: list[tuple[Indices, Indices]]
    fit_params: dict[str, Any]
    scoring: Any
    scorer: Callable[..., Any]
    score_params: dict[str, Any]
    error_score: Any
    return_train_score: bool
    config: dict[str, Any]
    """scikit-learn's, which each thread and process has for itself."""

    @property
    def scorer_names(self) -> dict[str | None, Any]:
        """Each scorer, as the user gave it, by its key in the results. A lone one has none."""
        if isinstance(self.scoring, list | tuple | set):
            return {name: name for name in self.scoring}
        return self.scoring if isinstance(self.scoring, dict) else {None: self.scoring}


Cell = tuple[int, int]
"""A candidate's number, and a split's."""

Outcome = dict[str, Any]
"""The dict that scikit-learn's searches keep for a fit, plus n_support, margin and stop_reason."""

Outcomes = dict[Cell, Outcome]
Finish = Callable[[Outcomes], None]
"""Told the outcomes of each chain, or of each cell that is fitted alone, as it ends."""


def fit_alone(search: Search, params: dict[str, Any], cell: Cell) -> Outcomes:
    """One cell, exactly as GridSearchCV would do it, errors and all."""
    train, test = search.splits[cell[1]]
    with steady_sums(search.estimator), config_context(**search.config):
        outcome = _fit_and_score(
            clone(search.estimator),
            search.X,
            search.y,
            scorer=search.scorer,
            train=train,
            test=test,
            verbose=0,
            parameters=params,
            fit_params=search.fit_params,
            score_params=search.score_params,
            return_train_score=search.return_train_score,
            return_times=True,
            return_estimator=True,
            error_score=search.error_score,
        )
    model = last_step(outcome.pop("estimator"))
    outcome |= {
        "n_support": len(model.support_) if hasattr(model, "support_") else math.nan,
        "margin": getattr(model, "margin_", math.nan),
        "stop_reason": getattr(model, "stop_reason_", None),
    }
    return {cell: outcome}


def steady_sums(estimator: Any) -> AbstractContextManager[None]:
    """BLAS rounds differently on each number of threads. svmlab's SVMs see to that themselves."""
    return nullcontext() if isinstance(last_step(estimator), BaseSVM) else threads(1)


def last_step(estimator: Any) -> Any:
    return estimator.steps[-1][1] if type(estimator) is Pipeline else estimator
