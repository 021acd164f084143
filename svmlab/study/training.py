"""From training rows to a model: preprocess, tune, and fit the winner."""

import time
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from svmlab.core.arrays import Indices
from svmlab.data.dataset import Rows, Task
from svmlab.data.preprocessor import Preprocessor
from svmlab.estimators.rank_scores import with_queries
from svmlab.study.plan import Plan
from svmlab.study.sample import Sample
from svmlab.study.target import Target
from svmlab.study.troubles import Heard, unheard
from svmlab.study.tuning import OnProgress, Search, Tuner


@dataclass(frozen=True, eq=False)
class Trained:
    """A fitted model. `rows` are the ones that the estimator fitted, in its order.

    `sample` is the same rows, preprocessed.
    """

    rows: Rows
    sample: Sample
    preprocessor: Preprocessor
    estimator: BaseEstimator
    search: Search
    model_settings: dict[str, Any]
    tuning_seconds: float
    fit_seconds: float

    def matrix(self, rows: Rows) -> Any:
        return self.preprocessor.transform(rows.features)


def train(
    plan: Plan,
    target: Target,
    rows: Rows,
    groups: Indices,
    on_progress: OnProgress,
    heard: Heard,
    is_final: bool,
) -> Trained:
    y = target.encode(rows)
    y = with_queries(y, rows.queries) if target.task is Task.RANKING else y
    learnt = rows.take(np.flatnonzero(target.learnt(y)))
    preprocessor = plan.preprocessor(learnt.features)
    tuner = Tuner(
        plan, target, Sample(preprocessor.transform(rows.features), y, groups, rows.weights)
    )

    started = time.perf_counter()
    with unheard(heard):
        search = tuner.search(on_progress, every_score=is_final)
    tuned = time.perf_counter()
    with nullcontext() if is_final else unheard(heard):
        estimator = tuner.fit(search.point)
    fitted = time.perf_counter()

    model = replace(plan.model, **plan.split_point(search.point)[0])
    settings = {
        name: value for name, value in model.settings(tuner.learnt.y).items() if plan.uses(name)
    }
    return Trained(
        learnt,
        tuner.learnt,
        preprocessor,
        estimator,
        search,
        settings,
        tuned - started,
        fitted - tuned,
    )
