"""Further fits on a study's rows, made exactly as the run makes its own."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from svmlab.analysis.measures import accuracy, weights_of
from svmlab.core.arrays import Indices
from svmlab.core.errors import UserError
from svmlab.core.kernel import Kernel
from svmlab.core.solver import Solver
from svmlab.data.dataset import Rows
from svmlab.registry import lookup
from svmlab.search.strategy import TuningStrategy
from svmlab.study import splits
from svmlab.study.model import Model
from svmlab.study.plan import Plan
from svmlab.study.result import RunResult
from svmlab.study.study import Study
from svmlab.study.training import Trained, train
from svmlab.study.troubles import listening


def plugin(contract: Any, name: str, **settings: Any) -> Any:
    return lookup(contract, name)(**settings)


@dataclass(frozen=True, eq=False)
class Variant:
    """A study's data under a plan of its own. Each `with_` method gives a changed copy."""

    study: Study
    plan: Plan

    @classmethod
    def of(cls, study: Study) -> Self:
        """The run as it was asked for, so that it tunes whatever the run tunes."""
        return cls(study, study.plan)

    @classmethod
    def at_winner(cls, study: Study, result: RunResult) -> Self:
        """The run's final settings, with no more tuning."""
        return cls.of(study).with_tuning("none").with_settings(**result.final.search.point)

    def with_settings(self, **point: Any) -> Self:
        """Pin settings of the model and the kernel."""
        of_model, of_kernel = self.plan.split_point(point)
        engine = replace(self.plan.engine, kernel=self.plan.engine.kernel.replace(**of_kernel))
        model, pinned = replace(self.plan.model, **of_model), self.plan.pinned | point.keys()
        return self._with(model=model, engine=engine, pinned=pinned)

    def with_model(self, name: str, **settings: Any) -> Self:
        pinned = self.plan.pinned - vars(self.plan.model).keys() | settings.keys()
        return self._with(model=plugin(Model, name, **settings), pinned=pinned)

    def with_kernel(self, name: str, **settings: Any) -> Self:
        engine = replace(self.plan.engine, kernel=plugin(Kernel, name, **settings))
        pinned = self.plan.pinned - vars(self.plan.engine.kernel).keys() | settings.keys()
        return self._with(engine=engine, pinned=pinned)

    def with_solver(self, name: str, **settings: Any) -> Self:
        return self._with(engine=replace(self.plan.engine, solver=plugin(Solver, name, **settings)))

    def with_tuning(self, name: str) -> Self:
        return self._with(tuning=plugin(TuningStrategy, name))

    def with_lift(self, degree: int) -> Self:
        return self._with(preprocess=replace(self.plan.preprocess, degree=degree))

    def fit(self, positions: Indices | None = None) -> Trained:
        """Train on these of the study's training rows; by default, on the final model's."""
        positions = self.study.holdouts.parts[0].train if positions is None else positions
        return self.fit_on(self.study.data.train.take(positions), self.study.groups[positions])

    def fit_on(self, rows: Rows, groups: Indices | None = None) -> Trained:
        groups = np.arange(len(rows)) if groups is None else groups
        # An analysis visits extreme settings on purpose, and reads the stop reason itself.
        with listening() as heard:
            try:
                return train(self.plan, self.study.target, rows, groups, _ignore, heard, False)
            except ValueError as error:
                raise UserError(str(error)) from error

    def held_out_accuracy(self) -> float:
        """Pooled over the run's splits, each of which tunes for itself."""
        parts = tested_parts(self.study)
        scores = [accuracy(self.study, self.fit(positions), rows) for positions, rows in parts]
        return float(np.average(scores, weights=[weights_of(rows).sum() for _, rows in parts]))

    def _with(self, **changes: Any) -> Self:
        return replace(self, plan=replace(self.plan, **changes))


def tested_parts(study: Study) -> list[tuple[Indices, Rows]]:
    """Training positions and held-out rows: the run's own splits, or else a new holdout."""
    parts = [(part.train, part.test) for part in study.holdouts.parts if part.test is not None]
    if not parts:
        rows, plan = study.data.train, study.plan
        strata = study.target.strata(study.target.encode(rows))
        held = splits.holdout(strata, study.groups, plan.evaluation.test_size, plan.seed)
        parts = [(kept, rows.take(test)) for kept, test in held]
    if not parts:
        raise UserError("This analysis holds rows out, and there are too few. Use more rows.")
    return parts


def _ignore(done: int, total: int) -> None:
    pass
