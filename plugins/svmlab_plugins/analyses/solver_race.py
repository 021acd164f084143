"""Which solver?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, final

import pandas as pd

from svmlab.analysis.contract import Analysis
from svmlab.analysis.needs import Needs
from svmlab.analysis.style import FAINT, colour, log_scale, panels, rendered, shared_legend
from svmlab.analysis.variants import Variant
from svmlab.core.errors import UserError
from svmlab.core.settings import check_number
from svmlab.core.solver import Solver
from svmlab.registry import register, registered
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS = 5000
LEAST_GAP = 1e-12


@register("solver_race")
@final
@dataclass(frozen=True)
class SolverRace(Analysis):
    """The duality gap against time for every solver, given `seconds` and the run's tolerance."""

    seconds: float = 5.0

    def __post_init__(self) -> None:
        check_number("analysis.seconds", self.seconds, above=0)

    def check(self, study: Study) -> None:
        Needs(self, study).kernel_machine().at_most_rows(MOST_ROWS)

    def examine(self, study: Study, result: RunResult) -> Finding:
        final = Variant.at_winner(study, result)
        limits = {"tol": study.plan.engine.solver.tol, "time_limit": self.seconds}
        paths, lines, absent = [], [], []
        for name, solver in registered(Solver).items():  # type: ignore[type-abstract]
            if not solver.optimises:
                absent.append(f"{name} optimises nothing, so it has no gap.")
                continue
            try:
                # A last few steps by smo would hide how far the method gets by itself.
                alone = {"polish": False} if hasattr(solver, "polish") else {}
                variant = final.with_solver(name, record_path=True, **limits, **alone)
                # The first fit pays for imports and compilation.
                final.with_solver(name, max_iter=2, **limits).fit()
                fit = variant.fit()
            except UserError as error:
                absent.append(f"{name} did not run: {error}")
                continue
            proof = fit.estimator.certificate_
            path = pd.DataFrame(proof.path).assign(solver=name, stop_reason=str(proof.stop_reason))
            paths.append(path)
            seconds, iterations = path.seconds.iloc[-1], path.iteration.iloc[-1]
            line = (
                f"  {name:<19}{1000 * seconds:6.1f} ms, {iterations:>7,} iterations, objective "
                f"{proof.dual_objective:.7g}, gap {proof.relative_gap:.1g}, {proof.stop_reason}"
            )
            lines.append((seconds, line))
        table = pd.concat(paths, ignore_index=True)
        heading = (
            f"{len(paths)} solvers on the same {len(result.final.rows):,} rows, "
            "quickest first, once the kernel's values are cached:"
        )
        ranking = [line for _, line in sorted(lines)]
        return Finding([heading, *ranking, *absent], {"solvers.png": _figure(table)}, table=table)


@rendered
def _figure(table: pd.DataFrame) -> Figure:
    figure, axes = panels(1, 2, "Which solver?", (4.8, 3.5))
    for each, clock, title in zip(
        axes, ("seconds", "iteration"), ("time", "iterations"), strict=True
    ):
        for index, (name, path) in enumerate(table[table[clock] > 0].groupby("solver")):
            gaps = path.gap.clip(lower=LEAST_GAP)
            each.plot(path[clock], gaps, "o-", color=colour(index), label=name, markevery=[-1])
        log_scale(each, "xy")
        each.set(title=f"Relative duality gap against {title}", xlabel=clock)
        each.grid(color=FAINT, linewidth=0.6)
    shared_legend(figure, axes)
    return figure
