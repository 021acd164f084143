"""How good is the order that a ranking SVM finds?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, final

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from svmlab.analysis.contract import Analysis
from svmlab.analysis.needs import Needs
from svmlab.analysis.style import (
    AMBER,
    BLUE,
    GREY,
    INK,
    panels,
    rendered,
    shared_legend,
)
from svmlab.analysis.variants import Variant, dense, predictions, tested_parts
from svmlab.core.arrays import Floats
from svmlab.data.dataset import Rows
from svmlab.estimators.rank_scores import ndcg, pairwise_accuracy, with_queries
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure


DEPTHS, MOST_FEATURES = range(1, 11), 1000
SHADES = (INK, BLUE, AMBER, GREY)


@register("rank_quality")
@final
@dataclass(frozen=True)
class RankQuality(Analysis):
    """Held-out NDCG at each depth, against regression on the grades, one feature, and chance."""

    def check(self, study: Study) -> None:
        needs = Needs(self, study).model("ranking").vectors()
        is_narrow = study.data.train.features.shape[1] <= MOST_FEATURES
        needs.that(is_narrow, f"at most {MOST_FEATURES:,} features", "fewer")
        is_relevant = any(np.any(rows.labels) for _, rows in tested_parts(study))
        needs.that(is_relevant, "a relevant document among the held-out ones", "more queries")

    def examine(self, study: Study, result: RunResult) -> Finding:
        variant, random = Variant.of(study), np.random.default_rng(study.plan.seed)
        parts = []
        for positions, rows in tested_parts(study):
            is_final = positions is study.holdouts.parts[0].train
            fit = result.final if is_final else variant.fit(positions)
            X, new = dense(fit.matrix(fit.rows)), dense(fit.matrix(rows))
            column, sign = _best_feature(X, fit.rows)
            scores = {
                "ranking SVM": predictions(fit, rows),
                "least squares on the grades": Ridge().fit(X, fit.rows.labels).predict(new),
                "best single feature": sign * new[:, column],
                "random order": random.random(len(rows)),
            }
            parts.append(pd.DataFrame({"grade": rows.labels, "query": rows.queries} | scores))
        tested = pd.concat(parts, ignore_index=True)
        y = with_queries(tested.pop("grade"), tested.pop("query"))
        table = pd.DataFrame(
            {"method": method, "pairwise_accuracy": pairwise_accuracy(y, values.to_numpy())}
            | {f"ndcg_at_{k}": ndcg(y, values.to_numpy(), k) for k in DEPTHS}
            for method, values in tested.items()
        )
        lines = [f"On {len(np.unique(y[:, 1])):,} held-out queries:"] + [
            f"  {row.method:<29}NDCG@10 {row.ndcg_at_10:.3f}, "
            f"{row.pairwise_accuracy:.1%} of pairs in order"
            for row in table.itertuples()
        ]
        return Finding(lines, {"ranking.png": _figure(table, y, tested)}, table=table)


def _best_feature(X: Floats, rows: Rows) -> tuple[int, int]:
    """The column, and the direction, that order the training queries best."""
    y = with_queries(rows.labels, rows.queries)
    choices = [(column, sign) for column in range(X.shape[1]) for sign in (1, -1)]
    return max(choices, key=lambda choice: ndcg(y, choice[1] * X[:, choice[0]]))


@rendered
def _figure(table: pd.DataFrame, y: Floats, scores: pd.DataFrame) -> Figure:
    figure, (curves, *lists) = panels(1, 3, "Learning to rank", (3.4, 3.2))
    for (_, row), shade in zip(table.iterrows(), SHADES, strict=True):
        curves.plot(DEPTHS, row.filter(like="ndcg"), "o-", color=shade, label=row.method)
    curves.set(title="Held-out NDCG", xlabel="depth", xticks=DEPTHS)
    shared_legend(figure, [curves])
    grades, queries = y.T
    shown = np.unique(queries[grades > 0])[:12]
    for axes, method in zip(lists, ("best single feature", "ranking SVM"), strict=True):
        tops = np.full((len(DEPTHS), len(shown)), np.nan)
        for column, query in enumerate(shown):
            top = grades[scores[method][queries == query].nlargest(len(DEPTHS)).index]
            tops[: len(top), column] = top
        cells = axes.pcolormesh(
            tops, cmap="Greens", vmin=-0.1 * grades.max(), vmax=grades.max(), ec="white"
        )
        axes.set_yticks(np.arange(len(DEPTHS)) + 0.5, map(str, DEPTHS))
        axes.set(
            title=f"Top ten by the {method}", xlabel=f"{len(shown)} held-out queries", xticks=[]
        )
        axes.invert_yaxis()
    figure.colorbar(cells, label="true grade", ticks=np.unique(grades.round())[:10])
    return figure
