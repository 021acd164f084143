"""The Mercer check, and what a fit may claim where it fails."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel, sigmoid_kernel

from engine.kernel_rows import rows_for
from engine.samples import clouds
from svmlab import SVC, Kernel, UserError, mercer_check
from svmlab.core import convexity
from svmlab.registry import registered
from svmlab_plugins.kernels import Polynomial, Product, Sigmoid, Sum

KERNELS = registered(Kernel)


@pytest.mark.parametrize("name", KERNELS)
def test_the_check_bears_out_what_each_kernel_declares(name):
    kernel = KERNELS[name]()
    report = mercer_check(kernel, rows_for(kernel.input, 150)[0])
    declared = "indefinite" if kernel.positive_semidefinite is False else "positive_semidefinite"
    assert (report.verdict, report.symmetric, report.n_rows) == (declared, True, 150)


def test_a_small_matrix_has_its_eigenvalues_by_hand():
    report = mercer_check("precomputed", [[1, 2], [2, 1]])
    assert report.eigenvalues == pytest.approx([-1, 3])
    assert (report.verdict, report.n_negative) == ("indefinite", 1)
    assert "The least is -1." in str(report)


def test_the_sigmoids_least_eigenvalue_is_found():
    X, _ = clouds(80)
    least = np.linalg.eigvalsh(sigmoid_kernel(X, gamma=0.5, coef0=-1))[0]
    assert mercer_check(Sigmoid(0.5, -1), X).least_eigenvalue == pytest.approx(least)


def test_a_function_that_is_not_symmetric_fails():
    report = mercer_check(lambda A, B: [[a.count(b) for b in B] for a in A], ["aa", "a", "b"])
    assert (report.verdict, report.asymmetry) == ("not_symmetric", 2)


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_rounding_passes_and_a_small_true_dip_does_not(scale):
    X = clouds(300)[0] * scale
    assert mercer_check("linear", X + 1e3 * scale).verdict == "positive_semidefinite"
    assert mercer_check("precomputed", np.float32(X @ X.T)).verdict == "positive_semidefinite"
    assert mercer_check(Polynomial(1, 1, -1e-9 * scale**2), X).verdict == "indefinite"


def test_large_data_is_sampled_and_bad_data_refused():
    assert mercer_check("rbf", clouds(500)[0], most_rows=50).n_rows == 50
    with pytest.raises(UserError, match="square"):
        mercer_check("precomputed", np.ones((3, 2)))


@pytest.mark.parametrize(
    "kernel", [Sum(["rbf", "sigmoid"]), Product([Polynomial(1, 1, -2), "rbf"])], ids=str
)
def test_an_indefinite_part_keeps_a_fit_from_claiming_the_optimum(kernel):
    with pytest.warns(ConvergenceWarning, match="not positive semidefinite"):
        model = SVC(kernel=kernel).fit(*clouds(80))
    assert model.stop_reason_ == model.certificate_.stop_reason == "stationary"


@pytest.mark.parametrize(("n_rows", "group_rows"), [(900, 2000), (900, 450), (1200, 450)])
def test_two_bad_rows_among_many_are_noticed(n_rows, group_rows, monkeypatch):
    monkeypatch.setattr(convexity, "MOST_FACTORED_ROWS", group_rows)
    X, y = clouds(n_rows)
    K = rbf_kernel(X)
    assert SVC(kernel="precomputed").fit(K, y).stop_reason_ == "optimal"
    K[1, 3] = K[3, 1] = 1.5
    model = SVC(kernel="precomputed").fit(K, y)
    K[:] = np.eye(n_rows)
    with pytest.warns(ConvergenceWarning, match="not positive semidefinite"):
        assert model.stop_reason_ == model.certificate_.stop_reason == "stationary"
    assert model.certificate_.loo_bound is None


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_an_indefinite_kernel_claims_no_gap_bound_or_distance():
    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(50, 3)), random.integers(2, size=50)
    model = SVC(kernel="sigmoid", gamma=1, C=10).fit(rows, labels)
    beta = model.dual_coef_[0]
    assert beta @ sigmoid_kernel(model.support_vectors_, gamma=1, coef0=0) @ beta < 0
    claims = {"relative_gap", "loo_bound", "radius_margin_bound", "geometric_margin"}
    assert not claims & model.certificate_.metrics().keys()
    assert claims <= SVC().fit(rows, labels).certificate_.metrics().keys()
