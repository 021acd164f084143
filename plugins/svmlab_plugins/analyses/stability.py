"""Stable or unstable?"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, final

import numpy as np
import pandas as pd
from scipy.interpolate import BarycentricInterpolator, CubicSpline

from svmlab.analysis.contract import Analysis
from svmlab.analysis.measures import predictions
from svmlab.analysis.needs import Needs
from svmlab.analysis.plane import Plane, places
from svmlab.analysis.style import BLUE, INK, RED, mark, panels, rendered, shared_legend, short
from svmlab.analysis.variants import Variant
from svmlab.core.arrays import Floats
from svmlab.core.settings import check_number
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_POINTS, STEPS = 60, 600
METHODS = ("Lagrange polynomial", "cubic spline", "SVR")


@register("stability")
@final
@dataclass(frozen=True)
class Stability(Analysis):
    """How far a Lagrange polynomial, a cubic spline and SVR move when one point does.

    Each point in turn rises by `shift` times the range of the targets.
    """

    shift: float = 0.25

    def __post_init__(self) -> None:
        check_number("analysis.shift", self.shift, above=0)

    def check(self, study: Study) -> None:
        needs = Needs(self, study).features(1).model("svr", "nu_svr").at_most_rows(MOST_POINTS)
        x = places(study.data.train)[:, 0]
        are_distinct = len(np.unique(x[np.isfinite(x)])) == len(x)
        needs.that(are_distinct, "a different x in every row", "dataset=wave")

    def examine(self, study: Study, result: RunResult) -> Finding:
        rows, variant = result.final.rows, Variant.at_winner(study, result)
        rows = rows.take(np.argsort(places(rows)[:, 0]))
        x, y = places(rows)[:, 0], study.target.encode(rows)
        plane = Plane(rows, (np.linspace(x[0], x[-1], STEPS),))
        [grid], rise = plane.ticks, self.shift * np.ptp(y)

        def curves(targets: Floats) -> Floats:
            svr = variant.fit_on(replace(rows, labels=targets))
            return np.array(
                [
                    BarycentricInterpolator(x, targets, rng=0)(grid),
                    CubicSpline(x, targets, bc_type="natural")(grid),
                    svr.estimator.predict(plane.matrix(svr)),
                ]
            )

        before, after = curves(y), np.array([curves(y + step) for step in rise * np.eye(len(y))])
        gains = pd.DataFrame(np.abs(after - before).max(axis=2) / rise, columns=METHODS)
        lines = [
            f"One of {len(x)} points rises by {rise:.3g}. The curve's largest move, as a multiple "
            "of that:",
            *(
                f"  {name:<20} {gains[name].median():.3g} for the median point, "
                f"{gains[name].max():.3g} for the worst"
                for name in METHODS
            ),
        ]
        miss = np.abs(predictions(result.final, rows) - y).max()
        lines.append(f"The first two pass through every point. SVR misses by up to {miss:.2g}.")
        moved = len(x) // 2
        picture = _figure(plane, np.column_stack([x, y]), moved, rise, before, after[moved])
        return Finding(lines, {"stability.png": picture}, table=gains.assign(x=x)[["x", *METHODS]])


@rendered
def _figure(
    plane: Plane, points: Floats, moved: int, rise: float, before: Floats, after: Floats
) -> Figure:
    figure, axes = panels(1, 3, "Stable or unstable?", (3.3, 3.0))
    (x, y), [grid], targets = points[moved], plane.ticks, points[:, 1]
    room = 0.2 * np.ptp(targets) + rise
    for each, name, old, new in zip(axes, METHODS, before, after, strict=True):
        each.fill_between(grid, old, new, color=RED, alpha=0.15, linewidth=0)
        each.plot(grid, old, color=BLUE, label="before")
        each.plot(grid, new, color=RED, label="after")
        mark(each, points, 16, c=INK, zorder=3, label="point")
        each.scatter(x, y + rise, 40, RED, ec=INK, zorder=4, label="the point that moved")
        each.set(
            title=f"{name}\nmoves {np.abs(new - old).max() / rise:.3g} times as far as the point",
            xlabel=short(plane.names[0]),
            ylim=(targets.min() - room, targets.max() + room),
        )
    shared_legend(figure, axes)
    return figure
