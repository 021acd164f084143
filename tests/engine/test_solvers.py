"""The Solver contract for every registered solver, and their agreement with one another."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from engine.judge import assert_optimal, kernel_values
from engine.qp import textbook_qp
from engine.samples import clouds, every_estimator, outputs, sample_for
from svmlab import SVC, SVR, Kernel, NuSVC, NuSVR, OneClassSVM, Solver, UserError
from svmlab.core import formulations
from svmlab.core.features import features
from svmlab.core.gram import WholeGram
from svmlab.core.solution import Effort
from svmlab.registry import registered

SOLVERS = registered(Solver)
POSED = [
    formulations.Classification(),
    formulations.NuClassification(0.5),
    formulations.Regression(0.1),
    formulations.NuRegression(0.4),
    formulations.Novelty(0.3),
]
every_formulation = pytest.mark.parametrize("formulation", POSED, ids=repr)


def solvers_that(declare):
    return pytest.mark.parametrize("name", [n for n, cls in SOLVERS.items() if declare(cls)])


def posed(formulation, n=70):
    X, y = clouds(n)
    X = X[np.argsort(-y)]
    y = np.sort(2.0 * y - 1)[::-1].copy() if formulation.separates else np.sin(X[:, 0])
    problem = formulation.pose(np.arange(n), y, np.linspace(0.5, 2, n))
    return problem, kernel_values("rbf", X, X, 0.4).astype(float)


def objective(problem, K, beta):
    return beta @ K[np.ix_(problem.rows, problem.rows)] @ beta / 2 - problem.targets @ beta


def distance_from_minimum(problem, K, beta):
    """By convexity, at most the fall of the tangent plane over the feasible set."""
    gradient = K[np.ix_(problem.rows, problem.rows)] @ beta - problem.targets
    best = problem.lower.copy()
    for group, total in zip(problem.groups, problem.sums, strict=True):
        for i in np.arange(len(beta))[group][np.argsort(gradient[group])]:
            best[i] = min(problem.upper[i], best[i] + total - best[group].sum())
    return gradient @ (beta - best)


@solvers_that(lambda cls: True)
def test_a_solver_classifies_separable_rows(name):
    X, y = clouds(90, n_classes=3, apart=9)
    model = SVC(solver=name, C=100).fit(X, y)
    assert model.stop_reason_ == ("optimal" if SOLVERS[name].optimises else "separated")
    assert_array_equal(model.predict(X), y)


@solvers_that(lambda cls: True)
@pytest.mark.parametrize(
    "setting", [{"tol": 0}, {"tol": math.nan}, {"time_limit": -1}, {"max_iter": 1.5}], ids=str
)
def test_a_solver_refuses_bad_limits(name, setting):
    with pytest.raises(UserError, match=next(iter(setting))):
        SOLVERS[name](**setting)


@solvers_that(lambda cls: cls.optimises)
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize(("C", "apart"), [(0.05, 1.5), (10, 1.5), (math.inf, 6)])
def test_an_optimiser_reaches_the_textbook_answer_and_its_bias(name, kernel, loss, C, apart):
    X, y = clouds(80, apart=apart)
    X, K, signs = X + 3, kernel_values(kernel, X + 3, X + 3, 0.1).astype(float), 2.0 * y - 1
    ridge, limit = (0, C) if loss == "hinge" else (0.5 / C, math.inf)
    alpha, bias = textbook_qp(np.outer(signs, signs) * K + ridge * np.eye(80), limit, signs)
    unaided = {"polish": False} if hasattr(SOLVERS[name], "polish") else {}
    solver = SOLVERS[name](tol=1e-6, **unaided)
    model = SVC(kernel=kernel, gamma=0.1, C=C, loss=loss, solver=solver).fit(X, y)
    assert model.stop_reason_ == model.certificate_.stop_reason == "optimal"
    assert_allclose(model.decision_function(X) - model.intercept_, K @ (signs * alpha), atol=1e-4)
    # With no free multiplier, a whole interval of biases is optimal.
    if model.certificate_.n_support_free:
        assert model.intercept_[0] == pytest.approx(bias, abs=1e-4)


@solvers_that(lambda cls: cls.optimises)
def test_the_count_of_support_vectors_does_not_depend_on_a_loose_tolerance(name):
    X, y = clouds(150)
    loose, exact = SVC(solver=name, tol=0.3, C=5).fit(X, y), SVC(C=5, tol=1e-9).fit(X, y)
    assert_array_equal(loose.support_, exact.support_)


@solvers_that(lambda cls: cls.optimises)
def test_a_sweep_along_C_gives_each_fit_its_own_optimum(name):
    problem, K = posed(formulations.Classification())
    Cs = [0.1, 1, 30]
    found = SOLVERS[name](tol=1e-9).solve_path(problem, Cs, WholeGram(K, True, 2**25))
    for C, beta in zip(Cs, found.betas, strict=True):
        assert distance_from_minimum(problem.scaled(C), K, beta) < 1e-5


@solvers_that(lambda cls: hasattr(cls, "polish"))
def test_a_solver_takes_help_from_smo_only_where_it_says_so(name):
    problem, K = posed(formulations.Classification())
    helped, alone = SOLVERS[name](), SOLVERS[name](polish=False)
    assert "smo" in helped.help_taken()
    assert alone.help_taken() is None
    gram = WholeGram(K, True, 2**25)
    found = alone.solve_path(problem, [0.1, 30], gram, effort=Effort.EXACT)
    start = problem.scaled(30).feasible(found.betas[0]) if alone.warm_starts else None
    own = alone.solve(problem.scaled(30), gram, start)
    assert found.stop_reasons == ["optimal"] * 2
    assert found.iterations[1] == own.iterations
    assert_array_equal(found.betas[1], own.beta)


@solvers_that(lambda cls: True)
def test_a_recorded_path_leads_to_the_model_and_changes_nothing(name):
    X, y = clouds(120)
    plain, model = (
        SVC(C=10, gamma=2, solver=SOLVERS[name](tol=1e-7, record_path=wanted)).fit(X, y)
        for wanted in (False, True)
    )
    proof, path = model.certificate_, model.certificate_.path
    assert plain.certificate_.path is None
    assert_array_equal(model.dual_coef_, plain.dual_coef_)
    assert len(path["iteration"]) > 4
    assert (np.diff(path["iteration"]) > 0).all()
    assert path["iteration"][-1] == model.n_iter_[0]
    assert path["mistakes"][-1] == (model.predict(X) != y).sum()
    assert ("gap" in path) == SOLVERS[name].optimises
    if SOLVERS[name].optimises:
        assert path["objective"][0] < path["objective"][-1] == pytest.approx(proof.dual_objective)
        assert path["objective"].max() <= proof.primal_objective + 1e-9
        assert path["gap"][-1] < 1e-6 < 1e-2 < path["gap"][0]
        assert path["violation"][-1] <= 1e-7 < path["violation"][0]


def test_the_primal_takes_many_rows_with_no_matrix():
    X, y = clouds(12_000)
    primal, dual = (
        SVC(kernel="linear", solver=s, tol=1e-6).fit(X, y) for s in ("primal_qp", "smo")
    )
    assert_allclose(primal.coef_, dual.coef_, atol=1e-4)
    for name in ("cvxopt", "smo_platt"):
        with pytest.raises(UserError, match=r"memory budget.*solver=smo"):
            SVC(kernel="linear", solver=name).fit(X, y)


def test_a_finite_feature_map_comes_back_with_its_own_dimension():
    X, _ = clouds(50)
    K = (X @ X.T + 1) ** 2
    F = features(WholeGram(K, True, 2**25), np.arange(50))
    assert F.shape == (50, math.comb(3 + 2, 2))
    assert_allclose(F @ F.T, K, atol=1e-9)


@solvers_that(lambda cls: cls.optimises)
@every_formulation
def test_an_optimiser_returns_the_feasible_minimum(name, formulation):
    problem, K = posed(formulation)
    found = SOLVERS[name](tol=1e-9).solve(problem, WholeGram(K, True, 2**25))
    assert found.stop_reason == "optimal"
    assert ((problem.lower <= found.beta) & (found.beta <= problem.upper)).all()
    assert_allclose([found.beta[group].sum() for group in problem.groups], problem.sums, atol=1e-10)
    assert distance_from_minimum(problem, K, found.beta) < 1e-7


@solvers_that(lambda cls: cls.warm_starts)
@every_formulation
def test_a_warm_start_saves_work_and_changes_nothing(name, formulation):
    problem, K = posed(formulation)
    solver, gram = SOLVERS[name](tol=1e-9), WholeGram(K, True, 2**25)
    cold = solver.solve(problem, gram)
    warm = solver.solve(problem, gram, cold.beta.copy())
    assert warm.iterations < cold.iterations
    assert_allclose(warm.beta, cold.beta, atol=1e-7)


@solvers_that(lambda cls: hasattr(cls, "approach"))
@every_formulation
def test_the_interior_point_is_near_the_optimum_before_any_polish(name, formulation):
    problem, K = posed(formulation)
    beta, _ = SOLVERS[name]().approach(problem, WholeGram(K, True, 2**25), 60, math.inf)
    exact = SOLVERS["smo"](tol=1e-10).solve(problem, WholeGram(K, True, 2**25)).beta
    assert objective(problem, K, beta) == pytest.approx(objective(problem, K, exact), rel=1e-3)
    assert_allclose(*(K[:, problem.rows] @ b for b in (beta, exact)), atol=5e-3)


@solvers_that(lambda cls: cls.optimises and cls is not SOLVERS["smo"])
@every_estimator
@pytest.mark.parametrize("n", [100, 330])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_optimisers_find_the_same_support_vectors(name, make, n, kernel):
    X, y = sample_for(make, n, n_classes=3)
    smo, other = (make(kernel=kernel, solver=s, tol=1e-8).fit(X, y) for s in ("smo", name))
    assert_optimal(other, X, y)
    assert_array_equal(other.support_, smo.support_)
    assert other.certificate_.n_support_bounded == smo.certificate_.n_support_bounded
    assert_allclose(outputs(other, X), outputs(smo, X), atol=1e-5)


@solvers_that(lambda cls: cls.needs_convexity)
def test_an_indefinite_kernel_is_refused_where_convexity_is_needed(name):
    X, y = clouds(30)
    indefinite = [k() for k in registered(Kernel).values() if k().positive_semidefinite is False]
    for kernel in [*indefinite, lambda A, B: -A @ B.T]:
        with pytest.raises(UserError, match=r"semidefinite.*solver=smo"):
            SVC(solver=name, kernel=kernel).fit(X, y)


@solvers_that(lambda cls: not cls.optimises)
@pytest.mark.parametrize("make", [NuSVC, SVR, NuSVR, OneClassSVM])
def test_a_solver_that_does_not_optimise_only_classifies(name, make):
    with pytest.raises(UserError, match="solver=smo"):
        make(solver=name).fit(*sample_for(make, 30))


@solvers_that(lambda cls: not cls.uses_C)
def test_a_solver_that_says_it_ignores_C_does(name):
    X, y = clouds(60, apart=6)
    small, large = (SVC(solver=name, C=C).fit(X, y) for C in (1e-3, 1e3))
    assert_allclose(small.decision_function(X), large.decision_function(X))
