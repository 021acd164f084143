"""How good is the order that a ranking SVM finds?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, final

import numpy as np
import pandas as pd

from svmlab.analysis.contract import Analysis
from svmlab.analysis.needs import Needs
from svmlab.analysis.style import AMBER, BLUE, GREY, INK, panels, rendered, shared_legend
from svmlab.analysis.variants import tested_parts
from svmlab.core.arrays import Floats, Indices
from svmlab.data.dataset import Rows
from svmlab.estimators.rank_scores import ndcg, with_queries
from svmlab.registry import register
from svmlab.study.baselines import baselines_for
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure


DEPTHS, STATED_DEPTHS = range(1, 11), (1, 3, 10)
SVM, FEATURE = "the ranking SVM", "the best single feature"
SHADES = (INK, GREY, AMBER, BLUE)


@register("rank_quality")
@final
@dataclass(frozen=True)
class RankQuality(Analysis):
    """Held-out NDCG at each depth, against the run's baselines, and some queries' top tens."""

    def check(self, study: Study) -> None:
        needs = Needs(self, study).model("ranking").vectors().held_out_rows()
        is_relevant = any(study.target.encode(rows).any() for _, rows in tested_parts(study))
        needs.that(is_relevant, "a relevant document among the held-out ones", "more queries")

    def examine(self, study: Study, result: RunResult) -> Finding:
        tested = pd.concat(_baseline_scores(study, *part) for part in tested_parts(study))
        y = with_queries(tested.pop("grade"), tested.pop("query"))
        tested.insert(0, SVM, result.predictions.set_index("row").decision)
        tested = tested.reset_index(drop=True)
        table = pd.DataFrame(
            {"method": method} | {f"ndcg_at_{k}": ndcg(y, scores.to_numpy(), k) for k in DEPTHS}
            for method, scores in tested.items()
        )
        lines = [f"NDCG by depth, on {len(np.unique(y[:, 1])):,} held-out queries:"]
        for _, row in table.iterrows():
            scores = (f"{row[f'ndcg_at_{k}']:.3f} at {k}" for k in STATED_DEPTHS)
            lines.append(f"  {row.method:<25}{', '.join(scores)}")
        return Finding(lines, {"ranking.png": _figure(table, y, tested)}, table=table)


def _baseline_scores(study: Study, positions: Indices, held_out: Rows) -> pd.DataFrame:
    """By row number, each held-out row's grade, its query, and its score from each baseline."""
    plan, rows = study.plan, study.data.train.take(positions)
    matrix = plan.preprocessor(rows.features).transform
    X, new = matrix(rows.features), matrix(held_out.features)
    y = with_queries(rows.labels, rows.queries)
    scores = {
        baseline.title: baseline.fit(X, y, rows.weights).predict(new)
        for baseline in baselines_for(plan, study.target.task)
    }
    truth = {"grade": held_out.labels, "query": held_out.queries}
    return pd.DataFrame(truth | scores, held_out.numbers)


@rendered
def _figure(table: pd.DataFrame, y: Floats, scores: pd.DataFrame) -> Figure:
    figure, (curves, *lists) = panels(1, 3, "Learning to rank", (3.4, 3.2))
    for (_, row), shade in zip(table.iterrows(), SHADES, strict=True):
        curves.plot(DEPTHS, row.filter(like="ndcg"), "o-", color=shade, label=row.method)
    curves.set(title="Held-out NDCG", xlabel="depth", xticks=DEPTHS)
    shared_legend(figure, [curves])
    grades, queries = y.T
    shown = np.unique(queries[grades > 0])[:12]
    for axes, method in zip(lists, (FEATURE, SVM), strict=True):
        tops = np.full((len(DEPTHS), len(shown)), np.nan)
        for column, query in enumerate(shown):
            top = grades[scores[method][queries == query].nlargest(len(DEPTHS)).index]
            tops[: len(top), column] = top
        cells = axes.pcolormesh(
            tops, cmap="Greens", vmin=-0.1 * grades.max(), vmax=grades.max(), ec="white"
        )
        axes.set_yticks(np.arange(len(DEPTHS)) + 0.5, map(str, DEPTHS))
        axes.set(title=f"Top ten by {method}", xlabel=f"{len(shown)} held-out queries", xticks=[])
        axes.invert_yaxis()
    figure.colorbar(cells, label="true grade", ticks=np.unique(grades.round())[:10])
    return figure
