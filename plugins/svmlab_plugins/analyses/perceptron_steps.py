"""How does the perceptron learn?"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, final

import numpy as np
import pandas as pd

from svmlab.analysis.boundary import LINE, draw_levels, draw_model, draw_rows, frame, tint_sides
from svmlab.analysis.contract import Analysis
from svmlab.analysis.measures import agreements
from svmlab.analysis.needs import Needs
from svmlab.analysis.plane import Plane, places
from svmlab.analysis.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    PINK,
    RED,
    animated,
    mark,
    panels,
    rendered,
    shared_legend,
)
from svmlab.analysis.variants import Variant, plugin
from svmlab.data.dataset import Dataset
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.plan import Evaluation
from svmlab.study.result import RunResult
from svmlab.study.study import Study
from svmlab.study.target import Target
from svmlab.study.training import Trained

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS, MOST_FRAMES, XOR_UPDATES = 2000, 32, 40


@register("perceptron_steps")
@final
@dataclass(frozen=True)
class PerceptronSteps(Analysis):
    """An animation of the perceptron's updates, each row's mistakes, and its fate on XOR."""

    def check(self, study: Study) -> None:
        needs = Needs(self, study).two_classes().features(2).model("svc").at_most_rows(MOST_ROWS)
        needs.that(study.plan.engine.solver.name == "perceptron", "solver=perceptron", "that")

    def examine(self, study: Study, result: RunResult) -> Finding:
        variant, fit = Variant.at_winner(study, result), result.final
        mistakes = fit.estimator.certificate_.mistakes
        widest = variant.with_solver("smo").with_settings(C=1000).fit()
        distances = agreements(widest, study.target, fit.rows) * widest.estimator.margin_
        table = pd.DataFrame({"row": fit.rows.numbers, "distance": distances, "mistakes": mistakes})
        counts = np.unique(np.linspace(1, mistakes.sum(), MOST_FRAMES).round().astype(int))
        steps = [_stopped_after(variant, count).fit() for count in counts.tolist()]
        on_xor = _errors_on_xor(variant)
        is_near = distances <= np.quantile(distances, 0.25)
        lines = [
            f"The perceptron made {mistakes.sum():,} updates, on {np.count_nonzero(mistakes)} of "
            f"{len(mistakes):,} rows, and ended with {result.stop_reason}.",
            f"The quarter of the rows nearest the SVM's boundary caused "
            f"{mistakes[is_near].sum():,} of those mistakes.",
        ]
        for kernel, errors in on_xor.items():
            lines.append(
                f"On XOR, the {kernel} kernel "
                + (
                    f"still has {min(errors)} or more of 4 rows wrong after each of "
                    f"{len(errors)} updates."
                    if errors[-1]
                    else f"separates the rows after {len(errors)} updates."
                )
            )
        figures = {
            "perceptron.png": _figure(table, fit, study.target, on_xor),
            "perceptron.gif": _animation(steps, study.target),
        }
        return Finding(lines, figures, table=table)


def _stopped_after(variant: Variant, updates: int) -> Variant:
    settings = vars(variant.plan.engine.solver) | {"keep_best": False, "max_updates": updates}
    return variant.with_solver("perceptron", **settings)


def _errors_on_xor(variant: Variant) -> dict[str, list[int]]:
    """For each kernel, the rows that are wrong after each update, until none is."""
    plan = replace(variant.plan, dataset=plugin(Dataset, "xor"), evaluation=Evaluation("none"))
    xor = Variant.of(Study.prepare(plan))
    kernels = {
        "linear": xor.with_kernel("linear"),
        "quadratic": xor.with_kernel("polynomial", degree=2),
    }
    errors: dict[str, list[int]] = {name: [] for name in kernels}
    for name, each in kernels.items():
        while len(errors[name]) < XOR_UPDATES and 0 not in errors[name]:
            fit = _stopped_after(each, len(errors[name]) + 1).fit()
            errors[name].append(_n_wrong(fit, xor.study.target))
    return errors


def _n_wrong(fit: Trained, target: Target) -> int:
    """A row on the boundary is a mistake to the perceptron."""
    return int(np.sum(agreements(fit, target, fit.rows) <= 0))


@rendered
def _figure(
    table: pd.DataFrame, fit: Trained, target: Target, on_xor: dict[str, list[int]]
) -> Figure:
    figure, (picture, counts, xor) = panels(1, 3, "How does the perceptron learn?", (3.4, 3.1))
    draw_model(picture, fit, target)
    picture.set_title("Where it ends")
    shared_legend(figure, [picture])
    counts.vlines(table.distance, 0, table.mistakes, color=GREY, linewidth=0.8)
    draw_rows(counts, table[["distance", "mistakes"]].to_numpy(), fit.rows, target)
    counts.set(title="Mistakes on each row", xlabel="distance from the SVM's boundary")
    for (kernel, errors), shade in zip(on_xor.items(), (PINK, GREEN), strict=True):
        xor.plot(range(1, len(errors) + 1), errors, ".-", color=shade, label=f"{kernel} kernel")
    xor.set(title="Rows wrong on XOR", xlabel="updates", yticks=range(5), ylim=(-0.15, 4.9))
    xor.legend(ncols=2, loc="upper left")
    return figure


@animated
def _animation(steps: list[Trained], target: Target) -> Iterator[Any]:
    rows = steps[0].rows
    figure, [axes] = panels(1, 1, size=(4.6, 3.4))
    plane, points = Plane.around(rows, steps=60), places(rows)
    draw_rows(axes, points, rows, target)
    frame(axes, plane)
    axes.set_title(" ")
    yield figure
    before = np.zeros(len(rows))
    for fit in steps:
        f, mistakes = plane.decisions(fit), fit.estimator.certificate_.mistakes
        still = len(axes.collections)
        tint_sides(axes, plane, f, [BLUE, RED])
        draw_levels(axes, plane, f, [0.0], **LINE)
        mark(axes, points[mistakes > before], 160, fc="none", ec=INK, linewidths=1.4)
        title = f"Update {mistakes.sum()} (on what is ringed) leaves {_n_wrong(fit, target)} wrong"
        yield [*axes.collections[still:], axes.set_title(title)]
        before = mistakes
