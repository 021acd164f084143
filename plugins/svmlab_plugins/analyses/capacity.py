"""What do sigma and degree do?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, final

import pandas as pd

from svmlab.analysis.boundary import draw_model
from svmlab.analysis.contract import Analysis
from svmlab.analysis.measures import accuracy
from svmlab.analysis.needs import Needs, check_series
from svmlab.analysis.plane import width
from svmlab.analysis.style import GREEN, GREY, log_scale, panels, rendered, shared_legend
from svmlab.analysis.variants import Variant, tested_parts
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study
from svmlab.study.target import Target
from svmlab.study.training import Trained

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@register("capacity")
@final
@dataclass(frozen=True)
class Capacity(Analysis):
    """Training and held-out accuracy from underfit to overfit, along sigma and along degree."""

    sigmas: tuple[float, ...] = (0.06, 0.12, 0.25, 0.5, 1, 2, 4, 8, 16)
    degrees: tuple[int, ...] = (1, 2, 3, 4, 5, 6, 8, 10, 12)

    def __post_init__(self) -> None:
        check_series("analysis.sigmas", self.sigmas, above=0)
        check_series("analysis.degrees", self.degrees, least=1, whole=True)

    def check(self, study: Study) -> None:
        Needs(self, study).classes().kernel_machine().vectors()
        tested_parts(study)

    def examine(self, study: Study, result: RunResult) -> Finding:
        variant, (positions, held_out) = Variant.of(study), tested_parts(study)[0]
        # Each series runs from the stiffest kernel to the most flexible.
        series = {"sigma": ("rbf", self.sigmas[::-1]), "degree": ("polynomial", self.degrees)}
        fits, records = [], []
        for setting, (kernel, values) in series.items():
            for value in values:
                fits.append(fit := variant.with_kernel(kernel, **{setting: value}).fit(positions))
                records.append(
                    {
                        "setting": setting,
                        "value": value,
                        "train_accuracy": accuracy(study, fit, fit.rows),
                        "test_accuracy": accuracy(study, fit, held_out),
                        "n_support": len(fit.estimator.support_),
                        "stop_reason": str(fit.estimator.stop_reason_),
                    }
                )
        table = pd.DataFrame(records)
        lines = [f"Accuracy on {len(positions):,} training and {len(held_out):,} held-out rows:"]
        for index in _landmarks(table, "sigma") + _landmarks(table, "degree"):
            row = table.loc[index]
            short_of = "" if row.stop_reason == "optimal" else f" ({row.stop_reason})"
            lines.append(
                f"  {f'{row.setting}={row.value:g}':<12}training {row.train_accuracy:.3f}, "
                f"held out {row.test_accuracy:.3f}, {row.n_support} support vectors{short_of}"
            )
        lines.append("Each middle one is the best held out between the ends, so it is flattered.")
        return Finding(lines, {"capacity.png": _figure(table, fits, study.target)}, table=table)


def _landmarks(table: pd.DataFrame, setting: str) -> list[int]:
    """The stiffest, the best of those between, and the most flexible."""
    scores = table.test_accuracy[table.setting == setting]
    between = scores.iloc[1:-1] if len(scores) > 2 else scores
    return [scores.index[0], int(between.idxmax()), scores.index[-1]]


@rendered
def _figure(table: pd.DataFrame, fits: list[Trained], target: Target) -> Figure:
    n_pictures = 3 if width(fits[0].rows) else 0
    size = (2.7, 2.7) if n_pictures else (6.0, 2.6)
    figure, axes = panels(2, n_pictures + 1, "What do sigma and degree do?", size)
    halves = axes[: n_pictures + 1], axes[n_pictures + 1 :]
    for setting, (*pictures, curves) in zip(("sigma", "degree"), halves, strict=True):
        for each, index in zip(pictures, _landmarks(table, setting), strict=False):
            draw_model(each, fits[index], target)
            row = table.loc[index]
            each.set_title(f"{setting} = {row.value:g}: held out {row.test_accuracy:.2f}")
        own = table[table.setting == setting]
        curves.plot(own.value, own.train_accuracy, "o-", color=GREY, label="training")
        curves.plot(own.value, own.test_accuracy, "o-", color=GREEN, label="held out")
        curves.set(title="Accuracy", xlabel=f"{setting} (more flexible →)")
        curves.legend()
    log_scale(halves[0][-1], "x")
    halves[0][-1].invert_xaxis()
    halves[1][-1].locator_params("x", integer=True)
    if n_pictures:
        shared_legend(figure, halves[0][:-1] + halves[1][:-1])
    return figure
