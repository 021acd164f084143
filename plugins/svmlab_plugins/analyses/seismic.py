"""Signal or noise in a seismic image?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, final

import numpy as np
import pandas as pd

from svmlab.analysis.contract import Analysis
from svmlab.analysis.measures import predictions
from svmlab.analysis.needs import Needs
from svmlab.analysis.style import panels, rendered
from svmlab.analysis.variants import Variant
from svmlab.core.arrays import Floats
from svmlab.registry import register
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study
from svmlab_plugins.datasets.seismic import Section, SyntheticSeismic

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@register("seismic")
@final
@dataclass(frozen=True)
class Seismic(Analysis):
    """Cleans a held-out section with the SVM, and with logistic regression of degree 1 and 2."""

    def check(self, study: Study) -> None:
        is_seismic = isinstance(study.plan.dataset, SyntheticSeismic)
        needs = Needs(self, study).that(is_seismic, "dataset=synthetic_seismic", "that")
        needs.classes().kernel_machine()

    def examine(self, study: Study, result: RunResult) -> Finding:
        assert isinstance(study.plan.dataset, SyntheticSeismic)
        section = study.plan.dataset.section(study.plan.seed, held_out=True)
        logistic = Variant.of(study).with_tuning("auto").with_model("logistic")
        fits = {f"logistic, degree {d}": logistic.with_lift(d).fit() for d in (1, 2)}
        records, images = [], {}
        for name, fit in (fits | {"SVM": result.final}).items():
            guesses = study.target.decode(predictions(fit, section.pixels))
            images[name] = section.recorded * (guesses == "signal").reshape(section.signal.shape)
            score = float(np.mean(guesses == section.pixels.labels))
            records.append(
                {"model": name, "accuracy": score, "snr_db": _decibels(section, images[name])}
            )
        table = pd.DataFrame(records)
        lines = [
            f"The data is synthetic. The held-out section has {len(section.pixels):,} pixels, and "
            f"a signal-to-noise ratio of {_decibels(section, section.recorded):.1f} dB.",
            *(
                f"  {row.model:<20}accuracy {row.accuracy:.3f}, and {row.snr_db:.1f} dB once its "
                "noise pixels are muted"
                for row in table.itertuples()
            ),
        ]
        return Finding(lines, {"seismic.png": _figure(section, images, table)}, table=table)


def _decibels(section: Section, image: Floats) -> float:
    return float(10 * np.log10(np.sum(section.signal**2) / np.sum((image - section.signal) ** 2)))


@rendered
def _figure(section: Section, cleaned: dict[str, Floats], table: pd.DataFrame) -> Figure:
    figure, axes = panels(2, 4, "Signal or noise? A synthetic seismic section", (2.5, 2.55))
    waves = {0: ("As recorded", section.recorded), 4: ("The true signal", section.signal)}
    for place, (name, image), score in zip((5, 6, 7), cleaned.items(), table.accuracy, strict=True):
        waves[place] = f"{name}: {score:.1%} right", image
    for place, (title, image) in waves.items():
        axes[place].imshow(
            image, "Greys", vmin=-1.4, vmax=1.4, aspect="auto", interpolation="nearest"
        )
        axes[place].set_title(title)
    attributes = {"dip": "RdBu", "coherency": "viridis", "amplitude": "magma"}
    for each, (name, shades) in zip(axes[1:], attributes.items(), strict=False):
        image = np.reshape(section.pixels.features[name], section.signal.shape)
        figure.colorbar(
            each.imshow(image, shades, aspect="auto", interpolation="nearest"),
            location="bottom",
            pad=0.01,
        )
        each.set_title(name.capitalize())
    for each in axes:
        each.set(xticks=[], yticks=[])
    axes[0].set(xlabel="trace →", ylabel="← time")
    return figure
