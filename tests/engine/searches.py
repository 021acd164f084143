"""Comparing SweepCV with GridSearchCV."""

import warnings

import numpy as np
from numpy.testing import assert_allclose
from sklearn.model_selection import (
    GridSearchCV,
)

from engine.samples import clouds, outputs
from svmlab import SweepCV

GRID = {"C": [10, 0.1, 1], "gamma": ["scale", 0.02, 2]}
SMALL = {"C": [0.3, 5]}
X, y = clouds(75, n_classes=3)
WEIGHTS = np.random.default_rng(2).integers(4, size=75).astype(float)


def mean_output(model, X, y=None):
    """Unlike accuracy, this score moves with the least change in the model."""
    return np.abs(outputs(model, X)).mean()


def compare(estimator, grid, X=X, y=y, *, fit=None, sweep=None, atol=1e-6, **options):
    """Run both searches, check that results and kinds of warning agree, and return the two."""
    options = {"cv": 3, "n_jobs": 1} | options
    ours = SweepCV(estimator, grid, **options, **sweep or {})
    theirs, warned = GridSearchCV(estimator, grid, **options), []
    for search in (ours, theirs):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            search.fit(X, y, **fit or {})
        warned.append({warning.category for warning in caught})
    assert warned[0] == warned[1]
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    for key, expected in theirs.cv_results_.items():
        if key.startswith(("split", "mean", "std")) and not key.endswith("_time"):
            assert_allclose(ours.cv_results_[key], expected, rtol=atol, atol=atol, err_msg=key)
    fitted = [{name for name in vars(search) if name.endswith("_")} for search in (ours, theirs)]
    assert fitted[0] == fitted[1] | {"trials_"}
    if hasattr(theirs, "best_score_"):
        assert_allclose(ours.best_score_, theirs.best_score_, rtol=atol, atol=atol)
    return ours, theirs


def compare_closely(*arguments, **options):
    """Both the scores that come from the shared matrix, and those that a scorer gives."""
    compare(*arguments, scoring=mean_output, **options)
    return compare(*arguments, **options)
