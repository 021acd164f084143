"""Which fragments of a tree carry its class?"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, final

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from svmlab.analysis.contract import Analysis
from svmlab.analysis.needs import Needs
from svmlab.analysis.style import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    log_scale,
    panels,
    rendered,
    shared_legend,
)
from svmlab.analysis.variants import Variant, accuracy, tested_parts
from svmlab.data.dataset import Indices, Rows
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study
from svmlab.study.training import Trained

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FRAGMENTS = {"exact_subtree": "subtrees", "subset": "subset trees", "partial": "partial trees"}
BAG = "bag of node labels"
LEAST_ROWS = 12


@register("tree_fragments")
@final
@dataclass(frozen=True)
class TreeFragments(Analysis):
    """Learning curves of three tree kernels, and of a bag of node labels, which sees no shape."""

    def check(self, study: Study) -> None:
        Needs(self, study).classes().kernel_machine().kernel("tree")
        tested_parts(study)

    def examine(self, study: Study, result: RunResult) -> Finding:
        (positions, held_out), variant = tested_parts(study)[0], Variant.of(study)
        positions = _shuffled_evenly(study, positions)
        least = min(len(positions), max(LEAST_ROWS, 2 * len(study.target.classes)))  # type: ignore[arg-type]
        sizes = np.unique(np.geomspace(least, len(positions), 6).round().astype(int))
        curves = {
            name: [
                accuracy(study, variant.with_settings(fragments=kind).fit(positions[:n]), held_out)
                for n in sizes
            ]
            for kind, name in FRAGMENTS.items()
        }
        bag = variant.with_kernel("linear")
        curves[BAG] = [_bag_accuracy(bag, result.final, positions[:n], held_out) for n in sizes]
        table = pd.DataFrame({"rows": sizes} | curves)
        lines = [
            f"Accuracy on {len(held_out):,} held-out trees, after learning from {sizes[-1]:,}:"
        ]
        lines += [f"  {name:<20}{scores[-1]:.3f}" for name, scores in curves.items()]
        return Finding(lines, {"trees.png": _figure(table)}, table=table)


def _shuffled_evenly(study: Study, positions: Indices) -> Indices:
    """A random order that starts with a row of each class, so that any prefix can train."""
    positions = np.random.default_rng(study.plan.seed).permutation(positions)
    firsts = np.unique(study.target.encode(study.data.train)[positions], return_index=True)[1]
    return np.concatenate([positions[firsts], np.delete(positions, firsts)])


def _bag_accuracy(linear: Variant, reader: Trained, positions: Indices, held_out: Rows) -> float:
    """`reader` gives each row's tree as text."""
    study, rows = linear.study, linear.study.data.train.take(positions)
    bag = TfidfVectorizer(token_pattern=r"[^()\s]+", lowercase=False, use_idf=False)
    counted = replace(rows, features=sparse.csr_matrix(bag.fit_transform(reader.matrix(rows))))
    tested = replace(held_out, features=sparse.csr_matrix(bag.transform(reader.matrix(held_out))))
    return accuracy(study, linear.fit_on(counted, study.groups[positions]), tested)


@rendered
def _figure(table: pd.DataFrame) -> Figure:
    figure, [axes] = panels(1, 1, "Learning from trees", (6.6, 3.5))
    looks = {AMBER: "o-", BLUE: "s-", GREEN: "^:", GREY: "o--"}
    for name, (shade, look) in zip(table.columns[1:], looks.items(), strict=True):
        axes.plot(table.rows, table[name], look, color=shade, label=name, markersize=6, mfc="none")
    log_scale(axes, "x")
    axes.set(title="Held-out accuracy", xlabel="training trees", xticks=table.rows)
    shared_legend(figure, [axes])
    return figure
