"""Which substrings tell two classes of strings apart?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, final

import numpy as np
import pandas as pd

from svmlab.analysis.contract import Analysis
from svmlab.analysis.needs import Needs, check_series
from svmlab.analysis.style import GREEN, colour, panels, rendered, short
from svmlab.analysis.variants import Variant, tested_parts
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study
from svmlab.study.training import Trained

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CANDIDATES, N_SHOWN = 5000, 6


@register("substrings")
@final
@dataclass(frozen=True)
class Substrings(Analysis):
    """Held-out accuracy for each of the `lengths`, and the substrings that weigh most."""

    lengths: tuple[int, ...] = (1, 2, 3, 4, 5, 6, 8, 10)

    def __post_init__(self) -> None:
        check_series("analysis.lengths", self.lengths, least=1, whole=True)

    def check(self, study: Study) -> None:
        Needs(self, study).two_classes().kernel_machine().kernel("spectrum", "subsequence")
        tested_parts(study)

    def examine(self, study: Study, result: RunResult) -> Finding:
        # Only C is tuned at each length: every other decay would take a matrix of its own.
        variant = Variant.of(study).with_settings(**study.plan.engine.kernel.settings())
        scores = [variant.with_settings(k=k).held_out_accuracy() for k in self.lengths]
        table = pd.DataFrame({"k": self.lengths, "test_accuracy": scores})
        pulls = _pulls(result.final)
        classes = list(map(str, study.target.decode(np.arange(2))))
        sides = pulls[pulls < 0].nsmallest(N_SHOWN), pulls[pulls > 0].nlargest(N_SHOWN)
        by_length = (f"{score:.3f} at k={k}" for k, score in zip(self.lengths, scores, strict=True))
        lines = [
            f"Held-out accuracy by the substrings' length: {', '.join(by_length)}.",
            *(
                f"The substrings that speak most for {name}: {', '.join(map(repr, side.index))}."
                for name, side in zip(classes, sides, strict=True)
                if len(side)
            ),
        ]
        return Finding(lines, {"substrings.png": _figure(table, sides, classes)}, table=table)


def _pulls(fit: Trained) -> pd.Series:
    """f(s) - b for the commonest substrings s of length k. For the plain spectrum, that is w."""
    k, estimator = fit.estimator.kernel_.k, fit.estimator
    counts = Counter(
        text[i : i + k] for text in fit.matrix(fit.rows) for i in range(len(text) - k + 1)
    )
    pieces = [piece for piece, _ in counts.most_common(MOST_CANDIDATES)]
    values = estimator.decision_function(pieces) - estimator.intercept_ if pieces else []
    return pd.Series(values, pieces, dtype=float)


@rendered
def _figure(table: pd.DataFrame, sides: Sequence[pd.Series], classes: list[str]) -> Figure:
    figure, (scores, weights) = panels(1, 2, "Learning from strings", (4.6, 3.3))
    scores.plot(table.k, table.test_accuracy, "o-", color=GREEN)
    scores.set(title="Held-out accuracy", xlabel="k, the length of the substrings", xticks=table.k)
    pulls = pd.concat(sides).sort_values()
    for code, (side, name) in enumerate(zip(sides, classes, strict=True)):
        heights = pulls.index.get_indexer(side.index)
        weights.barh(heights, side, 0.7, color=colour(code), label=f"for {short(name)}")
    names = [short(piece.replace(" ", "␣")) for piece in pulls.index]
    weights.set_yticks(range(len(pulls)), names, family="monospace")
    weights.set(title="The substrings that weigh most", xlabel="weight")
    weights.legend(loc="lower right")
    return figure
