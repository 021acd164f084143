"""A sweep's cells are optimal where the matrix is nearly diagonal, and tiny entries are dropped."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold

from engine.judge import violation
from engine.samples import clouds, every_estimator, sample_for
from svmlab import SweepCV
from svmlab.core.thin import NEGLIGIBLE, thinned

GAMMAS = [60, 400, 1e6]


def with_twins(X, y, seed):
    """Exact and near copies of some rows, some of which disagree about the target."""
    rng = np.random.default_rng(seed)
    copies = rng.integers(30, size=60)
    nudges = rng.normal(size=(60, X.shape[1])) * rng.choice([0, 1e-4, 0.02], size=(60, 1))
    others = np.where(rng.random(60) < 0.7, copies, copies + 30)
    return np.vstack([X, X[copies] + nudges]), np.concatenate([y, y[others]])


@every_estimator
@pytest.mark.parametrize("seed", range(2))
def test_every_cell_meets_the_optimality_conditions(make, seed):
    X, y = with_twins(*sample_for(make, 400, n_classes=2 + seed, seed=seed), seed)
    assert thinned(rbf_kernel(X, gamma=min(GAMMAS))) is not None
    names = make().get_params()
    grid = {"C": [0.01, 0.7, 3, 1e4], "nu": [0.3, 0.6], "gamma": GAMMAS}
    train, test = next(KFold(5, shuffle=True, random_state=seed).split(X))
    search = SweepCV(
        make(),
        {name: values for name, values in grid.items() if name in names},
        cv=[(train, test)],
        scoring=lambda model, *_: violation(model, X[train], y[train]),
        refit=False,
        error_score="raise",
    ).fit(X, y)
    assert search.cv_results_["mean_test_score"].max() <= 1.05e-3
    assert {why for trial in search.trials_ for why in trial.stop_reasons} == {"optimal"}


def test_only_negligible_entries_are_dropped():
    K = rbf_kernel(clouds(300)[0], gamma=100)
    kept = thinned(K)
    size = kept.starts[-1]
    kept = kept._replace(values=kept.values[:size], columns=kept.columns[:size])
    assert np.array_equal(kept.as_matrix().toarray(), K * (K > NEGLIGIBLE))


def test_other_matrices_stay_whole():
    assert thinned(rbf_kernel(clouds(300)[0], gamma=1)) is None
    negative, crowded = np.eye(300), np.eye(300)
    negative[5, 7] = negative[7, 5] = -0.5
    assert thinned(negative) is None
    # Rows that the first look passes over.
    crowded[np.arange(300) % 20 == 10] = crowded[np.arange(300) % 20 == 11] = 0.5
    assert thinned(crowded) is None
