"""Properties that hold for any input, on seeded draws that are badly scaled and degenerate too."""

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone, is_classifier

from engine.judge import assert_optimal
from engine.samples import ESTIMATORS, outputs
from svmlab import SVC, SVR, NuSVC, NuSVR, OneClassSVM

seeded = settings(
    max_examples=80,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
FLAWS = {
    "mixed scales": lambda X, rng: X * 10 ** rng.uniform(-2, 2, X.shape[1]),
    "tiny": lambda X, rng: X / 1000,
    "copies": lambda X, rng: X[rng.integers(len(X) // 2, size=len(X))],
    "twins": lambda X, rng: np.resize(X[::2], X.shape) * rng.normal(1, 1e-7, X.shape),
    "ties": lambda X, rng: np.round(X / X.std()) * X.std(),
    "dependent columns": lambda X, rng: np.hstack([X, -X[:, :1], 0 * X[:, :1]]),
}


@st.composite
def problems(draw, makes=ESTIMATORS, kernels=("rbf", "linear", "poly"), sizes=(8, 30, 120, 620)):
    rng, make = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.sampled_from(makes))
    n, width = draw(st.sampled_from(sizes)), draw(st.integers(2, 6))
    X = rng.normal(size=(n, width))
    y = X[:, 0] + rng.normal(size=n) / 2
    for flaw in draw(st.lists(st.sampled_from(list(FLAWS)), max_size=3, unique=True)):
        X = FLAWS[flaw](X, rng)
    model = make(kernel=draw(st.sampled_from(kernels)), degree=2, coef0=1, tol=1e-6)
    if make in (SVC, SVR, NuSVR):
        model.set_params(C=10.0 ** draw(st.integers(-3, 2)))
    if is_classifier(model):
        y = y.argsort().argsort() * draw(st.integers(2, 3)) // n
        model.set_params(decision_function_shape="ovo")
    if make is NuSVC:
        # Only classes that do not overlap too much have a margin at a given nu.
        X = np.column_stack([X, 4 * X.std() * y])
    if make is OneClassSVM and model.kernel == "linear":
        X = X + 2 * X.std()
    return model, X, y


def assert_same_function(found, expected):
    assert_allclose(found, expected, atol=2e-4 * max(1, np.abs(expected).max()))


@seeded
@given(problems())
def test_the_fit_is_optimal_and_its_gap_is_small(problem):
    model, X, y = problem
    assert_optimal(model.fit(X, y), X, y)
    assert model.certificate_.relative_gap < 1e-3


@seeded
@given(problems(sizes=(8, 30, 120)))
def test_the_optimisers_agree(problem):
    model, X, y = problem
    other = clone(model).set_params(solver="cvxopt")
    assert_same_function(outputs(other.fit(X, y), X), outputs(model.fit(X, y), X))


@seeded
@given(problems())
def test_row_order_does_not_matter(problem):
    model, X, y = problem
    order = np.random.default_rng(0).permutation(len(y))
    assert_same_function(outputs(model.fit(X[order], y[order]), X), outputs(model.fit(X, y), X))


@seeded
@given(problems(makes=(SVC, NuSVC)))
def test_label_names_do_not_matter(problem):
    """Reversing the classes' order reverses that of the pairs, and the sign of each."""
    model, X, y = problem
    renamed = outputs(model.fit(X, np.array(["z", "m", "a"])[y]), X).reshape(len(X), -1)
    assert_same_function(-renamed[:, ::-1], outputs(model.fit(X, y), X).reshape(len(X), -1))


@seeded
@given(problems())
def test_storage_does_not_matter(problem):
    """Empty columns make the larger draws take the sparse path."""
    model, X, y = problem
    X = np.hstack([X, np.eye(len(X), 170) * X.std()])
    assert_same_function(outputs(model.fit(sparse.csr_array(X), y), X), outputs(model.fit(X, y), X))


@seeded
@given(problems(kernels=("rbf",)), st.integers(0, 7))
def test_a_shift_does_not_matter_to_rbf(problem, power):
    model, X, y = problem
    model.set_params(gamma=0.3 / X.var())
    shift = X.std() * 10.0**power * np.arange(1, 1 + X.shape[1])
    X = X + shift - shift
    assert_same_function(outputs(model.fit(X + shift, y), X + shift), outputs(model.fit(X, y), X))


@seeded
@given(problems(makes=(SVR, NuSVR)), st.integers(-8, 8))
def test_regression_does_not_depend_on_the_unit_of_the_targets(problem, power):
    model, X, y = problem
    unit = 10.0**power
    # For spreads from 1 to a million, tol is in the targets' own unit.
    scaled = clone(model).set_params(tol=model.tol * np.clip(unit, 1, 1e6))
    names = {"C", "epsilon"} & model.get_params().keys()
    scaled.set_params(**{name: unit * getattr(model, name) for name in names})
    assert_same_function(scaled.fit(X, unit * y).predict(X) / unit, model.fit(X, y).predict(X))
