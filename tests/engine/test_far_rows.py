"""A far row that is no support vector must not blur the model of the other rows."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import KFold

from engine.samples import clouds, every_estimator, every_size, outputs, sample_for
from svmlab import SVC, NuSVC, OneClassSVM, SweepCV

FAR = 1e9


@every_estimator
@every_size
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_a_far_row_of_no_weight_changes_nothing(make, n, kernel):
    X, y = sample_for(make, n)
    X[0], weights = FAR, np.arange(n) > 0
    model = make(kernel=kernel, coef0=1, tol=1e-7)
    expected = outputs(clone(model).fit(X[1:], y[1:]), X[1:])
    assert_allclose(outputs(model.fit(X, y, weights), X[1:]), expected, rtol=1e-4, atol=1e-4)


@every_size
@pytest.mark.parametrize(
    "model", [SVC(), SVC(C=math.inf), NuSVC(nu=0.2)], ids=["soft", "hard", "nu"]
)
def test_a_row_far_on_its_own_side_leaves_the_margin_alone(model, n):
    X, y = clouds(n, apart=8)
    row, model = np.argmax(y), clone(model).set_params(kernel="linear", tol=1e-6)
    X[row] = [0, 100, 0]
    expected = model.fit(X, y).margin_
    X[row] = [0, FAR, 0]
    assert model.fit(X, y).margin_ == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("solver", ["smo", "cvxopt"])
def test_a_row_deep_inside_does_not_move_the_one_class_boundary(solver):
    X, _ = sample_for(OneClassSVM, 40)
    X[7] = 1e5
    model = OneClassSVM(kernel="poly", degree=5, solver=solver).fit(X)
    assert 0.4 <= np.mean(model.predict(X) == -1) <= 0.5


def test_a_far_held_out_row_does_not_spoil_its_fold():
    X, y = clouds(60, apart=8)
    X[0] = FAR
    first_split = list(KFold(3).split(X))[:1]
    sweep = SweepCV(NuSVC(kernel="linear"), {"nu": [0.2, 0.5]}, cv=first_split, refit=False)
    assert [trial.stop_reasons for trial in sweep.fit(X, y).trials_] == [("optimal",)] * 2
