"""One search: a strategy proposes points, and SweepCV scores them on shared folds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import check_scoring
from sklearn.utils.validation import has_fit_parameter

from svmlab.core.axis import Axis
from svmlab.core.errors import UserError
from svmlab.core.kernel import Kernel
from svmlab.data.dataset import Task
from svmlab.search.cells import steady_sums
from svmlab.search.strategy import Point, winner
from svmlab.search.sweep import SweepCV
from svmlab.search.trial import Trial
from svmlab.study.plan import Plan
from svmlab.study.sample import Sample, enough_of
from svmlab.study.scorers import needs_probabilities, scoring
from svmlab.study.scores import SCORER_FAILURES, SCORERS, as_metric
from svmlab.study.splits import Split
from svmlab.study.target import Target

OnProgress = Callable[[int, int], None]
Propose = Callable[[Sequence[Trial]], list[Point]]

RANDOM_ROWS_METRIC = "score_against_random_rows"


class Unscorable(UserError):
    """No point of a search has a score, and none would have on a second try."""


@dataclass(frozen=True, eq=False)
class Stage:
    """The points that were tried on one sample of the rows, all on the same folds."""

    n_rows: int
    n_folds: int
    trials: list[Trial]


@dataclass(frozen=True, eq=False)
class Search:
    """What a search found. With no stages, the point is empty and the defaults stand."""

    stages: list[Stage] = field(default_factory=list)
    point: Point = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    metric: str = ""
    warnings: tuple[str, ...] = ()

    @property
    def trials(self) -> list[Trial]:
        if len(self.stages) == 1:
            return self.stages[0].trials
        return [replace(t, rows=stage.n_rows) for stage in self.stages for t in stage.trials]


@dataclass(frozen=True, eq=False)
class Tuner:
    """Tunes and fits on preprocessed training rows. It never sees a held-out one."""

    plan: Plan
    target: Target
    sample: Sample

    @cached_property
    def learnt(self) -> Sample:
        return self.sample.take(np.flatnonzero(self.target.learnt(self.sample.y)))

    @cached_property
    def axes(self) -> list[Axis]:
        """The settings that the user left open, the model's first."""
        X, y = self.learnt.X, self.learnt.y
        has_kernel = isinstance(getattr(self._build(), "kernel", None), Kernel)
        of_kernel = self.plan.engine.kernel.axes(X) if has_kernel else ()
        return [
            axis
            for axis in (*self.plan.model.axes(y), *of_kernel)
            if self.plan.uses(axis.name) and self.plan.pinned.isdisjoint({axis.name, *axis.aliases})
        ]

    def fit(self, point: Point, sample: Sample | None = None) -> BaseEstimator:
        rows = self.learnt if sample is None else sample
        estimator = self._build().set_params(**self._estimator_params(point))
        with steady_sums(estimator):
            return estimator.fit(rows.X, rows.y, **rows.fit_params)

    def search(self, on_progress: OnProgress, every_score: bool) -> Search:
        """Run the strategy. With `every_score`, cross-validate the task's other metrics too."""
        strategy, task = self.plan.tuning, self.target.task
        if not strategy.propose(self.axes, []):
            return Search()
        if not (samples := self._samples()):
            return Search(warnings=("There are too few rows to tune on, so the defaults stand.",))
        metric = strategy.metric or SCORERS[task][0]
        stages: list[Stage] = []
        propose: Propose = partial(strategy.propose, self.axes)
        for sample, folds in samples:
            trials = self._try_points(propose, metric, sample, folds, on_progress)
            best = winner(self.axes, trials)
            if math.isnan(best.score):
                self._require_score(best.params, metric, sample)
                raise Unscorable(
                    f"No point could be scored with tuning.metric={metric}: the folds are too "
                    "small. Lower tuning.folds, or use tuning=none."
                )
            stages.append(Stage(len(sample) // (1 + self._needs_random_rows), len(folds), trials))
            propose = partial(strategy.refine, self.axes, trials)
        # A score against artificial rows ranks the points, and measures nothing else.
        if self._needs_random_rows:
            return Search(stages, best.params, {}, RANDOM_ROWS_METRIC)
        scores = as_metric(metric, best.score)
        others = [name for name in SCORERS[task] if name != metric]
        if every_score and others:
            scores |= self._cross_validate(best.params, others, sample, folds)
        return Search(stages, best.params, scores, metric)

    def _samples(self) -> list[tuple[Sample, list[Split]]]:
        """Each stage's rows and folds. A subsample too small to split gives way to all the rows."""
        plan, whole = self.plan, self.sample
        for sizes in (plan.tuning.sample_sizes(len(whole)), [len(whole)]):
            samples = [whole.drawn(size, self.target, plan.seed) for size in sizes]
            if self._needs_random_rows:
                samples = [each.against_random_rows(plan.input, plan.seed) for each in samples]
            folds = [each.folds(self.target, plan.tuning.folds, plan.seed) for each in samples]
            if all(folds) and self._has_contrast(samples[0]):
                return list(zip(samples, [folds[0], *map(enough_of, folds[1:])], strict=True))
        return []

    def _has_contrast(self, sample: Sample) -> bool:
        """A class that is very rare may miss a subsample, and leave a single one in it."""
        return self.target.classes is None or len(np.unique(sample.y)) > 1

    def _try_points(
        self, propose: Propose, metric: str, sample: Sample, folds: list[Split], tell: OnProgress
    ) -> list[Trial]:
        points: list[Point] = []

        def by_plain_names(trials: Sequence[Trial]) -> list[Trial]:
            return [replace(t, params=point) for t, point in zip(trials, points, strict=True)]

        def candidates(trials: Sequence[Trial]) -> list[dict[str, Any]]:
            batch = propose(by_plain_names(trials))
            points.extend(batch)
            return [self._search_params(point) for point in batch]

        try:
            sweep = self._sweep(candidates, scoring(metric), sample, folds, tell)
        except ValueError:
            # When every fit fails, the sweep lists tracebacks. One fit gives the bare cause.
            self._require_score(points[0], metric, sample)
            raise
        return by_plain_names(sweep.trials_)

    def _cross_validate(
        self, point: Point, scorers: list[str], sample: Sample, folds: list[Split]
    ) -> dict[str, float]:
        cell = {name: [value] for name, value in self._search_params(point).items()}
        scores: dict[str, float] = {}
        # One scorer at a time, the sweep reads its predictions from the matrix that it has.
        for scorer in scorers:
            [trial] = self._sweep(cell, scoring(scorer), sample, folds, None).trials_
            scores |= as_metric(scorer, trial.score)
        return scores

    def _sweep(
        self, cells: Any, scorer: Any, sample: Sample, folds: list[Split], tell: OnProgress | None
    ) -> SweepCV:
        return SweepCV(
            self._build(),
            cells,
            scoring=scorer,
            cv=folds,
            refit=False,
            error_score=np.nan,
            n_jobs=self.plan.engine.threads,
            memory=self.plan.engine.memory,
            progress=tell,
            journal=self.plan.journal,
            backend=self.plan.backend,
        ).fit(sample.X, sample.y, **sample.fit_params)

    def _require_score(self, point: Point, metric: str, sample: Sample) -> None:
        """Let one fit raise its own error, or else refuse a metric that cannot score it."""
        estimator = self.fit(point, sample.take(np.flatnonzero(self.target.learnt(sample.y))))
        try:
            check_scoring(estimator, scoring(metric))(estimator, sample.X, sample.y)
        except SCORER_FAILURES as error:
            raise Unscorable(
                f"No point could be scored with tuning.metric={metric}: {error}"
                f"{self._other_metric(metric)}"
            ) from error

    def _other_metric(self, metric: str) -> str:
        many = self.target.classes is not None and len(self.target.classes) > 2
        if many and metric in ("f1", "precision", "recall", "jaccard", "roc_auc"):
            suffix = "ovr" if metric == "roc_auc" else "macro"
            return f" With more than two classes, use tuning.metric={metric}_{suffix}."
        return ""

    def _build(self) -> BaseEstimator:
        model = self.plan.model
        estimator = model.build(self.plan.engine, self.learnt.y)
        if self.sample.weights is not None and not has_fit_parameter(estimator, "sample_weight"):
            raise UserError(f"model={model.name} cannot weight rows. Remove dataset.weights.")
        if needs_probabilities(self.plan.tuning.metric) and hasattr(estimator, "probability"):
            estimator.set_params(probability=True)
        return estimator

    def _estimator_params(self, point: Point) -> dict[str, Any]:
        of_model, of_kernel = self.plan.split_point(point)
        params = replace(self.plan.model, **of_model).estimator_params(self.learnt.y)
        return params | {f"kernel__{name}": value for name, value in of_kernel.items()}

    def _search_params(self, point: Point) -> dict[str, Any]:
        """Calibration takes five more fits, so a search has it only if its metric reads it."""
        params = self._estimator_params(point)
        return {name: value for name, value in params.items() if name != "probability"}

    @property
    def _needs_random_rows(self) -> bool:
        return self.target.task is Task.NOVELTY and len(self.learnt) == len(self.sample)
