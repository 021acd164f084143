"""Which hyperplane?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, final

import numpy as np
import pandas as pd

from svmlab.analysis.boundary import draw_levels, draw_model
from svmlab.analysis.contract import Analysis
from svmlab.analysis.measures import agreements, dense, weights_of
from svmlab.analysis.needs import Needs, check_count
from svmlab.analysis.plane import Plane, width
from svmlab.analysis.style import AMBER, GREEN, INK, PINK, SKY, panels, rendered, shared_legend
from svmlab.analysis.variants import Variant
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study
from svmlab.study.target import Target
from svmlab.study.training import Trained

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ORDERS = 50
RIVALS = {
    "winnow": "Winnow",
    "least_squares": "least squares (LMS)",
    "logistic": "logistic regression",
}
SVM, PERCEPTRON = "SVM", "perceptron"
SHADES = dict(zip((SVM, PERCEPTRON, *RIVALS.values()), (INK, SKY, PINK, AMBER, GREEN), strict=True))


@register("hyperplanes")
@final
@dataclass(frozen=True)
class Hyperplanes(Analysis):
    """The SVM's margin, against perceptrons in several `orders`, Winnow, LMS and logistic."""

    orders: int = 5

    def __post_init__(self) -> None:
        check_count("analysis.orders", self.orders, 1, MOST_ORDERS)

    def check(self, study: Study) -> None:
        Needs(self, study).two_classes().model("svc").kernel("linear").optimiser()

    def examine(self, study: Study, result: RunResult) -> Finding:
        plain, seed = Variant.of(study).with_tuning("none").with_model("svc"), study.plan.seed
        fits = [(SVM, result.final)]
        for order in range(self.orders):
            fits.append(
                (PERCEPTRON, plain.with_solver("perceptron", seed=(seed + order) % 2**32).fit())
            )
        fits += [(label, plain.with_model(name).fit()) for name, label in RIVALS.items()]
        table = pd.DataFrame(
            {"method": label, **_measure(fit, study.target)} for label, fit in fits
        )
        lines = ["The distance from each hyperplane to its nearest row (negative if it errs):"]
        for method, own in table.groupby("method", sort=False):
            margins, errors = _span(own.geometric_margin), _span(own.errors)
            lines.append(f"  {method:<21}{margins}, with {errors} error(s)")
        if table.errors[0]:
            lines.append("The SVM errs too, so it trades margin for slack and seeks no widest gap.")
        else:
            lines.append(f"The widest margin: {table.method[table.geometric_margin.idxmax()]}.")
        picture = _figure(table, [fit for _, fit in fits], study.target)
        return Finding(lines, {"hyperplanes.png": picture}, table=table)


def _measure(fit: Trained, target: Target) -> dict[str, float]:
    rows = fit.rows.take(np.flatnonzero(weights_of(fit.rows)))
    sides, length = agreements(fit, target, rows), np.linalg.norm(dense(fit.estimator.coef_))
    margin = sides.min() / length if length else 0.0
    return {"geometric_margin": margin, "errors": int((sides <= 0).sum())}


def _span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{end:z.3g}" for end in (values.min(), values.max())))


@rendered
def _figure(table: pd.DataFrame, fits: list[Trained], target: Target) -> Figure:
    is_flat = width(fits[0].rows) == 2
    figure, (*picture, bars) = panels(1, 1 + is_flat, "Which hyperplane?", (4.8, 3.8))
    for axes in picture:
        plane = Plane.around(fits[0].rows)
        draw_model(axes, fits[0], target, plane)
        for method, fit in zip(table.method[1:], fits[1:], strict=True):
            line = {"color": SHADES[method], "linewidth": 1 if method == PERCEPTRON else 1.6}
            draw_levels(axes, plane, plane.decisions(fit), [0.0], **line)
        axes.set_title("Each method's line, in the colour of its bar")
        shared_legend(figure, picture)
    drawn = bars.barh(table.index, table.geometric_margin, 0.7, color=table.method.map(SHADES))
    bars.bar_label(drawn, fmt="%.3f", padding=3, size=8)
    bars.set_yticks(table.index, table.method)
    bars.invert_yaxis()
    bars.margins(x=0.18)
    bars.set(title="Distance to the nearest row", xlabel="geometric margin, after preprocessing")
    return figure
