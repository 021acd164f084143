"""The number of threads changes no result, down to the last bit."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

from engine.samples import clouds, every_estimator, outputs, sample_for
from svmlab import SVC, SweepCV


@every_estimator
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_large_fit_is_the_same_on_two_threads(make, n_classes):
    X, y = sample_for(make, 4500, n_classes)
    one, two = (make(n_jobs=n_jobs, cache_size=10).fit(X, y) for n_jobs in (1, 2))
    assert_array_equal(one.dual_coef_, two.dual_coef_)
    assert_array_equal(outputs(one, X[:600]), outputs(two, X[:600]))


@pytest.mark.parametrize("memory", [2**30, 8 * 800**2, 300_000])
def test_a_sweep_is_the_same_on_two_threads(memory):
    X, y = clouds(800, n_classes=3)
    grid = {"C": [0.1, 3, 100], "gamma": [0.01, 0.3, 3]}
    one, two = (SweepCV(SVC(), grid, cv=3, n_jobs=n, memory=memory).fit(X, y) for n in (1, 2))
    assert one.trials_ == two.trials_


def test_fits_on_the_threads_of_a_caller_do_not_mix():
    def fit(seed):
        X, y = clouds(650, seed=seed)
        return SVC(C=10).fit(X, y).decision_function(X)

    with ThreadPoolExecutor(3) as pool:
        assert_array_equal(list(pool.map(fit, range(6))), [fit(seed) for seed in range(6)])
