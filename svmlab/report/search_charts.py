"""A search as pictures: heat maps where two or more settings vary, and curves where one does."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from svmlab.report.chart import BOTTOM, LEFT, Chart, Plot, Scale
from svmlab.report.text import brief
from svmlab.search.strategy import Point
from svmlab.search.trial import Trial
from svmlab.study.scores import is_loss, metric_name
from svmlab.study.verdict import show_score, title_of

LEAST_CELL_WIDTH, CELL_HEIGHT, DIGIT_WIDTH = 46, 30, 7
# Text on a cell darker than this is white.
DARK = 0.55


@dataclass(frozen=True)
class Reading:
    """One figure of a trial, and how to write it."""

    title: str
    of: Callable[[Trial], float]
    show: Callable[[float], str]
    is_score: bool = False


def readings(scorer: str, trials: Sequence[Trial]) -> list[Reading]:
    """Those that this model has: the score, the support vectors and the margin."""
    metric, sign = metric_name(scorer), -1 if is_loss(scorer) else 1
    title = f"Cross-validated {title_of(metric)}"
    every = [
        Reading(title, lambda t: sign * t.score, lambda value: show_score(metric, value), True),
        Reading("Support vectors", lambda t: t.n_support, lambda value: f"{value:,.0f}"),
        Reading("Margin, 1/|w|", lambda t: t.margin, lambda value: brief(value, 2)),
    ]
    return [each for each in every if any(math.isfinite(each.of(trial)) for trial in trials)]


def varied(trials: Sequence[Trial]) -> list[str]:
    return [name for name in trials[0].params if len({t.params[name] for t in trials}) > 1]


def search_charts(trials: Sequence[Trial], scorer: str, chosen: Point) -> list[Chart]:
    """Of three or more settings, the first and last are shown, with the others as chosen."""
    if not (names := varied(trials)):
        return []
    if len(names) == 1:
        return [_curve(each, trials, names[0], chosen) for each in readings(scorer, trials)]
    up, *hidden, across = names
    cells = {
        (trial.params[up], trial.params[across]): trial
        for trial in trials
        if all(trial.params[name] == chosen[name] for name in hidden)
    }
    return [_heat_map(each, cells, up, across, chosen) for each in readings(scorer, trials)]


def _curve(reading: Reading, trials: Sequence[Trial], name: str, chosen: Point) -> Chart:
    trials = sorted(trials, key=lambda trial: trial.params[name])
    xs = np.array([trial.params[name] for trial in trials], float)
    ys = np.array([reading.of(trial) for trial in trials])
    spread = np.array([trial.score_std if reading.is_score else 0.0 for trial in trials])
    y_scale = Scale.over("", np.r_[ys - spread, ys + spread], may_log=not reading.is_score)
    plot = Plot(reading.title, Scale.over(name, xs, may_log=True), y_scale)
    if reading.is_score:
        plot.band(xs, ys - spread, ys + spread)
    plot.line("line", xs, ys)
    plot.dots("dots", xs, ys)
    is_chosen = xs == chosen[name]
    plot.dots("dots chosen", xs[is_chosen], ys[is_chosen])
    return plot


def _heat_map(
    reading: Reading, cells: dict[tuple[float, float], Trial], up: str, across: str, chosen: Point
) -> Chart:
    rows = sorted({row for row, _ in cells}, reverse=True)
    columns = sorted({column for _, column in cells})
    texts = {
        cell: "-" if math.isnan(reading.of(trial)) else reading.show(reading.of(trial))
        for cell, trial in cells.items()
    }
    longest = max(map(len, [*texts.values(), *map(brief, columns)]))
    step = max(LEAST_CELL_WIDTH, DIGIT_WIDTH * longest + 4)
    width, height = step * len(columns), CELL_HEIGHT * len(rows)
    chart = Chart(reading.title, LEFT + width + 2, height + BOTTOM + 2)
    # Shading by rank keeps the good cells apart, however bad the worst are.
    key = (lambda trial: trial.score) if reading.is_score else reading.of
    levels = np.unique([key(trial) for trial in cells.values() if not math.isnan(key(trial))])
    style, outline = "cell" if reading.is_score else "cell other", []
    for (row, column), trial in cells.items():
        x, y = LEFT + step * columns.index(column), 2 + CELL_HEIGHT * rows.index(row)
        box = {"x": x, "y": y, "width": step - 1, "height": CELL_HEIGHT - 1}
        value, rank = reading.of(trial), np.searchsorted(levels, key(trial)) + 1
        shade = 0.04 if math.isnan(value) else 0.06 + 0.9 * float(rank / len(levels)) ** 2
        tip = ", ".join(f"{name} = {each:.4g}" for name, each in trial.params.items())
        chart.add("rect", style, "", tip, opacity=shade, **box)
        text = texts[row, column]
        chart.add(
            "text", "value light" if shade > DARK else "value", text, x=x + step / 2, y=y + 19
        )
        outline += [box] if trial.params == chosen else []
    for box in outline:
        chart.add("rect", "winner", "", "", **box)
    for place, row in enumerate(rows):
        chart.add("text", "tick end", brief(row), x=LEFT - 5, y=CELL_HEIGHT * place + 21)
    for place, column in enumerate(columns):
        chart.add("text", "tick", brief(column), x=LEFT + step * (place + 0.5), y=height + 17)
    chart.name_axes(across, up, LEFT + width / 2, height / 2)
    return chart
