"""The figures that a run reports for each task, and their scikit-learn scorers."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from svmlab.core.arrays import Floats
from svmlab.data.dataset import Task
from svmlab.study.model import Targets
from svmlab.study.responses import Responses
from svmlab.study.target import NORMAL, NOVEL

# The first of each is what tuning maximises unless tuning.metric says otherwise.
SCORERS: Mapping[Task, tuple[str, ...]] = {
    Task.CLASSIFICATION: ("accuracy",),
    Task.REGRESSION: ("neg_root_mean_squared_error", "r2"),
    Task.NOVELTY: ("balanced_accuracy",),
    Task.RANKING: ("ndcg", "pairwise_accuracy"),
}
SCORER_FAILURES = (ValueError, AttributeError, TypeError)
SHORT_NAMES = {"root_mean_squared_error": "rmse", "mean_absolute_error": "mae"}


def metric_name(scorer: str) -> str:
    name = scorer.removeprefix("neg_")
    return SHORT_NAMES.get(name, name)


def is_loss(scorer: str) -> bool:
    return scorer.startswith("neg_")


def as_metric(scorer: str, score: float) -> dict[str, float]:
    """Scorers negate errors so that greater is better. Metrics state them as they are."""
    return {metric_name(scorer): -score if is_loss(scorer) else score}


def prefixed(prefix: str, scores: Mapping[str, float]) -> dict[str, float]:
    return {f"{prefix}_{name}": value for name, value in scores.items()}


def score_predictions(
    task: Task,
    y: Targets,
    predicted: Targets,
    weights: Floats | None = None,
    queries: Targets | None = None,
) -> dict[str, float]:
    """The task's figures that need no decision values. Rows of weight zero do not count.

    In ranking, every query counts alike. Without `queries`, they are the second column of `y`.
    """
    weights = np.ones(len(y)) if weights is None else weights
    if not (counted := weights > 0).all():
        y, predicted, weights = (each[counted] for each in (y, predicted, weights))
    if not len(y):
        return {}
    if task is Task.REGRESSION:
        return _regression_scores(y, predicted, weights)
    if task is Task.RANKING:
        return _ranking_scores(y, predicted, None if queries is None else queries[counted])
    codes, labels = pd.factorize(y, sort=True)
    right, totals = np.bincount(codes, weights * (predicted == y)), np.bincount(codes, weights)
    recalls = (right / totals).tolist()
    overall = {
        "accuracy": float(right.sum() / totals.sum()),
        "balanced_accuracy": sum(recalls) / len(recalls),
    }
    if task is Task.CLASSIFICATION:
        return overall
    names = {NORMAL: "normal_accepted", NOVEL: "novel_rejected"}
    rates = {names[label]: recall for label, recall in zip(labels, recalls, strict=True)}
    # Without both kinds of row, a model that accepts everything would look perfect.
    return overall | rates if len(rates) == 2 else rates


def scores_of(task: Task, said: Responses) -> dict[str, float]:
    return score_predictions(task, said.y, said.predicted, said.weights, said.queries)


def class_aucs(responses: Responses, classes: Targets) -> Floats:
    """For each class, the chance that one of its rows outscores a row of any other."""
    wins, pairs = np.zeros((2, len(classes)))
    for part in responses.by_part() if responses.class_scores is not None else ():
        assert part.class_scores is not None
        for column, label in enumerate(classes):
            levels = np.unique(part.class_scores[:, column], return_inverse=True)[1]
            own = np.bincount(levels, part.weights * (part.y == label))
            others = np.bincount(levels, part.weights * (part.y != label))
            wins[column] += own @ (np.cumsum(others) - others / 2)
            pairs[column] += own.sum() * others.sum()
    return np.divide(wins, pairs, out=np.full(len(classes), math.nan), where=pairs > 0)


def mean_auc(responses: Responses, classes: Targets) -> dict[str, float]:
    aucs = class_aucs(responses, classes)
    return {} if np.isnan(aucs).all() else {"roc_auc": float(np.nanmean(aucs))}


def _ranking_scores(y: Targets, predicted: Targets, queries: Targets | None) -> dict[str, float]:
    # Imported here, since `predict` starts a second sooner without scikit-learn.
    from svmlab.estimators.rank_scores import ndcg, pairwise_accuracy, with_queries

    y = with_queries(y, queries)
    scores = {"ndcg": ndcg(y, predicted), "pairwise_accuracy": pairwise_accuracy(y, predicted)}
    return {name: score for name, score in scores.items() if not math.isnan(score)}


def _regression_scores(y: Targets, predicted: Targets, weights: Floats) -> dict[str, float]:
    def mean(values: Floats) -> float:
        return float(np.average(values, weights=weights))

    squared, variance = mean((y - predicted) ** 2), mean((y - mean(y)) ** 2)
    scores = {"rmse": math.sqrt(squared), "mae": mean(np.abs(y - predicted))}
    return scores | ({"r2": 1 - squared / variance} if np.ptp(y) else {})
