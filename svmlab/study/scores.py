"""The figures that a run reports for each task, and their scikit-learn scorers."""

from collections.abc import Mapping

from sklearn import metrics

from svmlab.data.dataset import Task
from svmlab.study.model import Targets
from svmlab.study.target import NORMAL, NOVEL

# The first of each is what tuning maximises unless tuning.metric says otherwise.
SCORERS: Mapping[Task, tuple[str, ...]] = {
    Task.CLASSIFICATION: ("accuracy",),
    Task.REGRESSION: ("neg_root_mean_squared_error", "r2"),
    Task.NOVELTY: ("balanced_accuracy",),
}


def as_metric(scorer: str, score: float) -> dict[str, float]:
    """Scorers negate errors so that greater is better. Metrics state them as they are."""
    name = scorer.removeprefix("neg_").replace("root_mean_squared_error", "rmse")
    return {name: -score if scorer.startswith("neg_") else score}


def score_predictions(task: Task, y: Targets, predicted: Targets) -> dict[str, float]:
    if task is Task.REGRESSION:
        rmse = metrics.root_mean_squared_error(y, predicted)
        return {"rmse": rmse} | ({"r2": metrics.r2_score(y, predicted)} if len(y) > 1 else {})
    recalls = {label: float((predicted[y == label] == label).mean()) for label in set(y.tolist())}
    overall = {
        "accuracy": metrics.accuracy_score(y, predicted),
        "balanced_accuracy": sum(recalls.values()) / len(recalls),
    }
    if task is Task.CLASSIFICATION:
        return overall
    names = {NORMAL: "normal_accepted", NOVEL: "novel_rejected"}
    rates = {names[label]: recall for label, recall in recalls.items()}
    # Without both kinds of row, a model that accepts everything would look perfect.
    return overall | rates if len(rates) == 2 else rates


def prefixed(prefix: str, scores: Mapping[str, float]) -> dict[str, float]:
    return {f"{prefix}_{name}": value for name, value in scores.items()}
