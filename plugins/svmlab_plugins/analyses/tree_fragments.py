"""Which fragments of a tree carry its class?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, final

import numpy as np
import pandas as pd

from svmlab.analysis.contract import Analysis
from svmlab.analysis.measures import accuracy, share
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
from svmlab.analysis.variants import Variant, tested_parts
from svmlab.core.arrays import Indices
from svmlab.data.dataset import Rows
from svmlab.registry import register
from svmlab.study.baselines import baselines_for
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study
from svmlab.study.training import Trained
from svmlab.study.troubles import listening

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
        curves[BAG] = [_bag_accuracy(study, result.final, positions[:n], held_out) for n in sizes]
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


def _bag_accuracy(study: Study, reader: Trained, positions: Indices, held_out: Rows) -> float:
    """The run's own linear baseline. `reader` gives each row's tree as text."""
    rows, encode = study.data.train.take(positions), study.target.encode
    [linear] = (
        each for each in baselines_for(study.plan, study.target.task) if each.key == "linear"
    )
    with listening():
        bag = linear.fit(reader.matrix(rows), encode(rows), rows.weights)
    return share(bag.predict(reader.matrix(held_out)) == encode(held_out), held_out)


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
