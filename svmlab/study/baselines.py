"""Simple models, fitted on the same rows as the real one, that give its score a meaning."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.extmath import row_norms

from svmlab.core.arrays import Floats
from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Task
from svmlab.estimators.classifiers import SVC
from svmlab.estimators.rank_scores import ndcg
from svmlab.study.model import Targets
from svmlab.study.plan import Plan
from svmlab.study.scorers import needs_probabilities
from svmlab.study.single_column import likeliest

# Takes preprocessed rows, their targets and their weights, and gives a fitted estimator.
Fit: TypeAlias = Callable[[Any, Targets, Floats | None], Any]

# Both are relative to the rows' typical squared norm, so they suit any scale. A linear SVM's
# score hardly moves around this C, which spares every fold a second search.
LINEAR_C, RIDGES = 10.0, 10.0 ** np.arange(-9, 4)
LINEAR_TOL = 1e-2


@dataclass(frozen=True)
class Baseline:
    """`key` goes in the names of its metrics, and `title` in sentences."""

    key: str
    title: str
    fit: Fit


def baselines_for(plan: Plan, task: Task) -> list[Baseline]:
    """The trivial one first."""
    if task is Task.NOVELTY:
        return [Baseline("trivial", "calling every row normal", _commonest)]
    fit: Fit
    if task is Task.CLASSIFICATION:
        found = [Baseline("trivial", "always giving the commonest class", _commonest)]
        title, fit = "a linear SVM", partial(_linear_svm, plan)
    elif task is Task.RANKING:
        found = [Baseline("trivial", "a random order", partial(_on_grades, _mean))]
        if plan.input is Input.VECTORS:
            found.append(Baseline("feature", "the best single feature", _BestFeature.of))
        title, fit = "linear regression", partial(_on_grades, _ridge)
    else:
        found = [Baseline("trivial", "always giving the mean", _mean)]
        title, fit = "linear regression", _ridge
    if (kind := plan.input) is Input.VECTORS:
        found.append(Baseline("linear", title, fit))
    elif kind in _SUMMARIES:
        found.append(Baseline("linear", f"{title} on {_SUMMARIES[kind]}", partial(_on, kind, fit)))
    return found


def _commonest(X: Any, y: Targets, weights: Floats | None) -> DummyClassifier:
    return DummyClassifier().fit(X, y, weights)


def _mean(X: Any, y: Targets, weights: Floats | None) -> DummyRegressor:
    return DummyRegressor().fit(X, y, weights)


def _linear_svm(plan: Plan, X: Any, y: Targets, weights: Floats | None) -> SVC:
    return SVC(
        kernel="linear",
        C=LINEAR_C / _typical_square(X, weights),
        tol=LINEAR_TOL,
        class_weight=plan.model.estimator_params(y).get("class_weight"),
        probability=needs_probabilities(plan.tuning.metric),
        n_jobs=plan.engine.threads,
        cache_size=plan.engine.memory / 2**20,
    ).fit(X, y, weights)


def _ridge(X: Any, y: Targets, weights: Floats | None) -> Any:
    # Importing scikit-learn's linear models takes as long as a small run's baselines.
    from sklearn.linear_model import Ridge, RidgeCV

    unit = _typical_square(X, weights)
    if sparse.issparse(X) or len(y) < 3:
        return Ridge(min(1.0, unit)).fit(X, y, weights)
    return RidgeCV(unit * RIDGES).fit(X, y, weights)


def _on_grades(fit: Fit, X: Any, y: Targets, weights: Floats | None) -> Any:
    return fit(X, y[:, 0], weights)


@dataclass(frozen=True)
class _BestFeature:
    """Ranks by the column, upward or downward, that has the best NDCG on the training rows."""

    column: int
    sign: int

    @classmethod
    def of(cls, X: Any, y: Targets, weights: Floats | None) -> Self:
        rankers = [cls(column, sign) for column in likeliest(X, y[:, :1]) for sign in (1, -1)]
        return max(rankers, key=lambda ranker: ndcg(y, ranker.predict(X)), default=cls(0, 1))

    def predict(self, X: Any) -> Floats:
        values = X[:, [self.column]]
        return self.sign * np.ravel(values.toarray() if sparse.issparse(X) else values)


def _typical_square(X: Any, weights: Floats | None) -> float:
    squares = row_norms(X if sparse.issparse(X) else X - X.mean(axis=0), squared=True)
    typical = float(np.median(squares[squares > 0])) if squares.any() else 1.0
    return typical * (1.0 if weights is None else float(weights.mean()))


_SUMMARIES = {
    Input.STRINGS: "short runs of characters",
    Input.TREES: "the nodes' labels",
    Input.SETS: "each set's mean",
}


def _on(kind: Input, fit: Fit, X: Any, y: Targets, weights: Floats | None) -> Any:
    """A linear model needs vectors, so give it the usual ones for strings, trees or sets."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    if kind is Input.SETS:
        summary = FunctionTransformer(_set_means)
    elif kind is Input.TREES:
        summary = TfidfVectorizer(token_pattern=r"[^\s()]+", lowercase=False)
    else:
        summary = TfidfVectorizer(analyzer="char", ngram_range=(1, 2))
    return make_pipeline(summary, fit(summary.fit_transform(X), y, weights))


def _set_means(sets: Any) -> Floats:
    return np.array([vectors.mean(axis=0) for vectors in sets])
