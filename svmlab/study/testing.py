"""Each part's model, and the baselines fitted on its rows, answer for the rows held out from it."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from svmlab.core.arrays import Indices
from svmlab.data.dataset import Data, Rows
from svmlab.study.answer import Answer, Judge, classes_of
from svmlab.study.baselines import Baseline
from svmlab.study.plan import Plan
from svmlab.study.responses import Responses, Truth
from svmlab.study.sample import Sample
from svmlab.study.scores import scores_of
from svmlab.study.target import Target
from svmlab.study.training import Trained
from svmlab.study.troubles import Heard, unheard


def truths(data: Data, target: Target, groups: Indices, held: Sequence[Rows]) -> list[Truth]:
    """Held-out training rows keep their groups. A test file's are independent, but for queries."""
    found = []
    for part, rows in enumerate(held):
        if rows is not data.test:
            own = groups[pd.Index(data.train.numbers).get_indexer(rows.numbers)]
        else:
            own = np.arange(len(rows)) if rows.queries is None else pd.factorize(rows.queries)[0]
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        parts = np.full(len(rows), part)
        found.append(Truth(target.encode(rows), weights, own, parts, rows.numbers, rows.queries))
    return found


def examine(
    plan: Plan,
    target: Target,
    tests: Sequence[tuple[Trained, Rows, Truth]],
    baselines: Sequence[Baseline],
    heard: Heard,
) -> tuple[Responses, Answer | None]:
    """The model's responses for every held-out row, and the answer from those that have weight."""
    classes, own = classes_of(target), []
    others: dict[Baseline, list[Responses]] = {baseline: [] for baseline in baselines}
    for trained, rows, truth in tests:
        X = trained.matrix(rows)
        own.append(Responses.of(trained.estimator, X, truth, classes))
        if not others:
            continue
        sample, X = _for_baselines(plan, trained, rows, X)
        for baseline in list(others):
            try:
                with unheard(heard):
                    fitted = baseline.fit(sample.X, sample.y, sample.weights)
                    others[baseline].append(Responses.of(fitted, X, truth, classes))
            except ValueError as error:
                # The model itself was fitted, and must not be lost for the sake of a comparison.
                warnings.warn(f"There is no baseline of {baseline.title}: {error}", stacklevel=1)
                del others[baseline]
    said = Responses.joined(own)
    counted = said.weights > 0
    if not scores_of(target.task, said.take(counted)):
        return said, None
    rivals = {each: Responses.joined(parts).take(counted) for each, parts in others.items()}
    return said, Judge(target, plan.tuning.metric, plan.seed).answer(said.take(counted), rivals)


def _for_baselines(plan: Plan, trained: Trained, rows: Rows, X: Any) -> tuple[Sample, Any]:
    """The training rows that have weight, and the held-out ones, as a baseline takes them."""
    sample = trained.sample
    if plan.preprocess.degree != 1:
        # On lifted columns, a linear model would be no linear baseline.
        plain = replace(plan, preprocess=replace(plan.preprocess, degree=1))
        unlifted = plain.preprocessor(trained.rows.features)
        sample = replace(sample, X=unlifted.transform(trained.rows.features))
        X = unlifted.transform(rows.features)
    return sample if sample.weights is None else sample.take(np.flatnonzero(sample.weights)), X
