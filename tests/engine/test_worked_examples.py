"""Answers known from algebra, and the figures of Hsu, Chang and Lin's practical guide."""

import math

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import MinMaxScaler

from engine.samples import public
from svmlab import SVC, Solver
from svmlab.registry import registered

every_optimiser = pytest.mark.parametrize(
    "solver", [name for name, cls in registered(Solver).items() if cls.optimises]
)
QUADRATIC = {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1}
LINE, LINE_LABELS = np.array([[1.0], [2], [4], [5], [6]]), [1, 1, -1, -1, 1]
XOR, XOR_LABELS = np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]]), [-1, 1, 1, -1]


def multipliers(model):
    return np.bincount(model.support_, np.abs(model.dual_coef_[0]), model.shape_fit_[0])


@every_optimiser
def test_five_points_with_no_bounded_multiplier(solver):
    model = SVC(C=100, solver=solver, **QUADRATIC).fit(LINE, LINE_LABELS)
    assert multipliers(model) == pytest.approx([0, 5 / 2, 0, 22 / 3, 29 / 6])
    x = np.linspace(-3, 9, 13)
    assert model.decision_function(x[:, None]) == pytest.approx(2 / 3 * x**2 - 16 / 3 * x + 9)
    proof = model.certificate_
    assert (proof.n_support, proof.n_support_bounded) == (3, 0)
    assert [proof.bias, model.intercept_[0]] == pytest.approx([9, 9])
    assert [proof.dual_objective, proof.primal_objective] == pytest.approx([22 / 3] * 2)
    margin = math.sqrt(3 / 44)
    assert [model.margin_, proof.geometric_margin] == pytest.approx([margin] * 2)
    assert proof.margin_width == pytest.approx(2 * margin)


@every_optimiser
def test_five_points_with_one_bounded_multiplier(solver):
    model = SVC(C=5, solver=solver, **QUADRATIC).fit(LINE, LINE_LABELS)
    assert multipliers(model) == pytest.approx([0, 31 / 16, 3 / 8, 5, 55 / 16])
    assert model.intercept_ == pytest.approx([7])
    assert (model.certificate_.n_support, model.certificate_.n_support_bounded) == (4, 1)


@every_optimiser
def test_xor_with_the_hard_margin(solver):
    model = SVC(C=math.inf, solver=solver, **QUADRATIC).fit(XOR, XOR_LABELS)
    assert multipliers(model) == pytest.approx([1 / 8] * 4)
    assert model.certificate_.dual_objective == pytest.approx(1 / 4)
    assert model.margin_ == pytest.approx(math.sqrt(2))
    assert model.decision_function([[2, 3], [-0.5, 4], [0, 0]]) == pytest.approx([-6, 2, 0])


@every_optimiser
def test_no_line_separates_xor(solver):
    with pytest.warns(ConvergenceWarning, match="not_separable"):
        model = SVC(C=math.inf, kernel="linear", solver=solver).fit(XOR, XOR_LABELS)
    assert model.stop_reason_ == "not_separable"


def test_the_perceptron_separates_xor_with_a_quadratic():
    model = SVC(solver="perceptron", **QUADRATIC).fit(XOR, XOR_LABELS)
    assert model.stop_reason_ == "separated"
    assert model.predict(XOR).tolist() == XOR_LABELS
    assert 0 < model.certificate_.geometric_margin <= math.sqrt(2) + 1e-12
    assert model.certificate_.relative_gap is None


def test_the_perceptron_gives_up_on_xor_with_a_line():
    with pytest.warns(ConvergenceWarning, match="did not separate"):
        model = SVC(solver="perceptron", kernel="linear").fit(XOR, XOR_LABELS)
    assert model.stop_reason_ in ("iteration_limit", "not_separable")


@pytest.mark.parametrize(
    ("name", "n_features", "scaled", "settings", "per_cent"),
    [
        ("svmguide1", 4, False, {}, 66.925),
        ("svmguide1", 4, True, {}, 96.15),
        ("svmguide1", 4, True, {"C": 2, "gamma": 2}, 96.875),
        ("svmguide3", 21, False, {}, 2.43902),
        ("svmguide3", 21, True, {}, 12.1951),
        ("svmguide3", 21, True, {"C": 128, "gamma": 0.125}, 87.8049),
    ],
)
def test_the_guide_is_reproduced_within_two_rows(name, n_features, scaled, settings, per_cent):
    (X, y), (X_test, y_test) = public(name), public(f"{name}.t")
    X, X_test = X[:, :n_features], X_test[:, :n_features]
    if scaled:
        scaler = MinMaxScaler((-1, 1)).fit(X)
        X, X_test = scaler.transform(X), scaler.transform(X_test)
    model = SVC(**{"gamma": "auto"} | settings).fit(X, y)
    right = (model.predict(X_test) == y_test).sum()
    assert abs(right - round(per_cent / 100 * len(y_test))) <= 2
