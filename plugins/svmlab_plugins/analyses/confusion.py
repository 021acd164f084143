"""Which classes are taken for which?"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, final

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix

from svmlab.analysis.contract import Analysis
from svmlab.analysis.measures import dense
from svmlab.analysis.needs import Needs
from svmlab.analysis.style import panels, rendered, short
from svmlab.core.arrays import Floats, Indices, spread_over
from svmlab.data.dataset import Rows
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CLASSES, MOST_PAIRS = 40, 3
SMALLEST_IMAGE, GALLERY = 8, (3, 5)


@register("confusion")
@final
@dataclass(frozen=True)
class Confusion(Analysis):
    """The held-out confusion matrix and, if the rows are square images, the ones that it missed.

    `images=false` says that 64, 81, 100... features are not pixels.
    """

    images: bool = True

    def check(self, study: Study) -> None:
        needs, classes = Needs(self, study).classes().held_out_rows(), study.target.classes
        are_few = classes is not None and len(classes) <= MOST_CLASSES
        needs.that(are_few, f"at most {MOST_CLASSES} classes", "another target")

    def examine(self, study: Study, result: RunResult) -> Finding:
        classes, tested = study.target.classes, result.predictions
        assert classes is not None
        codes = (classes.get_indexer(pd.Index(tested[name])) for name in ("label", "prediction"))
        counts = confusion_matrix(*codes, labels=np.arange(len(classes)))
        table = pd.DataFrame(
            [(classes[i], classes[j], counts[i, j]) for i, j in np.argwhere(counts)],
            columns=["label", "prediction", "count"],
        )
        missed = tested[tested.label != tested.prediction]
        lines = [f"{len(missed):,} of {len(tested):,} held-out rows are misclassified."]
        commonest = table[table.label != table.prediction].nlargest(MOST_PAIRS, "count")
        lines += [
            f"  {label} is taken for {guess} in {count} row(s)"
            for label, guess, count in commonest.itertuples(index=False)
        ]
        missed = missed.iloc[spread_over(len(missed), math.prod(GALLERY))]
        images = _images(study.data.test or study.data.train, missed.row) if self.images else []
        picture = _figure(counts, list(map(short, classes)), images, missed)
        return Finding(lines, {"confusion.png": picture}, table=table)


def _images(rows: Rows, numbers: pd.Series) -> list[Floats]:
    """The rows of these numbers as squares of pixels; none, if they cannot be."""
    features = rows.take(pd.Index(rows.numbers).get_indexer(pd.Index(numbers))).features
    side = math.isqrt(features.shape[-1])
    pixels = dense(features)
    if side < SMALLEST_IMAGE or side**2 != features.shape[-1] or pixels.dtype.kind not in "iuf":
        return []
    return list(pixels.reshape(-1, side, side))


@rendered
def _figure(
    counts: Indices, names: list[str], images: list[Floats], missed: pd.DataFrame
) -> Figure:
    side = max(4.0, 0.3 * len(names))
    figure, (matrix, *rest) = panels(1, 1 + bool(images), "Held-out mistakes", (side + 0.8, side))
    right = np.eye(len(names), dtype=bool)
    for hidden, shades in ((~right, "Blues"), (right, "Oranges")):
        shown = np.ma.masked_array(counts, hidden | (counts == 0))
        matrix.imshow(shown, shades, vmin=0, vmax=2.2 * max(counts[~hidden].max(), 1))
    for i, j in np.argwhere(counts):
        matrix.text(j, i, str(counts[i, j]), ha="center", va="center", fontsize=8)
    matrix.set_xticks(range(len(names)), names, rotation=90 * (max(map(len, names)) > 3))
    matrix.set_yticks(range(len(names)), names)
    matrix.set(xlabel="prediction", ylabel="label", title="Rows by label and prediction")
    for gallery in rest:
        gallery.set_axis_off()
        gallery.set_title("Missed rows: label → prediction")
        high, wide = GALLERY
        for k, (image, row) in enumerate(zip(images, missed.itertuples(), strict=True)):
            place = (k % wide / wide, 1 - (k // wide + 1) / high, 0.9 / wide, 0.8 / high)
            cell = gallery.inset_axes(place)
            cell.imshow(image, "Greys")
            cell.set_axis_off()
            cell.set_title(f"{short(row.label)} → {short(row.prediction)}", loc="center", size=8)
    return figure
