"""What does C do?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, final

import pandas as pd

from svmlab.analysis.boundary import draw_model
from svmlab.analysis.contract import Analysis
from svmlab.analysis.needs import Needs, check_series
from svmlab.analysis.plane import width
from svmlab.analysis.style import (
    AMBER,
    BLUE,
    FAINT,
    INK,
    RED,
    log_scale,
    panels,
    rendered,
    shared_legend,
)
from svmlab.analysis.variants import Variant
from svmlab.core.certificate import RowKind
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study
from svmlab.study.target import Target
from svmlab.study.training import Trained

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = {
    RowKind.ON_MARGIN: ("on the margin", BLUE),
    RowKind.INSIDE_MARGIN: ("inside the margin", AMBER),
    RowKind.MISCLASSIFIED: ("misclassified", RED),
}


@register("soft_margin")
@final
@dataclass(frozen=True)
class SoftMargin(Analysis):
    """The margin, the kinds of slack and the support vectors, at each C from soft to hard."""

    Cs: tuple[float, ...] = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 1000)

    def __post_init__(self) -> None:
        check_series("analysis.Cs", self.Cs, above=0)

    def check(self, study: Study) -> None:
        Needs(self, study).classes().model("svc").optimiser()

    def examine(self, study: Study, result: RunResult) -> Finding:
        final = Variant.at_winner(study, result)
        fits = [final.with_settings(C=C).fit() for C in self.Cs]
        table = pd.DataFrame(map(_measure, self.Cs, fits))
        soft, hard = table.iloc[0], table.iloc[-1]
        lines = [
            f"From C={soft.C:g} to C={hard.C:g}, the margin goes from {soft.margin:.3g} to "
            f"{hard.margin:.3g}, and the support vectors from {soft.n_support:.0f} to "
            f"{hard.n_support:.0f} of {len(fits[0].rows):,} rows.",
            f"Rows inside the margin go from {soft.inside_margin:.0f} to "
            f"{hard.inside_margin:.0f}, and misclassified ones from {soft.misclassified:.0f} to "
            f"{hard.misclassified:.0f}.",
        ]
        unbounded = table.C[table.n_support_bounded == 0]
        if result.params.get("loss") == "squared_hinge":
            lines.append("Squared slack bounds no multiplier, and only nears the hard margin.")
        elif len(unbounded):
            lines.append(
                f"From C={unbounded.iloc[0]:g} on, no multiplier is at its bound: this is the hard "
                "margin, and a larger C changes nothing."
            )
        else:
            lines.append(
                f"At C={hard.C:g}, {hard.n_support_bounded:.0f} multiplier(s) are still at their "
                "bound, so the margin is still soft."
            )
        return Finding(lines, {"soft_margin.png": _figure(table, fits, study.target)}, table=table)


def _measure(C: float, fit: Trained) -> dict[str, float]:
    certificate = fit.estimator.certificate_
    figures = ("margin", "n_support", "n_support_free", "n_support_bounded")
    return {
        "C": C,
        **{name: getattr(certificate, name) for name in figures},
        **{kind.value: int((certificate.kinds == kind).sum()) for kind in KINDS},
    }


@rendered
def _figure(table: pd.DataFrame, fits: list[Trained], target: Target) -> Figure:
    has_pictures = width(fits[0].rows) > 0
    figure, axes = panels(1 + has_pictures, 3, "What does C do?")
    if has_pictures:
        for each, index in zip(axes, (0, (len(fits) - 1) // 2, -1), strict=False):
            draw_model(each, fits[index], target)
            each.set_title(f"C = {table.C.iloc[index]:g}")
        shared_legend(figure, axes[:3])
    margin, slack, support = axes[-3:]
    margin.plot(table.C, table.margin, "o-", color=INK)
    margin.set(title="Margin, 1 / |w|", ylim=(0, None))
    for kind, (label, shade) in KINDS.items():
        slack.plot(table.C, table[kind.value], "o-", color=shade, label=label)
    slack.set_title("Rows by kind of slack")
    counts = table.n_support_free, table.n_support_bounded
    support.stackplot(table.C, *counts, labels=["free", "bounded"], colors=[BLUE, FAINT])
    support.set_title("Support vectors")
    for each in (margin, slack, support):
        log_scale(each, "x")
        each.set_xlabel("C")
    slack.legend()
    support.legend()
    return figure
