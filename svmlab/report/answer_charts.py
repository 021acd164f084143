"""Pictures of the held-out rows, and of the solver's path."""

from collections.abc import Mapping, Sequence

import numpy as np

from svmlab.core.arrays import Floats, spread_over
from svmlab.report.chart import Chart, Plot, Scale
from svmlab.study.intervals import Interval
from svmlab.study.responses import Responses

MOST_DOTS, MOST_CURVE_POINTS, N_BINS = 2000, 300, 30
BAR_WIDTH, BAR_HEIGHT, BAR_ROOM = 220, 18, 8
PATH_TITLES = {
    "objective": "Dual objective",
    "gap": "Relative gap",
    "violation": "KKT violation",
    "mistakes": "Training mistakes",
}


def interval_bars(intervals: Sequence[Interval | None]) -> list[Chart]:
    """A small chart for each, all on one scale. The first is the model's."""
    scale = Scale.over("", [end for each in intervals if each for end in vars(each).values()])
    charts = [Chart("The estimate and its interval", BAR_WIDTH, BAR_HEIGHT) for _ in intervals]
    for chart, interval in zip(charts, intervals, strict=True):
        chart.add("path", "grid", d=f"M0 {BAR_HEIGHT / 2}H{BAR_WIDTH}")
        if interval is None:
            continue
        shares = scale.shares([interval.low, interval.value, interval.high])
        low, value, high = BAR_ROOM + (BAR_WIDTH - 2 * BAR_ROOM) * shares
        whose = "own" if chart is charts[0] else "rival"
        if interval.is_known:
            chart.add("path", f"range {whose}", d=f"M{low:.1f} {BAR_HEIGHT / 2}H{high:.1f}")
        chart.add("path", f"estimate {whose}", d=f"M{value:.1f} {BAR_HEIGHT / 2}h0")
    return charts


def residual_charts(said: Responses) -> list[Chart]:
    shown = spread_over(len(said.y), MOST_DOTS)
    y, predicted, residuals = said.y[shown], said.predicted[shown], said.y - said.predicted
    both, guesses = np.r_[y, predicted], Scale.over("prediction", predicted)
    agreement = Plot(
        "Label against prediction", Scale.over("prediction", both), Scale.over("label", both)
    )
    agreement.dots("cloud", predicted, y)
    agreement.line("guide", [both.min(), both.max()], [both.min(), both.max()])
    spread = Plot(
        "Residuals", guesses, Scale.over("label - prediction", np.r_[residuals[shown], 0])
    )
    spread.dots("cloud", predicted, residuals[shown])
    spread.line("guide", [guesses.low, guesses.high], [0, 0])
    return [agreement, spread, _histogram("Their distribution", "label - prediction", [residuals])]


def two_class_charts(said: Responses, positive: int) -> list[Chart]:
    """The ROC curve, and how far apart the classes' scores lie."""
    is_positive = said.y == positive
    if said.class_scores is None or is_positive.all() or not is_positive.any():
        return []
    scores = said.class_scores[:, 1]
    levels = np.unique(-scores, return_inverse=True)[1]
    counts = [np.bincount(levels, said.weights * side) for side in (~is_positive, is_positive)]
    xs, ys = (np.r_[0, np.cumsum(each)] / each.sum() for each in counts)
    shown = np.r_[spread_over(len(xs), MOST_CURVE_POINTS), len(xs) - 1]
    roc = Plot(
        "ROC curve",
        Scale.over("false positive rate", [0, 1]),
        Scale.over("true positive rate", [0, 1]),
    )
    roc.line("guide", [0, 1], [0, 1])
    roc.line("line", xs[shown], ys[shown])
    name = "probability" if said.decisions is None else "decision value"
    return [roc, _histogram("Scores by label", name, [scores[~is_positive], scores[is_positive]])]


def path_charts(path: Mapping[str, Floats]) -> list[Chart]:
    charts: list[Chart] = []
    for name in (name for name in PATH_TITLES if name in path):
        values = np.asarray(path[name], float)
        if name in ("gap", "violation"):
            # Zero has no place on a logarithmic scale.
            values = np.maximum(values, np.finfo(float).eps)
        steps = Scale.over("iteration", path["iteration"])
        plot = Plot(PATH_TITLES[name], steps, Scale.over("", values, name != "objective"))
        plot.line("line", path["iteration"], values)
        plot.dots("dots", path["iteration"], values)
        charts.append(plot)
    return charts


def _histogram(title: str, name: str, samples: Sequence[Floats]) -> Chart:
    across = Scale.over(name, np.concatenate(samples))
    edges = np.linspace(across.low, across.high, N_BINS + 1)
    counts = [np.histogram(sample, edges)[0].astype(float) for sample in samples]
    plot = Plot(title, across, Scale("rows", 0, 1.05 * max(np.max(counts), 1)))
    for style, heights in zip(("bars", "bars second"), counts, strict=False):
        plot.bars(style, edges, heights)
    return plot
