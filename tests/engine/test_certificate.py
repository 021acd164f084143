"""The certificate's figures, against the definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import LeaveOneOut, cross_val_score

from engine.judge import kernel_values
from engine.samples import clouds, every_estimator, every_size, outputs, sample_for, wave
from svmlab import SVC, SVR, NuSVR


def squared_norm(model):
    rows, beta = model.support_vectors_, model.dual_coef_[0]
    return float(beta @ kernel_values(model.kernel, rows, rows, model.gamma) @ beta)


@every_size
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_the_figures_of_a_classifier(n, kernel):
    X, y = clouds(n)
    X, weights = X + 10, np.linspace(0.5, 2, n)
    model = SVC(C=3, kernel=kernel, gamma=0.05, tol=1e-8).fit(X, y, weights)
    proof, alpha, norm = model.certificate_, np.abs(model.dual_coef_[0]), squared_norm(model)
    margins = (2 * y - 1) * model.decision_function(X)
    slacks = np.maximum(1 - margins, 0)
    expected = {
        "n_support": len(alpha),
        "n_support_bounded": np.isclose(alpha, 3 * weights[model.support_]).sum(),
        "margin": norm**-0.5,
        "margin_width": 2 * norm**-0.5,
        "geometric_margin": margins.min() * norm**-0.5,
        "bias": model.intercept_[0],
        "dual_objective": alpha.sum() - norm / 2,
        "primal_objective": norm / 2 + 3 * weights @ slacks,
    }
    assert {name: getattr(proof, name) for name in expected} == pytest.approx(expected)
    assert_allclose(proof.parts[0].slacks, slacks[proof.parts[0].rows], atol=1e-8)
    assert proof.kkt_violation <= 1e-8
    assert proof.relative_gap <= 1e-7


@every_size
def test_the_figures_of_a_regressor(n):
    X, y = wave(n)
    y += 40
    model = SVR(C=2, gamma=0.3, tol=1e-8).fit(X, y)
    proof, beta, norm = model.certificate_, model.dual_coef_[0], squared_norm(model)
    losses = np.maximum(np.abs(y - model.predict(X)) - 0.1, 0)
    dual = y[model.support_] @ beta - 0.1 * np.abs(beta).sum() - norm / 2
    assert proof.dual_objective == pytest.approx(dual)
    assert proof.primal_objective == pytest.approx(norm / 2 + 2 * losses.sum())
    assert proof.bias == pytest.approx(model.intercept_[0])
    assert_array_equal(proof.kinds == "inside_margin", losses > 1e-6)


@every_estimator
def test_the_objectives_of_an_unfinished_fit_enclose_the_optimum(make):
    X, y = sample_for(make, 150)
    best = make().fit(X, y).certificate_.dual_objective
    with pytest.warns(UserWarning, match="terminated early"):
        proof = make(max_iter=10).fit(X, y).certificate_
    assert proof.dual_objective < best < proof.primal_objective
    assert proof.relative_gap > 0.01


@every_size
@pytest.mark.parametrize("make", [SVC, SVR, NuSVR])
def test_the_gap_is_small_at_a_huge_C(make, n):
    model = make(C=1e5).fit(*sample_for(make, n, n_features=20))
    assert model.stop_reason_ == "optimal"
    assert model.certificate_.relative_gap < 0.02


def test_each_row_has_its_kind():
    """The line is f(x) = x: rows at -1 and 1 hold it, and the light ones cannot move it."""
    x = np.array([-3, -1, 1, 3, 0.5, -0.5, 9])
    y, weights = [0, 0, 1, 1, 1, 1, 0], [1, 1, 1, 1, 1e-3, 1e-3, 0]
    model = SVC(kernel="linear", C=10).fit(x[:, None], y, weights)
    assert model.certificate_.kinds.tolist() == [
        *("beyond_margin", "on_margin", "on_margin", "beyond_margin"),
        *("inside_margin", "misclassified", "unused"),
    ]


def test_many_classes_combine_the_proofs_of_their_pairs():
    X, y = clouds(120, n_classes=3)
    y = np.array(["ash", "elm", "oak"])[y]
    whole = SVC(gamma=0.3).fit(X, y)
    proof, pairs = whole.certificate_, []
    for part in proof.parts:
        own = np.isin(y, part.classes)
        pairs.append(SVC(gamma=0.3).fit(X[own], y[own]).certificate_)
        assert part.bias == pytest.approx(pairs[-1].bias)
    assert [part.classes for part in proof.parts] == [
        ("ash", "elm"),
        ("ash", "oak"),
        ("elm", "oak"),
    ]
    assert proof.dual_objective == pytest.approx(sum(pair.dual_objective for pair in pairs))
    assert [proof.margin, whole.margin_] == pytest.approx([min(p.margin for p in pairs)] * 2)
    assert proof.n_support == len(whole.support_)


@every_estimator
@pytest.mark.parametrize("given", ["dense", "sparse", "large sparse", "precomputed", "callable"])
def test_later_changes_to_the_input_do_not_reach_the_model(make, given):
    X, y = sample_for(make, 50)
    kernel = {"precomputed": "precomputed", "callable": lambda A, B: A @ B.T}.get(given, "linear")
    if given == "large sparse":
        X = np.hstack([X, np.eye(50, 2100)])
    X = sparse.csr_array(X) if "sparse" in given else X @ X.T if given == "precomputed" else X
    model, weights, original = make(kernel=kernel), np.ones(50), X.copy()
    untouched = clone(model).fit(original, y.copy())
    model.fit(X, y, weights)
    (X.data if "sparse" in given else X)[:], y[:], weights[:] = 7, 0, 0
    assert model.certificate_.metrics() == pytest.approx(untouched.certificate_.metrics())
    assert_allclose(outputs(model, original), outputs(untouched, original))


def test_a_new_fit_has_a_new_certificate():
    model = SVC()
    with pytest.raises(NotFittedError):
        _ = model.certificate_
    assert [len(model.fit(*clouds(n)).certificate_.kinds) for n in (30, 50)] == [30, 50]


@pytest.mark.parametrize("C", [0.001, 0.003, 0.01])
def test_rounding_does_not_leave_a_multiplier_free(C):
    """One that is a few bits short of its limit would set the bias, as only free ones should."""
    model = NuSVR(C=C).fit(*wave(120))
    shares = np.abs(model.dual_coef_[0]) / C
    assert model.certificate_.n_support_free == ((shares > 1e-12) & (shares < 1 - 1e-12)).sum()


@pytest.mark.parametrize("n", [50, 1500])
def test_the_radius_is_that_of_the_least_ball(n):
    """Two rows at the ends of a diameter of 6, and the rest inside, crowded to one side."""
    X, y = clouds(n, apart=4)
    X = X / np.linalg.norm(X, axis=1, keepdims=True) * 2.5
    X[[3, 6]] = [[0, 0, 3], [0, 0, -3]]
    proof = SVC(kernel="linear").fit(X + 50, y).certificate_
    assert proof.radius == pytest.approx(3, rel=2e-3)
    assert proof.radius_margin_bound == pytest.approx((proof.radius / proof.margin) ** 2)


def test_the_radius_of_orthogonal_rows():
    proof = SVC(gamma=1e4).fit(*clouds(40)).certificate_
    assert proof.radius == pytest.approx((1 - 1 / 40) ** 0.5)


def test_slack_kinds_are_counted_and_support_vectors_bound_the_leave_one_out_error():
    X, y = clouds(60)
    model = SVC(gamma=0.5, C=3).fit(X, y)
    figures, margins = model.certificate_.metrics(), (2 * y - 1) * model.decision_function(X)
    counts = np.histogram(margins, [-np.inf, 0, 1 - 1e-7, 1 + 1e-7, np.inf])[0].tolist()
    kinds = ("misclassified", "inside_margin", "on_margin", "beyond_margin")
    assert [figures[f"n_{kind}"] for kind in kinds] == counts
    assert figures["functional_margin"] == pytest.approx(margins.min())
    error = 1 - cross_val_score(model, X, y, cv=LeaveOneOut()).mean()
    assert error <= figures["loo_bound"] == len(model.support_) / 60
