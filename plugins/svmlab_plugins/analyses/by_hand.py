"""A problem small enough to check by hand, worked in full."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, final

import numpy as np
import pandas as pd
from sklearn.preprocessing import PolynomialFeatures

from svmlab.analysis.boundary import draw_model
from svmlab.analysis.contract import Analysis
from svmlab.analysis.measures import dense, signs
from svmlab.analysis.needs import Needs
from svmlab.analysis.plane import width
from svmlab.analysis.style import FAINT, GREY, INK, colour, panels, rendered, shared_legend
from svmlab.core.arrays import Floats, Indices
from svmlab.data.lift import lifted_width, monomial_weights
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study
from svmlab.study.target import Target
from svmlab.study.training import Trained

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ROWS, MOST_TERMS = 16, 28


@register("by_hand")
@final
@dataclass(frozen=True)
class ByHand(Analysis):
    """The Gram matrix, the multipliers, w and f(x), and the model drawn as a network."""

    def check(self, study: Study) -> None:
        Needs(self, study).two_classes().kernel_machine().vectors().at_most_rows(MOST_ROWS)

    def examine(self, study: Study, result: RunResult) -> Finding:
        fit = result.final
        X, y = dense(fit.matrix(fit.rows)), signs(study.target, fit.rows)
        kernel, [proof] = fit.estimator.kernel_, fit.estimator.certificate_.parts
        gram, beta = _tidy(kernel.block(X, X)), np.bincount(proof.rows, proof.coefficients, len(y))
        table = pd.DataFrame(
            {"row": fit.rows.numbers, "y": y, "alpha": np.abs(beta), "f": gram @ beta + proof.bias}
        )
        lines = ["Gram matrix:", *_matrix_lines(gram)]
        if result.stop_reason == "not_separable":
            lines.append("No hard margin exists with this kernel, so there are no multipliers.")
            return Finding(lines, {"by_hand.png": _figure(gram, fit, study.target, None)})
        bias = _tidy(np.append(beta, proof.bias))[-1]
        is_lifted = study.plan.preprocess.degree > 1
        letter = "z" if is_lifted else "x"
        lines += ["Below, z is the explicit lift of x."] * is_lifted
        lines += [
            f"alpha = ({_numbers(np.abs(beta))}), b = {bias:.6g}",
            *_in_feature_space(kernel, X, beta, proof.bias, letter),
            f"As a network, it has {np.count_nonzero(beta)} hidden units: the support vectors.",
        ]
        picture = _figure(
            gram, fit, study.target, _Network(X, beta, bias, letter, fit.rows.numbers)
        )
        return Finding(lines, {"by_hand.png": picture}, table=table)


@dataclass(frozen=True, eq=False)
class _Network:
    X: Floats
    beta: Floats
    bias: float
    letter: str
    numbers: Indices


def _matrix_lines(matrix: Floats) -> list[str]:
    cell = max(10, 2 + max(len(f"{value:.6g}") for value in matrix.flat))
    return ["".join(f"{value:>{cell}.6g}" for value in row) for row in matrix]


def _in_feature_space(kernel: Any, X: Floats, beta: Floats, bias: float, letter: str) -> list[str]:
    """(gamma x.z + c)^d is a sum over monomials m of scale(m)^2 m(x) m(z)."""
    if kernel.name not in ("linear", "polynomial"):
        return [f"The {kernel.name} kernel lists no features, so w stays a sum over the rows."]
    settings = {"degree": 1, "gamma": 1, "coef0": 0} | kernel.settings()
    degree, gamma, c = (settings[name] for name in ("degree", "gamma", "coef0"))
    if c < 0 or lifted_width(X.shape[1], degree) > MOST_TERMS:
        return ["This kernel has no short list of real features, so w stays a sum over the rows."]
    monomials = PolynomialFeatures(degree).fit(X)
    rest = degree - monomials.powers_.sum(axis=1)
    ways = np.append(1, monomial_weights(X.shape[1], degree) ** 2).round()
    squares = ways * float(c) ** rest * float(gamma) ** (degree - rest)
    inputs = [letter] if X.shape[1] == 1 else [f"{letter}{i + 1}" for i in range(X.shape[1])]
    names, sums = monomials.get_feature_names_out(inputs), beta @ monomials.transform(X)
    features = [
        name if square == 1 else f"sqrt({square:.6g}) {name}".removesuffix(" 1")
        for name, square in zip(names, squares, strict=True)
        if square
    ]
    factors = _tidy(squares * sums + bias * (rest == degree))
    terms = [_term(*each) for each in zip(factors[::-1], names[::-1], strict=True) if each[0]]
    return [
        f"w = ({_numbers((np.sqrt(squares) * sums)[squares > 0])}) on ({', '.join(features)})",
        f"f(x) = {' + '.join(terms).replace('+ -', '- ') or 0}",
    ]


def _term(factor: float, monomial: str) -> str:
    number = f"{factor:.6g}"
    if monomial == "1":
        return number
    return {"1": "", "-1": "-"}.get(number, f"{number} ") + monomial


def _tidy(values: Floats) -> Floats:
    """Zero for what is only rounding error."""
    return np.where(np.abs(values) > 1e-9 * np.abs(values).max(), values, 0.0)


def _numbers(values: Floats, digits: int = 6) -> str:
    return ", ".join(f"{value:.{digits}g}" for value in _tidy(values))


@rendered
def _figure(gram: Floats, fit: Trained, target: Target, network: _Network | None) -> Figure:
    has_picture = network is not None and width(fit.rows) > 0
    side = max(3.5, 0.42 * len(gram))
    figure, axes = panels(1, 1 + has_picture + (network is not None), size=(side, 0.9 * side))
    axes[0].imshow(np.abs(gram), "Blues", vmin=0, vmax=1.8 * np.abs(gram).max() or 1)
    for (i, j), value in np.ndenumerate(gram):
        axes[0].text(j, i, f"{value:.4g}", ha="center", va="center", size=9 - len(gram) // 5)
    axes[0].set_xticks(range(len(gram)), map(str, fit.rows.numbers))
    axes[0].set_yticks(range(len(gram)), map(str, fit.rows.numbers))
    axes[0].set(title="The Gram matrix", xlabel="row", ylabel="row")
    if has_picture:
        draw_model(axes[1], fit, target)
        axes[1].set_title("The discriminant")
        shared_legend(figure, axes)
    if network is not None:
        _draw_network(axes[-1], network)
    return figure


def _draw_network(axes: Axes, network: _Network) -> None:
    """Inputs, a kernel unit for each support vector, and their sum with weights alpha y."""

    def node(place: tuple[float, float], text: str, fill: str) -> None:
        box = {"boxstyle": "round,pad=0.45", "fc": fill, "ec": INK, "lw": 0.7}
        axes.text(*place, text, ha="center", va="center", bbox=box, size=8)

    support, n_inputs = np.flatnonzero(network.beta), network.X.shape[1]
    x = network.letter
    inputs = [f"{x}{i + 1}" for i in range(n_inputs)] if 1 < n_inputs <= 4 else [x]
    heights = np.linspace(1, 0, len(inputs) + 2)[1:-1]
    for height, name in zip(heights, inputs, strict=True):
        node((0.04, height), name, FAINT)
    for level, row in zip(np.linspace(0.92, 0.08, len(support)), support, strict=True):
        weight = network.beta[row]
        for height in heights:
            axes.plot([0.04, 0.36], [height, level], color=GREY, linewidth=0.7)
        shade, share = colour(int(weight > 0)), abs(weight) / np.abs(network.beta).max()
        axes.plot([0.36, 0.74, 0.92], [level, level, 0.5], color=shade, linewidth=0.6 + 2 * share)
        axes.text(0.63, level + 0.03, f"{weight:+.3g}", color=shade, size=8, ha="center")
        centre = _numbers(network.X[row], 2) if n_inputs <= 2 else f"row {network.numbers[row]}"
        node(
            (0.36, level), f"K({x}, ({centre}))" if n_inputs == 2 else f"K({x}, {centre})", "white"
        )
    node((0.92, 0.5), f"Σ + b\nb = {network.bias:.3g}", FAINT)
    axes.set(title="The same model as a network", xlim=(-0.03, 1.03), ylim=(0, 1.03))
    axes.set_axis_off()
