"""Do the bounds hold?"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, final

import numpy as np
import pandas as pd
from sklearn.base import clone

from svmlab.analysis.contract import Analysis
from svmlab.analysis.measures import dense
from svmlab.analysis.needs import Needs, check_count, check_series
from svmlab.analysis.style import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    RED,
    log_scale,
    panels,
    rendered,
    shared_legend,
)
from svmlab.analysis.variants import Variant, tested_parts
from svmlab.core.arrays import Floats, Indices, spread_over
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study
from svmlab.study.troubles import listening

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS, MOST_HELD_OUT, MOST_ADDED = 500, 1000, 10_000
# An added feature's spread, or that of them all together, as a share of the data's own.
NOISE = 0.4
SHARED, SEPARATE = "share a fixed amount of noise", "each bring their own noise"
BOUNDS = {"loo_bound": "support vectors / rows", "radius_margin_bound": "radius² / margin² / rows"}
ERRORS = {"loo_error": "leave-one-out error", "test_error": "held-out error"}


@register("bounds")
@final
@dataclass(frozen=True)
class Bounds(Analysis):
    """Two bounds against the error, on `rows` training rows, as noise features are `added`."""

    rows: int = 100
    added: tuple[int, ...] = (0, 8, 30, 100, 300, 1000)

    def __post_init__(self) -> None:
        check_count("analysis.rows", self.rows, 10, MOST_ROWS)
        check_series("analysis.added", self.added, least=0, whole=True)
        check_count("analysis.added", self.added[-1], 0, MOST_ADDED)

    def check(self, study: Study) -> None:
        needs = Needs(self, study).two_classes().model("svc").vectors().optimiser().feature_space()
        y = study.target.encode(study.data.train)[self._positions(study)]
        needs.that(
            np.bincount(y, minlength=2).min() > 1, "two rows of each class", "more analysis.rows"
        )

    def examine(self, study: Study, result: RunResult) -> Finding:
        fit, held_out = Variant.of(study).fit(self._positions(study)), tested_parts(study)[0][1]
        held_out = held_out.take(spread_over(len(held_out), MOST_HELD_OUT))
        X = np.vstack([dense(fit.matrix(rows)) for rows in (fit.rows, held_out)])
        y = np.concatenate([study.target.encode(rows) for rows in (fit.rows, held_out)])
        n = len(fit.rows)
        noise = np.random.default_rng(study.plan.seed).normal(size=(len(y), self.added[-1]))
        noise *= NOISE * np.sqrt(X[:n].var(axis=0).sum())
        estimator = clone(fit.estimator).set_params(kernel=fit.estimator.kernel_)
        records = []
        for regime in (SHARED, SEPARATE):
            for added in self.added:
                extra = noise[:, :added] / math.sqrt(max(added, 1) if regime == SHARED else 1)
                with listening():
                    measures = _measure(estimator, np.hstack([X, extra]), y, n)
                records.append(
                    {"added_features": regime, "dimension": X.shape[1] + added} | measures
                )
        table = pd.DataFrame(records)
        lines = []
        for regime, own in table.groupby("added_features", sort=False):
            first, last = own.iloc[0], own.iloc[-1]
            lines.append(
                f"From {first.dimension} to {last.dimension:,} features, if new ones {regime}:"
            )
            lines += [
                f"  {words:<26}{first[name]:.3f} to {last[name]:.3f}"
                for name, words in (ERRORS | BOUNDS).items()
            ]
        lines += [
            f"{words} is at least the leave-one-out error in "
            f"{(table[name] >= table.loo_error).sum()} of {len(table)} fits."
            for name, words in BOUNDS.items()
        ]
        return Finding(lines, {"bounds.png": _figure(table, n)}, table=table)

    def _positions(self, study: Study) -> Indices:
        positions = np.random.default_rng(study.plan.seed).permutation(tested_parts(study)[0][0])
        return np.sort(positions[: self.rows])


def _measure(estimator: Any, X: Floats, y: Indices, n: int) -> dict[str, float]:
    """The first n rows train, and the others are held out."""
    whole, train = clone(estimator).fit(X[:n], y[:n]), np.arange(n)
    # Every row is left out in turn. To skip the non-support vectors would assume the bound.
    guesses = [
        estimator.fit(X[:n][train != row], y[:n][train != row]).predict(X[[row]])[0]
        for row in train
    ]
    proof = whole.certificate_
    return {
        "loo_error": float(np.mean(guesses != y[:n])),
        "test_error": 1 - whole.score(X[n:], y[n:]),
        "loo_bound": proof.loo_bound if proof.convex else math.nan,
        "radius_margin_bound": proof.radius_margin_bound / n if proof.convex else math.nan,
    }


@rendered
def _figure(table: pd.DataFrame, n_rows: int) -> Figure:
    figure, axes = panels(1, 2, "Do the bounds hold?", (4.8, 3.5))
    for each, (regime, own) in zip(axes, table.groupby("added_features", sort=False), strict=True):
        dimensions = np.geomspace(own.dimension.min(), own.dimension.max(), 100)
        each.plot(
            dimensions, (dimensions + 1) / n_rows, ":", color=GREY, label="(features + 1) / rows"
        )
        for (name, words), shade in zip(
            (BOUNDS | ERRORS).items(), (AMBER, RED, BLUE, GREEN), strict=True
        ):
            look = "o--" if name in BOUNDS else "o-"
            each.plot(own.dimension, own[name], look, color=shade, label=words)
        log_scale(each, "x")
        each.set(title=f"New features {regime}", xlabel="features", ylim=(-0.02, 1.05))
    shared_legend(figure, axes)
    return figure
