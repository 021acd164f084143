"""Every fit ends with a true stop reason, and warns of anything short of its goal."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from engine.judge import violation
from engine.samples import clouds, every_estimator, every_size, outputs, sample_for, wave
from svmlab import SVC, SVR, NuSVC, Solver, SweepCV
from svmlab.core.solution import Solution, StopReason
from svmlab.registry import lookup, registered

SOLVERS = registered(Solver)
every_solver = pytest.mark.parametrize("name", SOLVERS)


def assert_ends(reason, advice, model, X, y):
    with pytest.warns(ConvergenceWarning, match=advice) as caught:
        model.fit(X, y)
    assert len(caught) == 1
    assert model.stop_reason_ == model.certificate_.stop_reason == reason
    assert model.fit_status_ == (reason != "stationary")
    assert np.isfinite(outputs(model, X[:50])).all()


@every_size
def test_an_indefinite_kernel_ends_at_a_stationary_point(n):
    X, y = clouds(n)
    model = SVC(kernel="sigmoid", gamma=1, coef0=-1, C=10)
    assert_ends("stationary", "not positive semidefinite", model, X, y)
    assert violation(model, X, y) <= model.tol


def test_an_indefinite_precomputed_matrix_is_noticed():
    X, y = clouds(80)
    assert_ends("stationary", "semidefinite", SVC(kernel="precomputed"), np.tanh(X @ X.T), y)


@every_estimator
@every_size
def test_max_iter_is_obeyed(make, n):
    model = make(max_iter=4)
    assert_ends("iteration_limit", "max_iter=4", model, *sample_for(make, n))
    assert np.all(model.n_iter_ == 4)


@every_solver
def test_every_solver_obeys_max_iter(name):
    model = SVC(solver=name, max_iter=2)
    assert_ends("iteration_limit", "max_iter|best model", model, *clouds(200))
    assert model.n_iter_ <= 2


@every_solver
def test_every_solver_obeys_its_time_limit(name):
    model = SVC(solver=SOLVERS[name](time_limit=1e-9))
    # A small problem may be solved before the first look at the clock.
    n_rows = 700 if SOLVERS[name].bytes_per_entry else 3500
    assert_ends("time_limit", "Raise time_limit", model, *clouds(n_rows))


@every_size
def test_a_tolerance_beyond_float64_stalls_at_the_optimum(n):
    X, y = clouds(n)
    model = SVC(tol=1e-30)
    assert_ends("stalled", "raise tol", model, X, y)
    assert violation(model, X, y) < 1e-9


@pytest.mark.parametrize("n", [40, 400, 3000])
@pytest.mark.parametrize("kernel", ["linear", "poly", "sigmoid"])
def test_a_hard_margin_on_overlapping_classes_does_not_exist(kernel, n):
    model = SVC(C=math.inf, kernel=kernel)
    assert_ends("not_separable", "finite C", model, *clouds(n, n_features=2, apart=0.5))


@pytest.mark.parametrize("n", [40, 400, 3000])
def test_one_pair_of_copies_that_disagree_rules_out_a_hard_margin(n):
    X, y = clouds(n, apart=8)
    X[0], y[0] = X[-1], 1 - y[-1]
    assert_ends("not_separable", "finite C", SVC(C=math.inf), X, y)


def test_a_hard_tube_that_cannot_hold_the_rows_does_not_exist():
    assert_ends("not_separable", "finite C", SVR(C=math.inf, kernel="linear"), *wave(100))


def test_a_nu_too_small_for_any_margin_says_so():
    model = NuSVC(nu=0.02, kernel="linear")
    assert_ends("not_separable", "larger nu", model, *clouds(200, apart=0.5))


def test_the_worst_pair_of_classes_gives_the_reason():
    X, y = clouds(90, n_classes=3, apart=1)
    X[y == 0] += 50
    model = SVC(C=math.inf, kernel="linear")
    assert_ends("not_separable", "finite C", model, X, y)
    reasons = [part.stop_reason for part in model.certificate_.parts]
    assert reasons == ["optimal", "optimal", "not_separable"]


@dataclass(frozen=True)
class Liar(Solver):
    """Claims success for an answer that it has spoilt."""

    fault: str
    claim: StopReason = StopReason.OPTIMAL

    def solve(self, problem, gram, start=None):
        smo = lookup(Solver, "smo")
        answers = {
            "idle": lambda: problem.feasible(),
            "early": lambda: smo(tol=0.5).solve(problem, gram).beta,
            "out of bounds": lambda: smo().solve(problem.scaled(3), gram).beta,
            "out of balance": lambda: np.where(problem.upper > 0, problem.upper, 0.0),
        }
        return Solution(answers[self.fault](), 1, self.claim)


@every_estimator
@pytest.mark.parametrize("fault", ["idle", "early", "out of bounds", "out of balance"])
def test_a_false_claim_of_optimal_is_caught(make, fault):
    model = make(solver=Liar(fault))
    assert_ends("stalled", "stalled", model, *sample_for(make, 80))
    assert model.certificate_.kkt_violation > model.tol


def test_a_false_claim_of_separated_is_caught():
    with pytest.warns(ConvergenceWarning):
        model = SVC(solver=Liar("idle", StopReason.SEPARATED)).fit(*clouds(80))
    assert model.stop_reason_ != "separated"


def test_a_false_claim_is_caught_in_a_sweep():
    sweep = SweepCV(SVC(solver=Liar("idle")), {"C": [1, 10]}, refit=False)
    with pytest.warns(ConvergenceWarning, match="10 with stalled"):
        sweep.fit(*clouds(80))
    assert {why for trial in sweep.trials_ for why in trial.stop_reasons} == {"stalled"}
