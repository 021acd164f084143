"""Searches that take each path through a sweep, and what must be equal between two runs of one."""

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from engine.samples import clouds
from svmlab import SVC, SVR, SweepCV

X, y = clouds(330, n_classes=3)
# The last two widths are so narrow that their matrices are one, and so are their chains.
GRID = {"C": [0.1, 3, 100], "gamma": ["scale", 0.05, 1.0, 1e8, 1e9]}
WEIGHTS = {"sample_weight": np.arange(len(y)) % 3.0}


def climb(trials):
    """Each batch depends on the scores before it, down to their last bit."""
    if len(trials) >= 6:
        return []
    centre = 1 + sum(trial.score + trial.margin for trial in trials)
    return [{"C": C * centre, "gamma": 0.1 * centre} for C in (0.5, 2)]


SEARCHES = {
    "grid": (SVC(), GRID, {"return_train_score": True}, X, y, {}),
    "batches": (SVC(), climb, {}, X, y, {}),
    "table": (SVR(), {"C": [1, 5], "epsilon": [0.1, 0.5]}, {}, pd.DataFrame(X), X[:, 0] ** 2, {}),
    "sparse": (SVC(), GRID, {"scoring": ["accuracy", "f1_macro"]}, sparse.csr_array(X), y, WEIGHTS),
    "no memory": (SVC(), {"C": [1, 9], "gamma": [0.1, 1]}, {"memory": 1}, X, y, {}),
    "pipeline": (
        make_pipeline(StandardScaler(), SVC()),
        {"svc__C": [1, 9], "svc__gamma": [0.1, 1], "standardscaler__with_std": [True, False]},
        {"scoring": lambda model, X, y: np.abs(model.decision_function(X)).mean()},
        *(X, y, {}),
    ),
    "alone": (LogisticRegression(), {"C": [0.1, 1]}, {}, X, y, {}),
}


def run(name, **options):
    estimator, grid, own, X, y, fit = SEARCHES[name]
    options = {"cv": 3, "refit": False, "n_jobs": 1} | own | options
    return SweepCV(estimator, grid, **options).fit(X, y, **fit)


def assert_same(found, expected):
    assert repr(found.trials_) == repr(expected.trials_)
    assert list(found.cv_results_) == list(expected.cv_results_)
    for key in (key for key in expected.cv_results_ if "_test_" in key or "_train_" in key):
        assert_array_equal(found.cv_results_[key], expected.cv_results_[key], err_msg=key)


def lines(folder):
    return [line for path in sorted(folder.iterdir()) for line in path.read_bytes().split()]
