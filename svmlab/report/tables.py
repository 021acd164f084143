"""A run's results as tables of text, which the terminal and the page both show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from scipy import sparse

from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Features, Task
from svmlab.data.schema import Kind, Schema
from svmlab.report.search_charts import readings
from svmlab.report.text import brief, clipped, show
from svmlab.search.strategy import Point
from svmlab.search.trial import Trial
from svmlab.study import breakdown
from svmlab.study.answer import Answer, Standing
from svmlab.study.result import RunResult
from svmlab.study.single_column import feature_name
from svmlab.study.verdict import show_ends, show_score, title_of

LONGEST_CELL, LONGEST_TEXT = 40, 160
N_HARDEST, N_MISTAKES, MOST_FEATURES_SHOWN = 10, 10, 6
HARDNESS = {Task.REGRESSION: "residual", Task.RANKING: "places lost"}


@dataclass(frozen=True)
class Table:
    """The first `n_names` columns hold words, and the others figures."""

    header: list[str]
    rows: list[list[str]]
    n_names: int = 1
    caption: str = ""


def standings(answer: Answer) -> Table:
    """The model, then its baselines. The figure that it is judged by comes first."""
    metric = answer.metric
    others = [name for name in answer.scores if name != metric]

    def line(title: str, standing: Standing) -> list[str]:
        interval, scores = standing.intervals.get(metric), standing.scores
        ends = show_ends(metric, interval) if interval and interval.is_known else "-"
        first, *rest = (_score(name, scores.get(name, math.nan)) for name in (metric, *others))
        return [title, first, ends, *rest]

    rows = [line("this model", answer), *(line(rival.title, rival) for rival in answer.rivals)]
    return Table(["", title_of(metric), "95% interval", *map(title_of, others)], rows)


def by_class(figures: pd.DataFrame, most: int) -> Table:
    """Of too many classes, those with the lowest F1."""
    shown = figures if len(figures) <= most else figures.sort_values("f1", kind="stable")[:most]
    rows = [
        [
            clipped(label, LONGEST_CELL),
            f"{n_rows:,}",
            *(_score("accuracy", share) for share in shares),
            _score("roc_auc", auc),
        ]
        for label, n_rows, *shares, auc in shown.itertuples()
    ]
    caption = "" if shown is figures else f"The {most} hardest of {len(figures):,} classes"
    return Table(["class", "rows", "precision", "recall", "F1", "AUC"], rows, caption=caption)


def confusion(matrix: pd.DataFrame, longest: int) -> Table:
    names = [clipped(label, longest) for label in matrix.index]
    if len(set(names)) < len(names):
        names = [f"{place}: {name}" for place, name in enumerate(names, 1)]
    counts = ([f"{count:,}" for count in line] for line in matrix.to_numpy())
    rows = [[name, *line] for name, line in zip(names, counts, strict=True)]
    return Table(["label \\ predicted", *names], rows)


def mistakes(matrix: pd.DataFrame) -> Table:
    rows = [
        [clipped(label, LONGEST_CELL), clipped(taken, LONGEST_CELL), f"{count:,}"]
        for label, taken, count in breakdown.commonest_mistakes(matrix, N_MISTAKES)
    ]
    return Table(["label", "predicted", "rows"], rows, 2, "The commonest mistakes")


def hardest(result: RunResult, answer: Answer) -> Table:
    """With their first few features, so that the reader can tell which rows they are."""
    said, target, data = answer.responses, result.target, result.data
    worst, figures = breakdown.hardest(said, target, N_HARDEST)
    source = data.train if data.test is None else data.test
    features = source.take(pd.Index(source.numbers).get_indexer(said.numbers[worst])).features
    shown = _first_features(features, data.schema)
    longest = LONGEST_TEXT if shown.shape[1] == 1 else LONGEST_CELL
    columns = [said.numbers[worst], *(target.decode(y[worst]) for y in (said.y, said.predicted))]
    rows = [
        [*(_cell(value, LONGEST_CELL) for value in known), brief(figure)]
        + [_cell(value, longest) for value in values]
        for *known, figure, values in zip(*columns, figures, shown.to_numpy(object), strict=True)
    ]
    header = ["row", "label", "predicted", HARDNESS.get(target.task, "lead"), *shown.columns]
    return Table(header, rows, len(header))


def _first_features(features: Features, schema: Schema) -> pd.DataFrame:
    """Only those that the reader would recognise: not sparse ones, sets, or dates as numbers."""
    if sparse.issparse(features) or schema.form in (Input.SETS, Input.SIMILARITIES):
        return pd.DataFrame(index=range(features.shape[0]))
    dates = {place for place, column in enumerate(schema.features) if column.kind is Kind.DATE}
    places = [place for place in range(features.shape[1]) if place not in dates]
    names = [clipped(feature_name(schema, p), LONGEST_CELL) for p in places[:MOST_FEATURES_SHOWN]]
    return features.iloc[:, places[: len(names)]].set_axis(names, axis=1)


def points(trials: Sequence[Trial], scorer: str, chosen: Point) -> Table:
    """A few points of a search: the chosen one, then the others by score."""
    figures = readings(scorer, trials)
    ranked = sorted(trials, key=lambda trial: math.inf if math.isnan(trial.score) else -trial.score)
    ranked.sort(key=lambda trial: trial.params != chosen)
    rows = [
        [*map(brief, trial.params.values()), *(each.show(each.of(trial)) for each in figures)]
        for trial in ranked
    ]
    return Table([*trials[0].params, *(each.title for each in figures)], rows, 0)


def of_frame(frame: pd.DataFrame, most: int) -> Table:
    rows = [[_cell(value, LONGEST_CELL) for value in row] for row in frame[:most].to_numpy(object)]
    caption = "" if len(frame) <= most else f"The first {most} of {len(frame):,} rows"
    return Table([str(name) for name in frame.columns], rows, 1, caption)


def _score(metric: str, value: float) -> str:
    return "-" if math.isnan(value) else show_score(metric, value)


def _cell(value: Any, longest: int) -> str:
    return "" if pd.isna(value) else clipped(show(value), longest)
