"""One run: split, train, score on the held-out rows, and gather the result."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.metrics import get_scorer

from svmlab.core.errors import UserError
from svmlab.data.dataset import Data, Indices, Rows
from svmlab.study.duplicates import split_groups
from svmlab.study.holdouts import Holdouts, choose_holdouts
from svmlab.study.plan import Plan
from svmlab.study.result import RunResult, finite_metrics
from svmlab.study.scores import as_metric, prefixed, score_predictions
from svmlab.study.tables import joined_predictions, prediction_table, support_table
from svmlab.study.target import Target, find_target
from svmlab.study.training import Trained, train
from svmlab.study.troubles import Heard, listening, troubles

# Called with the stage's name, and its fits done and due.
OnStage = Callable[[str, int, int], None]


@dataclass(frozen=True, eq=False)
class Study:
    """A plan with its data read and checked, so that only the long work is left."""

    plan: Plan
    data: Data
    target: Target
    groups: Indices
    holdouts: Holdouts

    @classmethod
    def prepare(cls, plan: Plan) -> Self:
        data = plan.dataset.load(plan.seed)
        target = find_target(data, plan.model)
        plan = replace(plan, model=plan.model.for_task(target.task))
        groups = split_groups(data)
        return cls(plan, data, target, groups, choose_holdouts(plan, data, target, groups))

    def conduct(self, on_stage: OnStage) -> RunResult:
        parts = self.holdouts.parts
        with listening() as heard:
            models = [self._train(index, on_stage, heard) for index in range(len(parts))]
            final = models[0]
            tested = [
                (model, part.test)
                for model, part in zip(models, parts, strict=True)
                if part.test is not None
            ]
            test_scores, predictions = self._test(tested)
            metrics = prefixed("test", test_scores) | self._final_metrics(final)
            support_vectors = support_table(self.target, final)
        params = self._params(final)
        outer = [model.estimator for model in models[1:]]
        stop_reason = getattr(final.estimator, "stop_reason_", None)
        return RunResult(
            params=params,
            metrics=finite_metrics(metrics, params),
            stop_reason=None if stop_reason is None else str(stop_reason),
            warnings=[
                *self.data.warnings,
                *self.holdouts.warnings,
                *troubles(heard, final.search, outer),
            ],
            notes=list(self._notes(final)),
            final=final,
            predictions=predictions,
            support_vectors=support_vectors,
        )

    def _train(self, index: int, on_stage: OnStage, heard: Heard) -> Trained:
        parts = self.holdouts.parts
        stage = f"outer fold {index} of {len(parts) - 1}" if index else "final model"
        on_stage(stage, 0, 0)
        rows, groups = self.data.train.take(parts[index].train), self.groups[parts[index].train]
        on_progress = partial(on_stage, stage)
        try:
            return train(self.plan, self.target, rows, groups, on_progress, heard, index == 0)
        except ValueError as error:
            # This is how estimators refuse their input, such as a nu that the classes rule out.
            raise UserError(str(error)) from error

    def _test(
        self, tested: Sequence[tuple[Trained, Rows]]
    ) -> tuple[dict[str, float], pd.DataFrame]:
        """Pool the held-out predictions. A scorer of the user's choice is averaged over parts."""
        metric = self.plan.tuning.metric
        truths, guesses, tables, chosen = [], [], [], []
        for model, rows in tested:
            X = model.matrix(rows)
            truths.append(self.target.encode(rows))
            guesses.append(model.estimator.predict(X))
            tables.append(prediction_table(self.target, model, rows, X, guesses[-1]))
            if metric is not None:
                chosen.append(_score(metric, model.estimator, X, truths[-1]))
        scores = as_metric(metric, float(np.mean(chosen))) if metric and tested else {}
        if tested:
            y, predicted = np.concatenate(truths), np.concatenate(guesses)
            scores |= score_predictions(self.target.task, y, predicted)
        return scores, joined_predictions(tables)

    def _final_metrics(self, final: Trained) -> dict[str, float]:
        predicted = final.estimator.predict(final.matrix(final.rows))
        own_scores = score_predictions(self.target.task, self.target.encode(final.rows), predicted)
        certificate = getattr(final.estimator, "certificate_", None)
        return {
            **prefixed("cv", final.search.scores),
            **prefixed("train", own_scores),
            **({} if certificate is None else certificate.metrics()),
            "fit_seconds": final.fit_seconds,
            "tuning_seconds": final.tuning_seconds,
        }

    def _params(self, final: Trained) -> dict[str, Any]:
        plan, kernel = self.plan, getattr(final.estimator, "kernel_", None)
        params = {
            "dataset": plan.dataset.title,
            "model": plan.model.name,
            "kernel": None if kernel is None else plan.engine.kernel.name,
            "solver": None if kernel is None else plan.engine.solver.name,
            "tuning": plan.tuning.name,
            "evaluation": plan.evaluation.name,
            "scale": plan.preprocess.scale,
            "seed": plan.seed,
            **final.model_settings,
            **({} if kernel is None else kernel.settings()),
        }
        return {name: value for name, value in params.items() if value is not None}

    def _notes(self, final: Trained) -> Iterator[str]:
        n_rows, n_columns = self.data.train.features.shape
        guessed = "" if self.data.task else " (dataset.task)"
        yield f"{n_rows:,} rows, {n_columns:,} feature(s); {self.target.describe()}{guessed}"
        yield from self.data.notes
        if n_copies := n_rows - len(np.unique(self.groups)):
            yield f"{n_copies:,} row(s) repeat another's values or id, and stay with it in splits"
        if (search := final.search).trials:
            size = f"{len(search.trials)} point(s), {search.n_folds} folds"
            yield f"tuned for {search.metric}: {size}"
        yield f"tested on {self.holdouts.description}"


def _score(metric: str, estimator: Any, X: Any, y: np.ndarray) -> float:
    try:
        return get_scorer(metric)(estimator, X, y)
    except (ValueError, AttributeError) as error:
        warnings.warn(f"The held-out rows have no {metric} score: {error}", stacklevel=1)
        return math.nan
