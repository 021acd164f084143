"""The forms that input may take, and the errors for input that cannot be used."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from engine.samples import clouds, every_estimator, every_size, outputs, sample_for
from svmlab import SVC, SVR, NuSVC, UserError


def with_long_indices(X):
    X = sparse.csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


def with_entries_split_and_reversed(X):
    n, width = X.shape
    columns = np.tile(np.arange(width)[::-1], 2 * n)
    values = np.tile(X[:, ::-1] / 2, 2).ravel()
    return sparse.csr_array((values, columns, 2 * width * np.arange(n + 1)), shape=X.shape)


FORMS = {
    "list": np.ndarray.tolist,
    "integers": lambda X: X.astype(np.int8),
    "float32": lambda X: X.astype(np.float32),
    "by column": np.asfortranarray,
    "read-only": lambda X: np.broadcast_to(X, X.shape),
    "frame": lambda X: pd.DataFrame(X, columns=list("abc")),
    "csc": sparse.csc_matrix,
    "coo": sparse.coo_array,
    "long indices": with_long_indices,
    "split entries": with_entries_split_and_reversed,
}


@every_estimator
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_form_of_the_rows_does_not_matter(make, form):
    X, y = sample_for(make, 50)
    X = np.round(3 * X)
    expected = outputs(make().fit(X, y), X)
    assert_allclose(outputs(make().fit(form(X), y), form(X)), expected, atol=1e-8)


@pytest.mark.parametrize(
    "names", [[False, True], [-7.0, 3.0], ["no", "yes"], np.array(["a", "b"], object)], ids=repr
)
def test_predictions_are_the_labels_that_were_given(names):
    X, y = clouds(30, apart=9)
    labels = np.asarray(names)[y]
    assert_array_equal(SVC().fit(X, labels).predict(X), labels, strict=True)


def test_a_callable_kernel_may_take_any_objects():
    def shared_letters(A, B):
        return [[len(set(a) & set(b)) for b in B] for a in A]

    model = SVC(kernel=shared_letters, C=10).fit(["abc", "abd", "xyz", "wxy"], [0, 0, 1, 1])
    assert model.predict(["cab", "yx"]).tolist() == [0, 1]


@every_estimator
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_numbers_that_are_not_finite_are_refused(make, bad):
    X, y = sample_for(make, 20)
    model, spoilt = make().fit(X, y), X.copy()
    spoilt[11, 1] = bad
    for attempt in (
        lambda: model.predict(spoilt),
        lambda: make().fit(spoilt, y),
        lambda: make().fit(sparse.csr_array(spoilt), y),
        lambda: make().fit(X, y, np.abs(spoilt[:, 1])),
    ):
        with pytest.raises(ValueError, match=r"NaN|infinity"):
            attempt()


@every_size
@pytest.mark.parametrize(
    ("settings", "size"),
    [
        ({"kernel": "poly", "degree": 90, "gamma": 1}, 1e3),
        ({"kernel": "linear"}, 1e160),
        ({}, 1e160),
    ],
)
def test_overflow_is_named(n, settings, size):
    X, y = clouds(n)
    X[n // 2 + 1] *= size
    with pytest.raises(UserError, match=r"overflow.*Scale"):
        SVC(**settings).fit(X, y)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [(lambda A, B: A, "one value for each pair"), (lambda A, B: A @ B.T * np.nan, "not finite")],
)
def test_a_faulty_callable_is_named(kernel, message):
    with pytest.raises(UserError, match=message):
        SVR(kernel=kernel).fit(*clouds(20))


def test_an_infeasible_nu_is_refused_before_the_kernel_is_used():
    def kernel(A, B):
        pytest.fail("the kernel was used")

    with pytest.raises(UserError, match=r"infeasible.*at most 0\.25,"):
        NuSVC(nu=0.26, kernel=kernel).fit(np.eye(32), np.arange(32) < 4)


@pytest.mark.parametrize(
    "setting", [{"C": 0}, {"C": np.nan}, {"gamma": -1}, {"tol": 0}, {"n_jobs": 0}], ids=str
)
def test_a_setting_out_of_range_is_named(setting):
    with pytest.raises(ValueError, match=f"'{next(iter(setting))}' parameter"):
        SVC(**setting).fit(*clouds(20))


def test_one_class_is_too_few():
    X, y = clouds(20)
    with pytest.raises(UserError, match="greater than one"):
        SVC().fit(X, 0 * y)
    with pytest.raises(UserError, match="same class"):
        SVC().fit(X, y, sample_weight=y)
