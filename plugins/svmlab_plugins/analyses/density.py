"""Where is the data dense?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, final

import numpy as np
import pandas as pd

from svmlab.analysis.boundary import DASHED, draw_levels, frame
from svmlab.analysis.contract import Analysis
from svmlab.analysis.measures import predictions, share
from svmlab.analysis.needs import Needs, check_series
from svmlab.analysis.plane import Plane, coordinates, width
from svmlab.analysis.style import BLUE, INK, RED, mark, panels, rendered, shared_legend
from svmlab.analysis.variants import Variant, tested_parts
from svmlab.core.arrays import Indices
from svmlab.core.certificate import RowKind
from svmlab.core.errors import UserError
from svmlab.data.dataset import Rows
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study
from svmlab.study.target import NORMAL, NOVEL
from svmlab.study.training import Trained

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@register("density")
@final
@dataclass(frozen=True)
class Density(Analysis):
    """The one-class region at each nu, and how well it tells held-out novelties from the rest."""

    nus: tuple[float, ...] = (0.05, 0.2, 0.4, 0.6, 0.8)

    def __post_init__(self) -> None:
        check_series("analysis.nus", self.nus, above=0)
        if self.nus[-1] > 1:
            raise UserError(f"analysis.nus must be at most 1, not {self.nus[-1]:g}.")

    def check(self, study: Study) -> None:
        Needs(self, study).model("one_class")
        tested_parts(study)

    def examine(self, study: Study, result: RunResult) -> Finding:
        variant, (positions, held_out) = Variant.of(study), tested_parts(study)[0]
        fits = [variant.with_settings(nu=nu).fit(positions) for nu in self.nus]
        truth = study.target.encode(held_out)
        measures = (_measure(fit, held_out, truth) for fit in fits)
        table = pd.DataFrame(measures, pd.Index(self.nus, name="nu")).reset_index()
        lines = [f"Shares of {len(fits[0].rows):,} training rows, and of the held-out ones:"]
        for _, row in table.iterrows():
            shares = (f"{_words(name)} {value:.2f}" for name, value in row.drop("nu").items())
            lines.append(f"  nu={row.nu:<5g} {', '.join(shares)}")
        between = (table.outside <= table.nu + 1e-9) & (table.nu <= table.support_vectors + 1e-9)
        lines.append(
            "nu lies between the share outside and the share of support vectors in "
            f"{between.sum()} of {len(table)} fits."
        )
        picture = _figure(
            table, fits, study.data.train, held_out.take(np.flatnonzero(truth == NOVEL))
        )
        return Finding(lines, {"density.png": picture}, table=table)


def _measure(fit: Trained, held_out: Rows, truth: Indices) -> dict[str, float]:
    certificate, guesses = fit.estimator.certificate_, predictions(fit, held_out)
    rates = {"normal_accepted": NORMAL, "novel_rejected": NOVEL}
    return {
        # Rows on the boundary fall either side of it by rounding, and are not outside.
        "outside": share(certificate.kinds == RowKind.INSIDE_MARGIN, fit.rows),
        "support_vectors": share(np.isin(range(len(fit.rows)), fit.estimator.support_), fit.rows),
        **{
            name: share(
                guesses[truth == label] == label, held_out.take(np.flatnonzero(truth == label))
            )
            for name, label in rates.items()
            if label in truth
        },
    }


def _words(name: Any) -> str:
    return name.replace("_", " ")


@rendered
def _figure(table: pd.DataFrame, fits: list[Trained], rows: Rows, novel: Rows) -> Figure:
    is_flat = width(fits[0].rows) == 2
    figure, (*picture, shares, rates) = panels(
        1, 2 + is_flat, "Where is the data dense?", (3.5, 3.3)
    )
    if picture:
        _draw_level_sets(picture[0], Plane.around(rows), table.nu, fits, novel)
        shared_legend(figure, picture)
    shares.plot([0, 1], [0, 1], label="nu itself", **DASHED)
    for axes, names, title in (
        (shares, ("support_vectors", "outside"), "Share of training rows"),
        (rates, ("normal_accepted", "novel_rejected"), "Share of held-out rows"),
    ):
        for name in table.columns.intersection(names):
            shade = (BLUE, RED)[names.index(name)]
            axes.plot(table.nu, table[name], "o-", color=shade, label=_words(name))
        axes.set(title=title, xlabel="nu", xlim=(0, 1), ylim=(0, 1.03))
        axes.legend()
    return figure


def _draw_level_sets(
    axes: Axes, plane: Plane, nus: pd.Series, fits: list[Trained], novel: Rows
) -> None:
    from matplotlib import colormaps

    shades = colormaps["viridis_r"](np.linspace(0.08, 0.95, len(fits)))
    for nu, fit, shade in zip(nus, fits, shades, strict=True):
        f = plane.decisions(fit)
        axes.contourf(*plane.ticks, f, [0, np.abs(f).max() + 1], colors=[shade], alpha=0.18)
        draw_levels(axes, plane, f, [0.0], color=tuple(shade), label=f"nu = {nu:g}", linewidth=1.4)
    for rows, marker, shade, label in (
        (fits[0].rows, ".", INK, "normal row"),
        (novel, "+", RED, "held-out novelty"),
    ):
        if (points := coordinates(rows)) is not None:
            mark(axes, points, 14, c=shade, marker=marker, lw=0.7 * (marker == "+"), label=label)
    frame(axes, plane)
    axes.set_title("The region that counts as normal")
