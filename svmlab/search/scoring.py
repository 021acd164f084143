"""Scoring the models of a chain on their held-out rows."""

import copy
from collections.abc import Iterable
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
from svmlab.search.metrics import CLASS_METRICS, VALUE_METRICS, Said
from svmlab.search.settings import Setting
from svmlab.search.table import Fold, Table


def matrix_scores(
    search: Search, table: Table, fold: Fold, setting: Setting, fits: Fits, gram: Gram
) -> dict[str, list[Any]] | None:
    """The commonest scores for every C at once, from the shared matrix. None for any other."""
    svm, names = setting.svm, _scorer_names(search.scoring)
    metrics = CLASS_METRICS if is_classifier(svm) else VALUE_METRICS if is_regressor(svm) else {}
    if not all(isinstance(name, str | None) and name in metrics for name in names.values()):
        return None
    # A Pipeline's steps may treat their training rows differently in `fit` and in `transform`.
    if search.return_train_score and table.earlier_steps:
        return None
    if getattr(svm, "break_ties", False) and svm.decision_function_shape == "ovo":
        return None
    scores, (steps, model_of_step) = {}, fits.distinct()
    for side, rows, own_rows in _sides(search, fold):
        weights = _check_method_params(search.X, search.score_params, rows).get("sample_weight")
        shares = np.ones(len(rows)) if weights is None else np.asarray(weights, float)
        if not shares.any():
            return None
        chunks = fits.decisions(gram, table.positions[own_rows], steps)
        by_model = (values.reshape(len(steps), -1, values.shape[1]) for values in chunks)
        said = _said(svm, table, fold, table.targets.y[own_rows], shares, by_model)
        found: dict[Any, Any] = {key: metrics[name](said) for key, name in names.items()}
        if any(values is None for values in found.values()):
            return None
        by_step = [{key: values[model] for key, values in found.items()} for model in model_of_step]
        scores[side] = [each.get(None, each) for each in by_step]
    return scores


def _scorer_names(scoring: Any) -> dict[str | None, Any]:
    """Each scorer by its key in the results. A lone one has none."""
    if isinstance(scoring, list | tuple | set):
        return {name: name for name in scoring}
    return scoring if isinstance(scoring, dict) else {None: scoring}


def _said(
    svm: Any, table: Table, fold: Fold, truth: Any, shares: Floats, chunks: Iterable[Floats]
) -> Said:
    """Each chunk has the axes model, output and row."""
    if not is_classifier(svm):
        return Said(truth, shares, np.hstack([chunk[:, 0] for chunk in chunks]))
    classes, own = table.targets.classes, fold.targets.classes
    predicted, decisions = [], []
    for chunk in chunks:
        predicted.append([svm._choose(values, len(own)) for values in chunk])
        decisions.append(chunk[:, 0].copy())
    codes = np.searchsorted(classes, own)[np.hstack(predicted)]
    return Said(truth, shares, codes, np.hstack(decisions) if len(own) == 2 else None, classes)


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
