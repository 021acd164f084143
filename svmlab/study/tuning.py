"""One search: a strategy proposes points, and SweepCV scores them on shared folds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer

from svmlab.core.axis import Axis
from svmlab.core.errors import UserError
from svmlab.core.kernel import Kernel
from svmlab.data.dataset import Indices, Task
from svmlab.search.strategy import Point, winner
from svmlab.search.sweep import SweepCV
from svmlab.search.trial import Trial
from svmlab.study import splits
from svmlab.study.background import with_background
from svmlab.study.model import Targets
from svmlab.study.plan import Plan
from svmlab.study.scores import SCORERS, as_metric
from svmlab.study.target import Target

OnProgress = Callable[[int, int], None]

BACKGROUND_METRIC = "score_against_random_rows"


@dataclass(frozen=True, eq=False)
class Search:
    """What a search found. With no trials, the point is empty and the defaults stand."""

    trials: list[Trial] = field(default_factory=list)
    point: Point = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    metric: str = ""
    n_folds: int = 0
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Tuner:
    """Tunes and fits on preprocessed training rows. It never sees a held-out one."""

    plan: Plan
    target: Target
    X: Any
    y: Targets
    groups: Indices

    @cached_property
    def learnt(self) -> tuple[Any, Targets]:
        mask = self.target.learnt(self.y)
        return (self.X, self.y) if mask.all() else (self.X[mask], self.y[mask])

    @cached_property
    def axes(self) -> list[Axis]:
        """The settings that the user left open, the model's first."""
        X, y = self.learnt
        model, engine = self.plan.model, self.plan.engine
        has_kernel = isinstance(getattr(model.build(engine, y), "kernel", None), Kernel)
        return [
            axis
            for axis in (*model.axes(y), *(engine.kernel.axes(X) if has_kernel else ()))
            if self.plan.uses(axis.name) and self.plan.pinned.isdisjoint({axis.name, *axis.aliases})
        ]

    def fit(self, point: Point) -> BaseEstimator:
        estimator = self.plan.model.build(self.plan.engine, self.learnt[1])
        return estimator.set_params(**self._estimator_params(point)).fit(*self.learnt)

    def search(self, on_progress: OnProgress, every_score: bool) -> Search:
        """Run the strategy. With `every_score`, cross-validate the task's other metrics too."""
        if not self.plan.tuning.propose(self.axes, []):
            return Search()
        if not self._folds:
            return Search(warnings=("There are too few rows to tune on, so the defaults stand.",))
        metric = self.plan.tuning.metric or SCORERS[self.target.task][0]
        trials = self._try_points(metric, on_progress)
        best = winner(self.axes, trials)
        if math.isnan(best.score):
            self._explain_failure(best.params, metric)
        scores = as_metric(metric, best.score)
        others = [name for name in SCORERS[self.target.task] if name != metric]
        if every_score and others:
            scores |= self._cross_validate(best.params, others)
        # A score against artificial rows ranks the points, and measures nothing else.
        if self._needs_background:
            return Search(trials, best.params, {}, BACKGROUND_METRIC, len(self._folds))
        return Search(trials, best.params, scores, metric, len(self._folds))

    def _try_points(self, metric: str, on_progress: OnProgress) -> list[Trial]:
        points: list[Point] = []

        def by_plain_names(trials: Sequence[Trial]) -> list[Trial]:
            return [replace(t, params=point) for t, point in zip(trials, points, strict=True)]

        def propose(trials: Sequence[Trial]) -> list[dict[str, Any]]:
            batch = self.plan.tuning.propose(self.axes, by_plain_names(trials))
            points.extend(batch)
            return [self._estimator_params(point) for point in batch]

        try:
            return by_plain_names(self._sweep(propose, metric, on_progress).trials_)
        except ValueError:
            # When every fit fails, the sweep lists tracebacks. One fit gives the bare cause.
            self.fit(points[0])
            raise

    def _cross_validate(self, point: Point, scorers: list[str]) -> dict[str, float]:
        cell = {name: [value] for name, value in self._estimator_params(point).items()}
        results = self._sweep(cell, scorers, None).cv_results_
        scores: dict[str, float] = {}
        for scorer in scorers:
            scores |= as_metric(scorer, results[f"mean_test_{scorer}"][0])
        return scores

    def _sweep(self, cells: Any, scoring: Any, on_progress: OnProgress | None) -> SweepCV:
        engine = self.plan.engine
        X, y, _ = self._scored_rows
        return SweepCV(
            self.plan.model.build(engine, self.learnt[1]),
            cells,
            scoring=scoring,
            cv=self._folds,
            refit=False,
            error_score=np.nan,
            n_jobs=engine.threads,
            memory=engine.memory,
            progress=on_progress,
        ).fit(X, y)

    def _explain_failure(self, point: Point, metric: str) -> None:
        """No point has a score: let the fit raise its own error, or else blame the metric."""
        estimator = self.fit(point)
        problem = f"No point could be scored with tuning.metric={metric}"
        try:
            get_scorer(metric)(estimator, self.X, self.y)
        except (ValueError, AttributeError) as error:
            raise UserError(f"{problem}: {error}") from error
        raise UserError(
            f"{problem}: the folds are too small. Lower tuning.folds, or use tuning=none."
        )

    def _estimator_params(self, point: Point) -> dict[str, Any]:
        of_model, of_kernel = self.plan.split_point(point)
        params = replace(self.plan.model, **of_model).estimator_params(self.learnt[1])
        return params | {f"kernel__{name}": value for name, value in of_kernel.items()}

    @property
    def _needs_background(self) -> bool:
        return self.target.task is Task.NOVELTY and bool(self.target.learnt(self.y).all())

    @cached_property
    def _scored_rows(self) -> tuple[Any, Targets, Indices]:
        if not self._needs_background:
            return self.X, self.y, self.groups
        X, y = with_background(self.X, self.plan.seed)
        return X, y, np.concatenate([self.groups, -1 - np.arange(len(self.y))])

    @cached_property
    def _folds(self) -> list[splits.Split]:
        _, y, groups = self._scored_rows
        learnt = self.target.learnt(y)
        folds = splits.folds(self.target.strata(y), groups, self.plan.tuning.folds, self.plan.seed)
        return [(train[learnt[train]], test) for train, test in folds]
