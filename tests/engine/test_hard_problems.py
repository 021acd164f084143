"""Every kind of hard problem is solved with default settings, on each of the engine's paths."""

import numpy as np
import pytest

from engine.hard_problems import KINDS
from engine.judge import assert_optimal, violation
from engine.samples import SIZES, every_estimator, every_size, sample_for

every_kind = pytest.mark.parametrize("kind", KINDS)


def solve_and_judge(kind, n, **settings):
    model, X, y, weights = KINDS[kind](np.random.default_rng(n), n)
    model.set_params(**settings).fit(X, y, sample_weight=weights)
    assert_optimal(model, X, y, weights)


@every_kind
@every_size
def test_smo_reaches_the_optimum(kind, n):
    solve_and_judge(kind, n)


@every_kind
def test_smo_reaches_the_optimum_with_a_cache_of_a_few_rows(kind):
    solve_and_judge(kind, 1100, cache_size=0.05)


@every_kind
def test_smo_reaches_the_optimum_a_subset_at_a_time(kind):
    solve_and_judge(kind, 3100)


@every_kind
def test_cvxopt_reaches_the_optimum(kind):
    solve_and_judge(kind, 120, solver="cvxopt")


@pytest.mark.parametrize("solver", ["coordinate", "projected_gradient", "smo_platt"])
@pytest.mark.parametrize("kind", ["large_columns", "huge_C", "columns_of_every_size_in_regression"])
def test_exact_steps_finish_what_a_first_order_solver_gives_up(kind, solver, monkeypatch):
    monkeypatch.setattr("svmlab_plugins.solvers.stepwise.MOST_PASSES", 500)
    solve_and_judge(kind, 120, solver=solver)


@every_estimator
@pytest.mark.parametrize("cache_size", [1e-9, 0.3, 5000, 1e15])
def test_a_tight_tolerance_is_met_whatever_the_cache(make, cache_size):
    X, y = sample_for(make, SIZES["lazy"])
    assert_optimal(make(tol=1e-9, cache_size=cache_size).fit(X, y), X, y)


@every_estimator
def test_the_judge_rejects_an_unfinished_fit(make):
    X, y = sample_for(make, 90)
    with pytest.warns(UserWarning, match="terminated early"):
        model = make(max_iter=3).fit(X, y)
    assert violation(model, X, y) > 20 * model.tol
