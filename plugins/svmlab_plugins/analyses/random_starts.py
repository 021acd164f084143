"""SVM or neural network?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, final

import numpy as np
import pandas as pd

from svmlab.analysis.boundary import draw_levels, draw_rows, frame
from svmlab.analysis.contract import Analysis
from svmlab.analysis.measures import predictions, share
from svmlab.analysis.needs import Needs, check_count, check_series
from svmlab.analysis.plane import Plane, places, width
from svmlab.analysis.style import INK, PINK, log_scale, mark, panels, rendered, shared_legend
from svmlab.analysis.variants import Variant, tested_parts
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study
from svmlab.study.target import Target
from svmlab.study.training import Trained

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_STARTS, MOST_HIDDEN = 50, 1000
SVM, NETWORK = "SVM", "network"


@register("random_starts")
@final
@dataclass(frozen=True)
class RandomStarts(Analysis):
    """Networks with each number of `hidden` units from several `starts`, against as many SVMs.

    An SVM has no random start, so each of its fits gets the rows in another order.
    """

    hidden: tuple[int, ...] = (2, 4, 8, 16, 32)
    starts: int = 8

    def __post_init__(self) -> None:
        check_series("analysis.hidden", self.hidden, least=1, whole=True)
        check_count("analysis.hidden", self.hidden[-1], 1, MOST_HIDDEN)
        check_count("analysis.starts", self.starts, 2, MOST_STARTS)

    def check(self, study: Study) -> None:
        Needs(self, study).classes().kernel_machine().vectors()
        tested_parts(study)

    def examine(self, study: Study, result: RunResult) -> Finding:
        (positions, held_out), variant = tested_parts(study)[0], Variant.of(study)
        plain = variant.with_tuning("none")
        svm = plain.with_settings(**variant.fit(positions).search.point)
        seeds = [(study.plan.seed + start) % 2**32 for start in range(self.starts)]
        svms = [svm.fit(np.random.default_rng(seed).permutation(positions)) for seed in seeds]
        groups = {(SVM, len(svms[0].estimator.support_)): svms}
        for hidden in self.hidden:
            networks = (plain.with_model("mlp", hidden=hidden, seed=seed) for seed in seeds)
            groups[NETWORK, hidden] = [network.fit(positions) for network in networks]
        lines = [f"Over {self.starts} starts, on {len(held_out):,} held-out rows:"]
        tables, truth = [], study.target.encode(held_out)
        for (model, hidden), fits in groups.items():
            guesses = np.array([predictions(fit, held_out) for fit in fits])
            scores = np.array([share(right, held_out) for right in guesses == truth])
            disputed = int((guesses != guesses[0]).any(axis=0).sum())
            tables.append(
                pd.DataFrame(
                    {
                        "model": model,
                        "hidden_units": hidden,
                        "test_accuracy": scores,
                        "disputed_rows": disputed,
                    }
                )
            )
            name = f"{model}, {hidden} {'support vectors' if model == SVM else 'hidden units'}:"
            lines.append(
                f"  {name:<27}accuracy {scores.min():.3f} to {scores.max():.3f}; "
                f"the starts disagree on {disputed} row(s)"
            )
        table, few = pd.concat(tables, ignore_index=True), self.hidden[1]
        shown = {
            f"{self.starts} networks of {few} hidden units": (groups[NETWORK, few], PINK),
            f"{self.starts} SVMs, the rows shuffled for each": (svms, INK),
        }
        return Finding(
            lines, {"random_starts.png": _figure(table, shown, study.target)}, table=table
        )


@rendered
def _figure(
    table: pd.DataFrame, shown: dict[str, tuple[list[Trained], str]], target: Target
) -> Figure:
    [first, *_], _ = next(iter(shown.values()))
    is_flat = width(first.rows) == 2 and len(first.estimator.classes_) == 2
    figure, (*pictures, spread) = panels(
        1, 1 + 2 * is_flat, "SVM or neural network?", (3.4 if is_flat else 6, 3.1)
    )
    for axes, (title, (fits, shade)) in zip(pictures, shown.items(), strict=False):
        plane = Plane.around(first.rows)
        draw_rows(axes, places(first.rows), first.rows, target)
        for fit in fits:
            draw_levels(axes, plane, plane.decisions(fit), [0.0], color=shade, linewidth=1)
        frame(axes, plane)
        axes.set_title(title)
    for model, shade, marker, alpha in ((NETWORK, PINK, "o", 0.6), (SVM, INK, "D", 1)):
        points = table.loc[table.model == model, ["hidden_units", "test_accuracy"]].to_numpy()
        mark(spread, points, 28, c=shade, marker=marker, alpha=alpha, lw=0, label=model)
    log_scale(spread, "x")
    spread.set_xticks(table.hidden_units[table.model == NETWORK].unique())
    spread.set(title="Held-out accuracy of each start", xlabel="hidden units, or support vectors")
    shared_legend(figure, [*pictures, spread])
    return figure
