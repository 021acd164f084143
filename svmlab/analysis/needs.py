"""What an analysis may ask of a study before any fit. Each refusal says what to type instead."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from svmlab.analysis.plane import width
from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.core.plugin import Plugin
from svmlab.core.settings import check_number
from svmlab.data.dataset import Task
from svmlab.study.study import Study

MOST_VALUES = 50


@dataclass(frozen=True, eq=False)
class Needs:
    """Requirements that chain, as in `Needs(self, study).two_classes().features(2)`."""

    analysis: Plugin
    study: Study

    def that(self, holds: bool, need: str, remedy: str) -> Self:
        if not holds:
            raise UserError(
                f"analysis={self.analysis.name} needs {need}. Use {remedy}, or analysis=none."
            )
        return self

    def classes(self) -> Self:
        is_classification = self.study.target.task is Task.CLASSIFICATION
        return self.that(is_classification, "a classifier", "model=svc on data with classes")

    def two_classes(self) -> Self:
        classes = self.study.target.classes
        has_two = classes is not None and len(classes) == 2
        return self.classes().that(has_two, "exactly two classes", "data such as dataset=blobs")

    def features(self, count: int) -> Self:
        has_them = width(self.study.data.train) == count
        need, example = (
            ("one numeric feature", "sinc") if count == 1 else ("two numeric features", "moons")
        )
        return self.that(has_them, f"exactly {need}", f"data such as dataset={example}")

    def at_most_rows(self, most: int) -> Self:
        count = len(self.study.data.train)
        return self.that(count <= most, f"at most {most:,} rows, not {count:,}", "fewer rows")

    def held_out_rows(self) -> Self:
        is_tested = any(part.test is not None for part in self.study.holdouts.parts)
        return self.that(is_tested, "held-out rows", "evaluation=holdout")

    def model(self, *names: str) -> Self:
        is_one = self.study.plan.model.name in names
        return self.that(is_one, f"model={' or '.join(names)}", "that")

    def kernel(self, *names: str) -> Self:
        is_one = self.study.plan.engine.kernel.name in names
        return self.that(is_one, f"kernel={' or '.join(names)}", "that")

    def kernel_machine(self) -> Self:
        return self.that(self.study.plan.model.uses_kernel, "a model with a kernel", "model=auto")

    def feature_space(self) -> Self:
        may_have_one = self.study.plan.engine.kernel.positive_semidefinite is not False
        return self.that(may_have_one, "a positive semidefinite kernel", "kernel=rbf")

    def vectors(self) -> Self:
        takes_vectors = self.study.plan.input is Input.VECTORS
        return self.that(takes_vectors, "a kernel on vectors", "kernel=rbf")

    def optimiser(self) -> Self:
        return self.that(self.study.plan.engine.solver.optimises, "an optimiser", "solver=smo")


def check_series(key: str, values: Sequence[float], **bounds: float | bool) -> None:
    """The values that an analysis walks through, each within `check_number`'s bounds."""
    if not 2 <= len(values) <= MOST_VALUES or list(values) != sorted(set(values)):
        raise UserError(f"{key} takes 2 to {MOST_VALUES} increasing values, not {list(values)}.")
    for value in values:
        check_number(key, value, **bounds)  # type: ignore[arg-type]


def check_count(key: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise UserError(f"{key} must be from {least} to {most:,}, not {value}.")
