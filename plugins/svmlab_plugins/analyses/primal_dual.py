"""Primal or dual? Lift or kernel?"""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, final

import numpy as np
import pandas as pd

from svmlab.analysis.contract import Analysis
from svmlab.analysis.needs import Needs, check_count, check_series
from svmlab.analysis.style import (
    AMBER,
    BLUE,
    GREEN,
    RED,
    log_scale,
    panels,
    rendered,
    shared_legend,
)
from svmlab.analysis.variants import Variant
from svmlab.core.arrays import Floats, spread_over
from svmlab.data.dataset import Rows
from svmlab.data.lift import lifted_width
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS, MOST_LIFTED = 2000, 50_000
FIXED_FEATURES, FIXED_ROWS = 4, 100
SOLVERS = {"primal": "primal_qp", "dual": "cvxopt"}
TIMED = ("primal, lift", "dual, kernel")


@register("primal_dual")
@final
@dataclass(frozen=True)
class PrimalDual(Analysis):
    """One SVM solved four ways, and the cost of two of them on random data of growing size.

    `rows` grow with 4 features, and `features` with 100 rows until the lift passes 50,000.
    """

    rows: tuple[int, ...] = (50, 100, 200, 400, 800, 1600)
    features: tuple[int, ...] = (2, 4, 8, 16, 32, 64, 128, 256)

    def __post_init__(self) -> None:
        check_series("analysis.rows", self.rows, least=10, whole=True)
        check_series("analysis.features", self.features, least=1, whole=True)
        check_count("analysis.rows", self.rows[-1], 10, 4 * MOST_ROWS)

    def check(self, study: Study) -> None:
        needs = Needs(self, study).two_classes().model("svc").kernel("polynomial")
        kernel: Any = study.plan.engine.kernel
        is_plain = kernel.gamma == kernel.coef0 == 1 and "degree" in study.plan.pinned
        needs.that(
            is_plain and kernel.degree > 0, "the kernel (x.z + 1)^degree", "kernel.degree=2 alone"
        )
        needs.at_most_rows(MOST_ROWS)
        widest = max(self.features[0], FIXED_FEATURES, study.data.train.features.shape[1])
        needs.that(
            lifted_width(widest, kernel.degree) <= MOST_LIFTED,
            f"a lift of at most {MOST_LIFTED:,} features",
            "a lower kernel.degree, or fewer features in the data and in analysis.features",
        )

    def examine(self, study: Study, result: RunResult) -> Finding:
        degree, kernel = result.params["degree"], Variant.at_winner(study, result).with_lift(1)
        forms = {"lift": kernel.with_kernel("linear").with_lift(degree), "kernel": kernel}
        # The same exact steps at the end of each would make the four agree whatever cvxopt found.
        routes = {
            f"{side}, {form}": variant.with_solver(solver, polish=False)
            for side, solver in SOLVERS.items()
            for form, variant in forms.items()
        }
        fits = {name: route.fit() for name, route in routes.items()}
        values = {
            name: fit.estimator.decision_function(fit.matrix(fit.rows))
            for name, fit in fits.items()
        }
        proofs = {name: fit.estimator.certificate_ for name, fit in fits.items()}
        difference = float(np.ptp(list(values.values()), axis=0).max())
        sizes = [("rows", n, FIXED_FEATURES) for n in self.rows]
        sizes += [
            ("features", FIXED_ROWS, d)
            for d in self.features
            if lifted_width(d, degree) <= MOST_LIFTED
        ]
        costs = pd.DataFrame(
            {"growing": growing, "rows": n, "features": d, "lifted": lifted_width(d, degree)}
            | {name: _seconds(routes[name], n, d) for name in TIMED}
            for growing, n, d in sizes
        )
        lines = [
            *(
                f"{name + ':':<16}primal objective {proof.primal_objective:.8g}, dual "
                f"{proof.dual_objective:.8g}, relative gap {proof.relative_gap:.1g}"
                for name, proof in proofs.items()
            ),
            f"The four f(x) differ by at most {difference:.1g} on the training rows.",
            *(_cost_line(own.iloc[-1]) for _, own in costs.groupby("growing", sort=False)),
        ]
        metrics = {
            "largest_difference": difference,
            "largest_gap": max(proof.relative_gap for proof in proofs.values()),
        }
        return Finding(lines, {"primal_dual.png": _figure(values, costs)}, metrics, costs)


def _seconds(route: Variant, n_rows: int, n_features: int) -> float:
    """The CPU time to lift and fit rows whose class is whether they lie far from the origin."""
    random = np.random.default_rng(route.plan.seed)
    X = random.normal(size=(n_rows, n_features))
    reach = np.linalg.norm(X, axis=1) + random.normal(0, 0.2, n_rows)
    rows = Rows.of(X, route.study.target.decode((reach > np.median(reach)).astype(int)))
    started = time.process_time()
    route.fit_on(rows)
    return time.process_time() - started


def _cost_line(size: pd.Series) -> str:
    times = " and ".join(f"{size[name]:.2g} s ({name})" for name in TIMED)
    shape = f"{size.rows:,} rows of {size.features} features ({size.lifted:,} lifted)"
    return f"CPU time for {shape}: {times}."


@rendered
def _figure(values: dict[str, Floats], costs: pd.DataFrame) -> Figure:
    figure, (answers, *timings) = panels(1, 3, "Primal or dual? Lift or kernel?", (3.4, 3.1))
    shades = dict(zip(values, (RED, AMBER, GREEN, BLUE), strict=True))
    order = np.argsort(values[TIMED[0]])
    order = order[spread_over(len(order), 16)]
    for (name, f), size in zip(values.items(), (150, 85, 40, 8), strict=True):
        answers.scatter(range(len(order)), f[order], size, shades[name], label=name, linewidths=0)
    answers.set(title="Four routes, f(x) on some rows", xlabel="rows, in order of f(x)", xticks=[])
    shared_legend(figure, [answers])
    timings[0].sharey(timings[1])
    fixed = {"rows": f"{FIXED_FEATURES} features", "features": f"{FIXED_ROWS} rows"}
    for axes, (growing, other) in zip(timings, fixed.items(), strict=True):
        own = costs[costs.growing == growing]
        for name in TIMED:
            axes.plot(own[growing], own[name], "o-", color=shades[name])
        log_scale(axes, "xy")
        axes.set(title=f"CPU seconds to fit, with {other}", xlabel=growing, xticks=own[growing])
    return figure
