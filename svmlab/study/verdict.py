"""The answer in plain sentences, and warnings where it should not be trusted or is no use."""

from collections.abc import Iterator, Sequence

import numpy as np

from svmlab.data.dataset import Task
from svmlab.study.answer import SHARES, Answer, Rival
from svmlab.study.intervals import Interval
from svmlab.study.single_column import Giveaway

TITLES = {
    "rmse": "RMSE",
    "mae": "MAE",
    "f1": "F1",
    "r2": "R2",
    "rank_r2": "R2 on ranks",
    "roc_auc": "AUC",
    "ndcg": "NDCG@10",
    "normal_accepted": "share of normal rows accepted",
    "novel_rejected": "share of novel rows rejected",
}
PERCENTAGES = (*SHARES, "pairwise_accuracy")
# Above this share for the commonest class, accuracy says little about the others.
LOPSIDED = 0.75
MOST_NAMED_COLUMNS = 3
BETTER, UNCLEAR, WORSE = "better than", "not clearly better than", "worse than"


def title_of(metric: str) -> str:
    return TITLES.get(metric, metric.replace("_", " "))


def show_score(metric: str, value: float) -> str:
    if metric in PERCENTAGES:
        # Only a perfect score may read as one.
        return f"{min(value, 0.999) if value < 1 else value:.1%}"
    if metric not in ("rmse", "mae") and abs(value) < 10 and "error" not in metric:
        return f"{value:z.3f}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def show_ends(metric: str, interval: Interval) -> str:
    return f"{show_score(metric, interval.low)} to {show_score(metric, interval.high)}"


def verdict(answer: Answer | None) -> list[str]:
    if answer is None:
        return ["No rows were held out, so there is no estimate of how good the model is."]
    sentences: list[str] = []
    for metric, interval in answer.intervals.items():
        ends = f" (95% interval {show_ends(metric, interval)})" if interval.is_known else ""
        figure = f"{title_of(metric)} is {show_score(metric, interval.value)}"
        opening = "Its" if sentences else "On rows that the model never saw,"
        sentences.append(f"{opening} {figure}{ends}.")
    if answer.rivals and not _judged(answer):
        sentences.append("Too few rows or groups were held out to compare it with a baseline.")
    return sentences + [f"That is {comparison(r)} {_named(answer, r)}." for r in _judged(answer)]


def comparison(rival: Rival) -> str:
    """How the model stands to a baseline, by the interval of their difference."""
    assert rival.lead is not None
    if rival.lead.low > 0:
        return BETTER
    if rival.lead.high < 0:
        return WORSE
    return UNCLEAR if rival.lead.value > 0 else "no better than"


def doubts(answer: Answer | None, task: Task, columns: Sequence[Giveaway]) -> Iterator[str]:
    for column in columns[:MOST_NAMED_COLUMNS]:
        metric = "rank_r2" if task is Task.REGRESSION else "accuracy"
        yield (
            f"Column '{column.column}' alone predicts the target "
            f"({title_of(metric)} {show_score(metric, column.score)}). If it is not known before "
            "the target is, it leaks the answer: leave it out with dataset.ignore."
        )
    if answer is not None:
        yield from _shortfalls(answer, task)


def _shortfalls(answer: Answer, task: Task) -> Iterator[str]:
    for rival in _judged(answer):
        ours, theirs = (show_score(answer.metric, s.scores[answer.metric]) for s in (answer, rival))
        figures = f"{title_of(answer.metric)} {ours} against {theirs}"
        if rival.key == "trivial" and comparison(rival) != BETTER:
            is_ahead = comparison(rival) == UNCLEAR
            stands = f"is {UNCLEAR}" if is_ahead else "does no better than"
            chance = ", which chance could explain" if is_ahead else ""
            yield (
                f"The model {stands} the baseline of {rival.title}: {figures}{chance}."
                f"{_advice(answer, task)}"
            )
        elif comparison(rival) == WORSE:
            yield f"The model does worse than {rival.title}: {figures}."


def _judged(answer: Answer) -> list[Rival]:
    return [rival for rival in answer.rivals if rival.lead is not None and rival.lead.is_known]


def _named(answer: Answer, rival: Rival) -> str:
    return f"{rival.title} ({show_score(answer.metric, rival.scores[answer.metric])})"


def _advice(answer: Answer, task: Task) -> str:
    if task is not Task.CLASSIFICATION or answer.metric != "accuracy":
        return ""
    counts = np.bincount(answer.responses.y)
    if np.count_nonzero(counts) == 1:
        return " Every held-out row has the same class, so this test says little."
    if counts.max() <= LOPSIDED * counts.sum():
        return ""
    return (
        " One class holds most rows. To find the rare ones, try "
        "model.class_weight=balanced tuning.metric=balanced_accuracy."
    )
