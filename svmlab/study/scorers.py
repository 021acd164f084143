"""Any scikit-learn scorer, applied to responses that are already in hand."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer
from sklearn.utils.metaestimators import available_if

from svmlab.core.arrays import Floats, Indices
from svmlab.estimators.rank_scores import RANK_SCORERS
from svmlab.study.model import Targets
from svmlab.study.responses import Responses


def scoring(scorer: str) -> Any:
    """What a sweep takes for this name."""
    return RANK_SCORERS.get(scorer, scorer)


def needs_probabilities(scorer: str | None) -> bool:
    return scorer is not None and _responses_of(scorer) == {"predict_proba"}


def apply_scorer(scorer: str, responses: Responses, classes: Targets | None) -> float:
    """Predictions are pooled. A score of decision values is the mean over the parts that have one.

    Raises ValueError or AttributeError where the scorer does not suit the rows or the model.
    """
    parts = [responses] if "predict" in _responses_of(scorer) else list(responses.by_part())
    scores, sizes = [], []
    for part in parts:
        weights = {"sample_weight": part.weights} if np.ptp(part.weights) else {}
        rows, replay = np.arange(len(part.y)), _Replay(part, classes)
        with warnings.catch_warnings(action="ignore"):
            score = get_scorer(scorer)(replay, rows, part.y, **weights)
        if np.isfinite(score):
            scores.append(score)
            sizes.append(part.weights.sum())
    if not scores:
        raise ValueError("it is not defined on so few rows of each class")
    return float(np.average(scores, weights=sizes))


def _responses_of(scorer: str) -> set[str]:
    methods = get_scorer(scoring(scorer))._response_method
    return {methods} if isinstance(methods, str) else set(methods)


class _Replay(BaseEstimator):
    """Stands in for the fitted model. Its rows are positions in the responses."""

    def __init__(self, responses: Responses, classes: Targets | None) -> None:
        self.responses, self.classes_ = responses, classes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.classes_ is None else "classifier"
        return tags

    def predict(self, rows: Indices) -> Targets:
        return self.responses.predicted[rows]

    @available_if(lambda self: self.responses.decisions is not None)
    def decision_function(self, rows: Indices) -> Floats:
        assert self.responses.decisions is not None
        values = self.responses.decisions[rows]
        return values[:, 1] if values.shape[1] == 2 else values

    @available_if(lambda self: self.responses.probabilities is not None)
    def predict_proba(self, rows: Indices) -> Floats:
        assert self.responses.probabilities is not None
        return self.responses.probabilities[rows]
