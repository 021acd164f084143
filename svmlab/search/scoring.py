"""Scoring the models of a chain on their held-out rows."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.model_selection._validation import _score
from sklearn.utils import _safe_indexing
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import _check_method_params

from svmlab.core.arrays import Floats, Indices
from svmlab.core.gram import Gram
from svmlab.core.kernel import Kernel
from svmlab.core.proving import Evidence
from svmlab.core.task import Fits
from svmlab.search.cells import Search
from svmlab.search.settings import Setting
from svmlab.search.table import Fold, Table

# Each takes the truth, a line of predictions for each model, and the rows' weights or None.
Metric = Callable[[Any, Any, Any], Floats]


def _accuracy(truth: Indices, predicted: Indices, shares: Floats) -> Floats:
    return np.average(predicted == truth, axis=1, weights=shares)


def _squared_error(truth: Floats, predicted: Floats, shares: Floats) -> Floats:
    return np.average((predicted - truth) ** 2, axis=1, weights=shares)


def _r2(truth: Floats, predicted: Floats, shares: Floats) -> Floats:
    variance = np.average((truth - np.average(truth, weights=shares)) ** 2, weights=shares)
    return 1 - _squared_error(truth, predicted, shares) / variance


_CLASS_METRICS: dict[Any, Metric] = {None: _accuracy, "accuracy": _accuracy}
_VALUE_METRICS: dict[Any, Metric] = {
    None: _r2,
    "r2": _r2,
    "neg_mean_squared_error": lambda *given: -_squared_error(*given),
    "neg_root_mean_squared_error": lambda *given: -np.sqrt(_squared_error(*given)),
}


def matrix_scores(
    search: Search, table: Table, fold: Fold, setting: Setting, fits: Fits, gram: Gram
) -> dict[str, Floats] | None:
    """The commonest scores for every C at once, from the shared matrix. None for any other."""
    svm, name = setting.svm, search.scoring
    metrics = _CLASS_METRICS if is_classifier(svm) else _VALUE_METRICS if is_regressor(svm) else {}
    if not isinstance(name, str | None) or name not in metrics:
        return None
    # A Pipeline's steps may treat their training rows differently in `fit` and in `transform`.
    if search.return_train_score and table.earlier_steps:
        return None
    if getattr(svm, "break_ties", False) and svm.decision_function_shape == "ovo":
        return None
    scores, (steps, model_of_step) = {}, fits.distinct()
    for key, rows, own_rows in _sides(search, fold):
        truth, n_models = table.targets.y[own_rows], len(steps)
        weights = _check_method_params(search.X, search.score_params, rows).get("sample_weight")
        shares = None if weights is None else np.asarray(weights, float)
        counted = truth if shares is None else truth[shares > 0]
        # scikit-learn has its own rules for scores that are not defined.
        if len(counted) == 0 or (metrics[name] is _r2 and np.ptp(counted) == 0):
            return None
        chunks = fits.decisions(gram, table.positions[own_rows], steps)
        if is_classifier(svm):
            classes = fold.targets.classes
            codes = np.searchsorted(table.targets.classes, classes)
            by_model = (values.reshape(n_models, -1, values.shape[1]) for values in chunks)
            chunks = (codes[[svm._choose(v, len(classes)) for v in models]] for models in by_model)
        scores[key] = metrics[name](truth, np.hstack(list(chunks)), shares)[model_of_step]
    return scores


def scorer_scores(
    search: Search, table: Table, fold: Fold, setting: Setting, kernel: Kernel, evidence: Evidence
) -> dict[str, Any]:
    """Any scores at all: the scorer gets a whole fitted estimator."""
    svm = copy.copy(setting.svm)
    if hasattr(svm, "C"):
        svm.C = evidence.fits.Cs[evidence.step]
    train = search.splits[fold.split][0]
    if setting.in_pipeline:
        X = svm._read(table.sample, _take(search.y, train), None)[0]
    else:
        X = svm._read(_safe_split(svm, search.X, None, train)[0], _take(search.y, train), None)[0]
    svm._adopt(X, fold.targets, kernel, evidence)
    model = svm
    if setting.in_pipeline:
        model = copy.copy(setting.estimator)
        model.steps = [*table.earlier_steps, (model.steps[-1][0], svm)]
    return {
        key: _score(
            model,
            *_safe_split(model, search.X, search.y, rows, train),
            search.scorer,
            _check_method_params(search.X, search.score_params, rows),
            search.error_score,
        )
        for key, rows, _ in _sides(search, fold)
    }


def _take(y: Any, rows: Indices) -> Any:
    return None if y is None else _safe_indexing(y, rows)


def _sides(search: Search, fold: Fold) -> list[tuple[str, Indices, Indices]]:
    """What to score: the result's key, the rows in the search's X, and the same in the table's."""
    train, test = search.splits[fold.split]
    sides = [("test_scores", test, fold.test), ("train_scores", train, fold.train)]
    return sides[: 1 + search.return_train_score]
