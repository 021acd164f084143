"""SweepCV: GridSearchCV's interface and results, over the scheduler that shares work."""

import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from numbers import Integral
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, ParameterGrid, check_cv
from sklearn.model_selection._validation import (
    _insert_error_scores,
    _warn_or_raise_about_fit_failures,
)
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import _check_method_params, _num_samples, indexable

from svmlab.core.errors import UserError
from svmlab.core.resources import core_limit, default_memory, thread_count
from svmlab.search.backend import Backend, as_backend
from svmlab.search.batch import Batch
from svmlab.search.cells import Outcome, Search
from svmlab.search.journal import Journal
from svmlab.search.scheduler import Crew, OwnMachine, evaluate
from svmlab.search.trial import Trial


class SweepCV(GridSearchCV):
    """A cross-validated search that means what `GridSearchCV` means, and shares its work.

    svmlab's estimators, alone or at the end of a Pipeline, share kernel matrices between folds,
    class pairs and values of C, and warm-start along C. Any other estimator is fitted cell by cell.

    Beyond GridSearchCV: `param_grid` may be a function, which gets the trials so far and returns
    the next batch of candidates, or none to stop. `n_jobs` defaults to every available core.
    `memory` is a budget in bytes, by default half of what is available. `progress(done, total)` is
    called as a batch's cells finish. `trials_` holds a Trial for each candidate.

    `journal` is a folder that keeps finished chains, so that the same search repeats none of them.
    `backend` is "threads", "dask" for a local cluster, a Dask scheduler's address, or a `Backend`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **GridSearchCV._parameter_constraints,
        "param_grid": [dict, list, callable],
        "memory": [Interval(Integral, 1, None, closed="left"), None],
        "progress": [callable, None],
        "journal": [str, PathLike, None],
        "backend": [str, Backend],
    }

    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        *,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: Any = np.nan,
        return_train_score: bool = False,
        memory: int | None = None,
        progress: Callable[[int, int], Any] | None = None,
        journal: str | PathLike[str] | None = None,
        backend: str | Backend = "threads",
    ) -> None:
        super().__init__(
            estimator,
            param_grid,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.memory = memory
        self.progress = progress
        self.journal = journal
        self.backend = backend

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Score every candidate on every split, then refit the best on all the rows."""
        self._validate_params()
        search = self._describe(X, y, params)
        self.n_splits_ = len(search.splits)
        journal = Journal(self.journal, search)
        outcomes = self._sweep(search, journal)
        journal.warn_of_gaps()
        self._conclude(search, outcomes)
        if self.refit:
            self._refit(search)
        return self

    def _sweep(self, search: Search, journal: Journal) -> list[Outcome]:
        """When this returns, its matrices make room for the refit."""
        self.trials_: list[Trial] = []
        outcomes: list[Outcome] = []
        with self._crew(search) as crew:
            for batch in self._batches():
                if self.verbose:
                    print(f"Sweeping {len(batch)} candidates over {self.n_splits_} folds")
                found = evaluate(Batch(search, batch), crew, journal, self.progress)
                outcomes += found
                self.trials_ += self._trials(batch, found)
        return outcomes

    def _crew(self, search: Search) -> AbstractContextManager[Crew]:
        backend = as_backend(self.backend)
        resources = thread_count(self.n_jobs), self.memory or default_memory()
        if backend.name == "threads":
            return nullcontext(OwnMachine(search, *resources))
        from svmlab.search.cluster.driver import Cluster

        return Cluster(backend, search, *resources)

    def _describe(self, X: Any, y: Any, params: dict[str, Any]) -> Search:
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(_check_method_params(X, params=params))
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        rows = np.arange(_num_samples(X))
        splits = splitter.split(X, y, **routed.splitter.split)
        return Search(
            estimator=clone(self.estimator),
            X=X,
            y=y,
            splits=[(rows[train], rows[test]) for train, test in splits],
            fit_params=dict(routed.estimator.fit),
            scoring=self.scoring,
            scorer=self._get_scorers()[0],
            score_params=dict(routed.scorer.score),
            error_score=self.error_score,
            return_train_score=self.return_train_score,
            config=get_config(),
        )

    def _batches(self) -> Iterator[list[dict[str, Any]]]:
        if not callable(self.param_grid):
            yield list(ParameterGrid(self.param_grid))
            return
        while batch := list(self.param_grid(tuple(self.trials_))):
            yield batch

    def _trials(self, batch: list[dict[str, Any]], outcomes: list[Outcome]) -> list[Trial]:
        def lead(scores: Any) -> float:
            """Of several metrics, the one that `refit` names, or else the first."""
            if not isinstance(scores, dict):
                return scores
            return scores.get(self.refit, next(iter(scores.values())))

        if not outcomes:
            raise UserError("No fits were performed: cv gave no splits.")
        table = np.array([(lead(o["test_scores"]), o["n_support"], o["margin"]) for o in outcomes])
        scores, n_support, margins = table.T.reshape(3, len(batch), -1)
        figures = [scores.mean(1), scores.std(1), n_support.mean(1), margins.mean(1)]
        reasons = np.reshape(np.array([o["stop_reason"] for o in outcomes], object), scores.shape)
        return [
            Trial(params, score, spread, support, margin, tuple(filter(None, own)))
            for params, (score, spread, support, margin), own in zip(
                batch, np.transpose(figures).tolist(), reasons, strict=True
            )
        ]

    def _conclude(self, search: Search, outcomes: list[Outcome]) -> None:
        if not outcomes:
            raise UserError("No fits were performed: there were no candidates.")
        _warn_or_raise_about_fit_failures(outcomes, self.error_score)
        if callable(self.scoring):
            _insert_error_scores(outcomes, self.error_score)
        short = Counter(why for t in self.trials_ for why in t.stop_reasons if not why.finished)
        if short:
            counts = ", ".join(f"{count} with {reason}" for reason, count in short.items())
            message = f"Of {len(outcomes)} fits, some ended short of their goal: {counts}."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        candidates = [trial.params for trial in self.trials_]
        self.cv_results_ = results = self._format_results(candidates, self.n_splits_, outcomes)
        self.scorer_ = getattr(search.scorer, "_scorers", search.scorer)
        self.multimetric_ = isinstance(outcomes[0]["test_scores"], dict)
        if self.multimetric_:
            self._check_refit_for_multimetric(outcomes[0]["test_scores"])
        metric = self.refit if self.multimetric_ else "score"
        if self.refit or not self.multimetric_:
            self.best_index_ = self._select_best_index(self.refit, metric, results)
            self.best_params_ = candidates[self.best_index_]
            if not callable(self.refit):
                self.best_score_ = results[f"mean_test_{metric}"][self.best_index_]

    def _refit(self, search: Search) -> None:
        started = time.perf_counter()
        best = clone(search.estimator).set_params(**clone(self.best_params_, safe=False))
        data = (search.X,) if search.y is None else (search.X, search.y)
        with core_limit(thread_count(self.n_jobs)):
            best.fit(*data, **search.fit_params)
        self.best_estimator_, self.refit_time_ = best, time.perf_counter() - started
        if hasattr(best, "feature_names_in_"):
            self.feature_names_in_ = best.feature_names_in_
