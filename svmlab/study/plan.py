"""Everything that one run is made of, checked before any data is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal

from sklearn.metrics import get_scorer_names

from svmlab.core.errors import UserError, unknown
from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Data, Dataset, Features, Task
from svmlab.data.preprocess import Preprocess
from svmlab.data.preprocessor import Preprocessor
from svmlab.estimators.rank_scores import RANK_SCORERS
from svmlab.search.backend import Backend
from svmlab.search.strategy import TuningStrategy
from svmlab.study.model import Engine, Model


@dataclass(frozen=True)
class Evaluation:
    """Where the held-out rows come from. `auto` nests up to `nested_up_to` rows."""

    name: Literal["auto", "holdout", "nested", "none"] = "auto"
    folds: int = 5
    test_size: float = 0.25
    nested_up_to: int = 2000

    def __post_init__(self) -> None:
        if self.folds < 2:
            raise UserError(f"evaluation.folds must be at least 2, not {self.folds}.")
        if not 0 < self.test_size < 1:
            raise UserError(f"evaluation.test_size must lie between 0 and 1, not {self.test_size}.")


@dataclass(frozen=True)
class Plan:
    """`pinned` names the model's and the kernel's settings that the user gave a value."""

    dataset: Dataset
    preprocess: Preprocess
    model: Model
    engine: Engine
    tuning: TuningStrategy
    evaluation: Evaluation
    pinned: frozenset[str]
    seed: int
    journal: Path | None = None
    backend: Backend = field(default_factory=Backend)

    def __post_init__(self) -> None:
        self.dataset.check()
        if self.model.uses_kernel:
            self.engine.solver.check(self.engine.kernel)
        self.model.check(self.engine.solver)
        self.check_metric(self.model.task)
        for name, values in self.tuning.swept().items():
            self._check_sweep(name, list(values))

    @property
    def input(self) -> Input:
        """What the model's rows are."""
        return self.engine.kernel.input if self.model.uses_kernel else Input.VECTORS

    def load(self) -> Data:
        return self.dataset.load_for(self.seed, self.input)

    def preprocessor(self, features: Features) -> Preprocessor:
        """Fitted on these rows."""
        return self.preprocess.fit(features, self.engine.memory, self.input)

    def check_metric(self, task: Task | None) -> None:
        """Ranking has scorers of its own. With no task as yet, it may be either."""
        general = [] if task is Task.RANKING else get_scorer_names()
        known = [*general, *(RANK_SCORERS if task in (None, Task.RANKING) else ())]
        if self.tuning.metric is not None and self.tuning.metric not in known:
            raise unknown("tuning.metric", self.tuning.metric, known)

    def uses(self, setting: str) -> bool:
        return setting != "C" or self.engine.solver.uses_C or not self.model.uses_kernel

    def split_point(self, point: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The model's part of a point, and the kernel's."""
        of_model = {name: point[name] for name in _settings(self.model) if name in point}
        return of_model, {name: value for name, value in point.items() if name not in of_model}

    def _check_sweep(self, name: str, values: list[float]) -> None:
        kernel, solver = self.engine.kernel, self.engine.solver
        sweep = f"tuning={self.tuning.name} varies {name}"
        of_kernel = dict.fromkeys([*_settings(kernel), *kernel.settings()])
        settings = [*_settings(self.model), *(of_kernel if self.model.uses_kernel else ())]
        if name not in settings and not self._is_of_a_part(name, values):
            raise UserError(
                f"{sweep}, which neither model={self.model.name} nor kernel={kernel.name} has. "
                f"Change one of those, or use tuning=auto. {unknown('setting', name, settings)}"
            )
        owner: Any = self.model if name in _settings(self.model) else kernel
        if name in self.pinned:
            raise UserError(f"{sweep}, but {owner.kind}.{name} pins it. Remove one of the two.")
        if not self.uses(name):
            raise UserError(f"{sweep}, which solver={solver.name} does not use. Use solver=smo.")
        if not values or len(set(values)) < len(values):
            raise UserError(f"{sweep}, and needs one or more distinct values, not {values}.")
        for value in values:
            change: dict[str, Any] = {name: value}
            try:
                changed = kernel.replace(**change) if owner is kernel else replace(owner, **change)
            except UserError as error:
                raise UserError(f"{sweep}, and cannot try {value:g}: {error}") from error
            # A new sigma clears gamma, and the user's value must not vanish so.
            for other in self.pinned.intersection(_settings(owner)):
                if getattr(changed, other) is None:
                    raise UserError(
                        f"{sweep}, which {owner.kind}.{other} sets. Give one, not both."
                    )

    def _is_of_a_part(self, name: str, values: list[float]) -> bool:
        """A kernel that holds others takes their settings under names that are not its fields."""
        try:
            self.engine.kernel.replace(**dict.fromkeys([name], values[0] if values else 1.0))
        except UserError:
            return False
        return self.model.uses_kernel


def _settings(plugin: Any) -> list[str]:
    return [each.name for each in fields(plugin)]
