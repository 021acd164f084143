"""Drawing a model of one or two features: its boundary, its margins and its support vectors."""

from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.ndimage import gaussian_filter

from svmlab.analysis.plane import Plane, places, signed_values, width
from svmlab.analysis.style import (
    BLUE,
    GREY,
    INK,
    SKY,
    colour,
    mark,
    panels,
    rendered,
    shared_legend,
    short,
)
from svmlab.core.arrays import Flags, Floats, spread_over
from svmlab.core.certificate import RowKind
from svmlab.core.expansion import class_pairs
from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Rows, Task
from svmlab.study.target import Target
from svmlab.study.training import Trained

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_MARKS, MOST_NAMED_CLASSES = 3000, 10
TINT = 0.13
LINE: dict[str, Any] = {"color": INK, "linewidth": 1.6}
DASHED: dict[str, Any] = {"color": INK, "linewidth": 0.8, "linestyle": "--"}


def boundary_png(trained: Trained, target: Target) -> bytes | None:
    """The figure of a run's model, or None unless its features are one or two quantities."""
    are_vectors = trained.preprocessor.layout.form is Input.VECTORS
    return _figure(trained, target) if are_vectors and width(trained.rows) else None


@rendered
def _figure(trained: Trained, target: Target) -> Figure:
    figure, [axes] = panels(1, 1, size=(6.8, 4.4))
    draw_model(axes, trained, target, Plane.around(trained.rows, steps=160))
    if len(trained.rows) > MOST_MARKS:
        axes.set_title(f"{MOST_MARKS:,} of the {len(trained.rows):,} training rows are shown")
    shared_legend(figure, [axes])
    return figure


def draw_model(axes: Axes, trained: Trained, target: Target, plane: Plane | None = None) -> None:
    """With one feature, the vertical axis is f(x), or the target. The marks carry legend labels."""
    plane = plane or Plane.around(trained.rows)
    points = places(trained.rows)
    if target.task is Task.REGRESSION:
        heights = _draw_regression(axes, plane, trained, target.encode(trained.rows))
    elif target.task is Task.RANKING:
        heights = _draw_scores(axes, plane, trained)
    elif len(getattr(trained.estimator, "classes_", ())) > 2:
        heights = _draw_regions(axes, plane, trained, target)
    else:
        _draw_decisions(
            axes, plane, plane.decisions(trained), target, _has_margins(trained, target)
        )
        heights = signed_values(trained, trained.matrix(trained.rows))
    spots = points if points.shape[1] == 2 else np.column_stack([points, heights])
    draw_rows(axes, spots, trained.rows, target)
    _ring_support(axes, spots, trained, target)
    frame(axes, plane)


def frame(axes: Axes, plane: Plane) -> None:
    for name, ticks, label in zip("xy", plane.ticks, plane.names, strict=False):
        axes.set(**{f"{name}lim": (ticks[0], ticks[-1]), f"{name}label": short(label)})


def draw_rows(axes: Axes, spots: Floats, rows: Rows, target: Target) -> None:
    """Mark each row at its place, in its class's colour."""
    shown = _shown(len(rows))
    spots, y = spots[shown], target.encode(rows)[shown]
    marks: dict[str, Any] = {"size": _size(len(rows)), "linewidths": 0.3, "zorder": 3}
    if target.task is Task.CLASSIFICATION:
        assert target.classes is not None
        for code in np.unique(y):
            is_named = len(target.classes) <= MOST_NAMED_CLASSES
            label = f"class {short(target.classes[code])}" if is_named else None
            mark(axes, spots[y == code], c=colour(code), ec="white", label=label, **marks)
    elif target.task is Task.REGRESSION and rows.features.shape[1] == 2:
        field = axes.images[0]
        mark(axes, spots, c=y, cmap=field.cmap, norm=field.norm, ec=INK, **marks)
    elif target.task is Task.RANKING:
        mark(axes, spots, c=y, cmap="Oranges", ec=GREY, **marks)
        axes.figure.colorbar(axes.collections[-1], label="relevance")
    else:
        mark(axes, spots, c=BLUE, ec="white", label="training row", **marks)


def _has_margins(trained: Trained, target: Target) -> bool:
    """f = -1 and f = +1 mean something only where a margin was optimised."""
    certificate = getattr(trained.estimator, "certificate_", None)
    optimised = certificate is not None and certificate.dual_objective is not None
    return optimised and target.task is Task.CLASSIFICATION


def _draw_decisions(axes: Axes, plane: Plane, f: Floats, target: Target, margins: bool) -> None:
    sides = ["white", BLUE] if target.task is Task.NOVELTY else [colour(0), colour(1)]
    levels = [([0.0], LINE, "boundary")] + [([-1.0, 1.0], DASHED, "margins")] * margins
    if f.ndim == 1:
        _tint_strips(axes, plane, [f <= 0, f > 0], sides)
        axes.plot(plane.ticks[0], f, label="f(x)", **LINE)
        axes.set_ylabel("f(x)")
    else:
        tint_sides(axes, plane, f, sides)
    for heights, line, label in levels:
        if f.ndim == 1:
            line = line if label == "margins" else {"color": GREY, "linewidth": 0.8}
            axes.hlines(heights, *plane.ticks[0][[0, -1]], label=label, **line)
        else:
            draw_levels(axes, plane, f, heights, label=label, **line)


def tint_sides(axes: Axes, plane: Plane, f: Floats, colours: list[str]) -> None:
    """The first colour where f is negative, and the second where it is positive."""
    reach = np.abs(f).max() + 1
    axes.contourf(*plane.ticks, f, [-reach, 0, reach], colors=colours, alpha=TINT)


def draw_levels(axes: Axes, plane: Plane, f: Floats, levels: list[float], **line: Any) -> None:
    """Contours of f, styled as a line is, with one legend entry."""
    if crossed := [level for level in levels if f.min() < level < f.max()]:
        axes.plot([], [], **line)
        widths, styles = line.get("linewidth"), line.get("linestyle", "-")
        axes.contour(
            *plane.ticks, f, crossed, colors=[line["color"]], linewidths=widths, linestyles=styles
        )


def _draw_regions(axes: Axes, plane: Plane, trained: Trained, target: Target) -> Floats:
    """Many classes: where each one wins. With one feature, each class has a line of its own."""
    winners = plane.shaped(trained.estimator.predict(plane.matrix(trained)))
    codes = np.unique(winners)
    if winners.ndim == 1:
        _tint_strips(axes, plane, [winners == code for code in codes], list(map(colour, codes)))
        axes.set(yticks=[], ylabel="class")
    else:
        for code in codes:
            # Blurring by one cell takes the grid's steps out of the outline.
            wins = gaussian_filter((winners == code).astype(float), 1)
            axes.contourf(*plane.ticks, wins, [0.5, 1.5], colors=colour(code), alpha=TINT)
            draw_levels(axes, plane, wins, [0.5], label="boundary", color=INK, linewidth=1)
        if _has_margins(trained, target) and len(trained.estimator.classes_) <= MOST_NAMED_CLASSES:
            for lead in _leads(trained.estimator, plane.matrix(trained)):
                draw_levels(axes, plane, plane.shaped(lead), [1.0], label="margins", **DASHED)
    return target.encode(trained.rows)


def _leads(estimator: Any, X: Any) -> list[Floats]:
    """For each class, the least f of the problems that it takes part in. Its margin is at 1."""
    if getattr(estimator, "multi_class", "ovo") == "ovr":
        return list(estimator.decision_function(X).T)
    f = copy(estimator).set_params(decision_function_shape="ovo").decision_function(X)
    first, second = class_pairs(len(estimator.classes_))
    return [
        np.hstack([f[:, first == code], -f[:, second == code]]).min(axis=1)
        for code in range(len(estimator.classes_))
    ]


def _draw_scores(axes: Axes, plane: Plane, trained: Trained) -> Floats:
    """A ranking has no boundary: only differences of its score count."""
    f = plane.shaped(trained.estimator.predict(plane.matrix(trained)))
    if f.ndim == 1:
        axes.plot(plane.ticks[0], f, label="score", **LINE)
        axes.set_ylabel("score")
    elif np.ptp(f):
        axes.plot([], [], label="equal scores", color=GREY, linewidth=0.8)
        levels = axes.contour(*plane.ticks, f, colors=[GREY], linewidths=0.8, linestyles="-")
        axes.clabel(levels, fontsize=7)
    return trained.estimator.predict(trained.matrix(trained.rows))


def _draw_regression(axes: Axes, plane: Plane, trained: Trained, y: Floats) -> Floats:
    from matplotlib.colors import LinearSegmentedColormap

    f = plane.shaped(trained.estimator.predict(plane.matrix(trained)))
    if f.ndim == 2:
        extent: Any = [end for ticks in plane.ticks for end in ticks[[0, -1]]]
        # Light enough throughout for the rings to show.
        shades = LinearSegmentedColormap.from_list("field", ["white", SKY])
        image = axes.imshow(
            f, shades, vmin=y.min(), vmax=y.max(), origin="lower", extent=extent, aspect="auto"
        )
        axes.figure.colorbar(image, label="prediction (field) and target (marks)")
        return y
    axes.plot(plane.ticks[0], f, label="prediction", zorder=4, **LINE)
    axes.set_ylabel("target")
    if reach := _tube(trained, y):
        band: dict[str, Any] = {"color": BLUE, "alpha": TINT, "linewidth": 0}
        axes.fill_between(plane.ticks[0], f - reach, f + reach, label="tube", **band)
    return y


def _tube(trained: Trained, y: Floats) -> float:
    """Half the tube's width. nu-SVR finds its own: each support vector's error, less its slack."""
    if "epsilon" in trained.model_settings or not hasattr(trained.estimator, "certificate_"):
        return trained.model_settings.get("epsilon", 0.0)
    [proof] = trained.estimator.certificate_.parts
    errors = np.abs(y - trained.estimator.predict(trained.matrix(trained.rows)))
    widths = (errors[proof.rows] - proof.slacks)[proof.free | proof.bounded]
    return float(np.median(widths)) if len(widths) else 0.0


def _tint_strips(axes: Axes, plane: Plane, masks: list[Flags], colours: list[str]) -> None:
    full_height: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "linewidth": 0}
    for mask, each in zip(masks, colours, strict=True):
        where: Any = mask | np.roll(mask, 1) & (np.arange(len(mask)) > 0)
        axes.fill_between(plane.ticks[0], 0, 1, where, color=each, alpha=TINT, **full_height)


def _ring_support(axes: Axes, spots: Floats, trained: Trained, target: Target) -> None:
    certificate = getattr(trained.estimator, "certificate_", None)
    if certificate is None:
        return
    free, bounded, shown = np.zeros((3, len(spots)), bool)
    for proof in certificate.parts:
        free[proof.rows[proof.free]] = bounded[proof.rows[proof.bounded]] = True
    shown[_shown(len(spots))] = True
    is_class = target.task is Task.CLASSIFICATION
    wrong = bounded & (certificate.kinds == RowKind.MISCLASSIFIED) & is_class
    optimised = certificate.dual_objective is not None
    for mask, marker, label in (
        (free & ~bounded & optimised, "o", "free support vector"),
        (bounded & ~wrong & optimised, "s", "bounded support vector"),
        (wrong & optimised, "D", "bounded, misclassified"),
        ((free | bounded) & (not optimised), "o", "row in the model"),
    ):
        if mask.any():
            ring: dict[str, Any] = {"fc": "none", "ec": INK, "linewidths": 0.7, "zorder": 4}
            size = _size(len(spots)) * (3.4 if marker == "o" else 2.5)
            mark(axes, spots[mask & shown], size, marker=marker, label=label, **ring)


def _shown(n_rows: int) -> Any:
    return spread_over(n_rows, MOST_MARKS)


def _size(n_rows: int) -> float:
    return float(np.clip(200 / np.sqrt(n_rows), 4, 45))
