"""Scoring the models of a chain on their held-out rows."""

import copy
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.model_selection._validation import _score
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import _check_method_params

from svmlab.core.arrays import Floats, Indices
from svmlab.core.gram import Gram
from svmlab.core.kernel import Kernel
from svmlab.core.proving import Evidence
from svmlab.core.task import Fits
from svmlab.estimators.probability import Calibration
from svmlab.search.cells import Outcome, Search
from svmlab.search.metrics import METRICS, Said
from svmlab.search.settings import Setting
from svmlab.search.table import Fold, Table


def matrix_scores(
    table: Table,
    fold: Fold,
    setting: Setting,
    solved: list[Fits],
    calibrations: list[Calibration],
    gram: Gram,
) -> list[Outcome] | None:
    """The commonest scores of all these models at once, from the shared matrix. Else None."""
    search, svm = table.search, setting.svm
    names, metrics = search.scorer_names, METRICS.get(table.kind, {})
    if not all(isinstance(name, str | None) and name in metrics for name in names.values()):
        return None
    # A Pipeline's steps may treat their training rows differently in `fit` and in `transform`.
    if table.truth is None or (search.return_train_score and table.earlier_steps):
        return None
    if getattr(svm, "break_ties", False) and svm.decision_function_shape == "ovo":
        return None
    fits = solved[0]
    if len(solved) > 1:
        coefficients = np.concatenate([each.coefficients for each in solved])
        biases = np.concatenate([each.biases for each in solved])
        fits = replace(fits, coefficients=coefficients, biases=biases)
    # Equal models may be calibrated differently.
    models, places = (np.arange(len(calibrations)),) * 2 if calibrations else fits.distinct()
    scores: list[Outcome] = [{} for _ in models]
    for side, rows, own_rows in _sides(search, fold):
        weights = _score_params(search, rows).get("sample_weight")
        shares = np.ones(len(rows)) if weights is None else np.asarray(weights, float)
        if not shares.any():
            return None
        chunks = fits.decisions(gram, table.positions[own_rows], models)
        by_model = (values.reshape(len(models), -1, values.shape[1]) for values in chunks)
        said = _said(svm, table, fold, table.truth[own_rows], shares, by_model, calibrations)
        found: dict[Any, Any] = {key: metrics[name](said) for key, name in names.items()}
        if any(values is None for values in found.values()):
            return None
        for model, own in enumerate(scores):
            each = {key: values.item(model) for key, values in found.items()}
            own[side] = each.get(None, each)
    return [scores[place] for place in places.tolist()]


def _said(
    svm: Any,
    table: Table,
    fold: Fold,
    truth: Any,
    shares: Floats,
    chunks: Iterable[Floats],
    calibrations: list[Calibration],
) -> Said:
    """Each chunk has the axes model, output and row."""
    if table.kind != "classifier":
        values = np.hstack([chunk[:, 0] for chunk in chunks])
        if table.kind == "regressor":
            return Said(truth, shares, values)
        return Said(truth, shares, (values >= 0).astype(int), values, (-1, 1))
    classes, own = table.targets.classes, fold.targets.classes
    predicted, decisions, chances, ballot = [], [], [], svm._ballot(len(own))
    for chunk in chunks:
        decisions.append(chunk[:, 0].copy())
        if calibrations:
            pairs = zip(calibrations, chunk, strict=True)
            chances.append(np.array([c.probabilities(ballot.by_pair(lines)) for c, lines in pairs]))
            predicted.append(chances[-1].argmax(axis=2))
        else:
            predicted.append([ballot.choose(lines) for lines in chunk])
    return Said(
        truth,
        shares,
        np.searchsorted(classes, own)[np.hstack(predicted)],
        np.hstack(decisions) if len(own) == 2 else None,
        classes,
        np.hstack(chances) if chances and len(own) == len(classes) else None,
    )


def scorer_scores(
    table: Table,
    fold: Fold,
    setting: Setting,
    kernel: Kernel,
    fits: Fits,
    step: int,
    calibration: Calibration | None,
) -> Outcome:
    """Any scores at all: the scorer gets a whole fitted estimator."""
    started, search, targets = time.perf_counter(), table.search, fold.targets
    svm: Any = copy.copy(setting.svm)
    if hasattr(svm, "C"):
        svm.C = fits.Cs[step]
    working = setting.working(kernel, table.points)
    n_rows, budget = len(targets.y), svm._budget()
    evidence = Evidence(
        working, table.points, setting.solver, fits, step, targets.classes, n_rows, budget
    )
    svm._adopt(table.read_training_rows(svm, fold), targets, kernel, evidence)
    if calibration is not None:
        svm._adopt_calibration(calibration)
    model, train = svm, search.splits[fold.split][0]
    if setting.in_pipeline:
        model = copy.copy(setting.estimator)
        model.steps = [*table.earlier_steps, (model.steps[-1][0], svm)]
    scores = {}
    with config_context(**search.config):
        for side, rows, _ in _sides(search, fold):
            X, y = _safe_split(model, search.X, search.y, rows, train)
            params = _score_params(search, rows)
            scores[side] = _score(model, X, y, search.scorer, params, search.error_score)
    return scores | {"score_time": time.perf_counter() - started}


def _score_params(search: Search, rows: Indices) -> dict[str, Any]:
    return search.score_params and _check_method_params(search.X, search.score_params, rows)


def _sides(search: Search, fold: Fold) -> list[tuple[str, Indices, Indices]]:
    """What to score: the result's key, the rows in the search's X, and the same in the table's."""
    train, test = search.splits[fold.split]
    sides = [("test_scores", test, fold.test), ("train_scores", train, fold.train)]
    return sides[: 1 + search.return_train_score]
