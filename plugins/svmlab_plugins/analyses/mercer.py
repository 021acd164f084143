"""Is it a kernel?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, final

import numpy as np
import pandas as pd

from svmlab.analysis.contract import Analysis
from svmlab.analysis.needs import Needs
from svmlab.analysis.style import BLUE, RED, panels, rendered
from svmlab.analysis.variants import plugin
from svmlab.core.arrays import spread_over
from svmlab.core.input_kinds import Input
from svmlab.core.kernel import Kernel
from svmlab.estimators.mercer import mercer_check
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure


GAMMA_FACTORS, SHIFTS = 4.0 ** np.arange(-3, 3), (-2, -1, -0.5, 0, 0.5, 1, 2)
MOST_MAPPED_ROWS = 200


@register("mercer")
@final
@dataclass(frozen=True)
class Mercer(Analysis):
    """The eigenvalues of the kernel's matrix beside the RBF's, and a map of the sigmoid's."""

    def check(self, study: Study) -> None:
        Needs(self, study).kernel_machine()

    def examine(self, study: Study, result: RunResult) -> Finding:
        kernel, X = result.final.estimator.kernel_, result.final.matrix(result.final.rows)
        kernels = {kernel.name: kernel}
        if kernel.input is Input.VECTORS:
            kernels.setdefault("rbf", plugin(Kernel, "rbf"))
        checks = {name: mercer_check(each, X) for name, each in kernels.items()}
        lines = [f"{name}: {check}" for name, check in checks.items()]
        lines.append(f"Training with the {kernel.name} kernel ended with {result.stop_reason}.")
        least = _least_eigenvalues(kernel, X) if kernel.name == "sigmoid" else None
        if least is not None:
            lines.append(
                f"At {np.count_nonzero(least < 0)} of {least.size} settings of gamma and coef0, "
                "the sigmoid has a negative eigenvalue."
            )
        table = pd.DataFrame({name: check.eigenvalues for name, check in checks.items()})
        own = checks[kernel.name]
        metrics = {
            "least_eigenvalue": own.least_eigenvalue,
            "n_negative_eigenvalues": own.n_negative,
        }
        return Finding(lines, {"mercer.png": _figure(table, least)}, metrics, table)


def _least_eigenvalues(sigmoid: Any, X: Any) -> pd.DataFrame:
    """By coef0 and gamma. Zero where none is negative beyond rounding."""
    X, gammas = X[spread_over(X.shape[0], MOST_MAPPED_ROWS)], sigmoid.gamma * GAMMA_FACTORS

    def least(gamma: float, coef0: float) -> float:
        check = mercer_check(sigmoid.replace(gamma=gamma, coef0=coef0), X)
        return check.least_eigenvalue if check.n_negative else 0.0

    cells = [[least(gamma, coef0) for gamma in gammas] for coef0 in SHIFTS]
    return pd.DataFrame(cells, list(SHIFTS), gammas)


@rendered
def _figure(table: pd.DataFrame, least: pd.DataFrame | None) -> Figure:
    figure, (spectra, *rest) = panels(1, 1 + (least is not None), "Is it a kernel?", (4.8, 3.6))
    for (name, values), shade in zip(table.items(), (RED, BLUE), strict=False):
        spectra.plot(range(1, len(values) + 1), values[::-1], color=shade, label=name)
    reach = 10 ** np.ceil(np.log10(table.abs().max(axis=None) or 1))
    powers = reach / 100.0 ** np.arange(4)
    spectra.set_yscale("symlog", linthresh=powers[-1])
    ticks = [*powers, 0, *-powers]
    spectra.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    spectra.axhspan(-reach, 0, color=RED, alpha=0.08, linewidth=0, label="ruled out for a kernel")
    spectra.set(title="Eigenvalues of the kernel matrix", xlabel="rank", ylim=(-reach, reach))
    spectra.legend(loc="lower left")
    if least is not None:
        [axes], depth = rest, np.log10(1 - least.to_numpy() * 1000)
        axes.imshow(
            depth, "Oranges", vmin=0, vmax=1.6 * depth.max() or 1, origin="lower", aspect="auto"
        )
        for (i, j), value in np.ndenumerate(least):
            text = f"{value:.3g}" if value < -1 else f"{value:.1g}"
            axes.text(j, i, text, ha="center", va="center", size=8)
        axes.set_xticks(range(least.shape[1]), [f"{gamma:.2g}" for gamma in least.columns])
        axes.set_yticks(range(len(least)), [f"{shift:g}" for shift in least.index])
        axes.set(
            title=f"The sigmoid's least eigenvalue, on up to {MOST_MAPPED_ROWS} rows",
            xlabel="gamma",
            ylabel="coef0",
        )
    return figure
