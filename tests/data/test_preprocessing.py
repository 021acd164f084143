"""Preprocessing equals scikit-learn's, and survives being saved."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.data.preprocess import Preprocess
from svmlab.data.preprocessor import Preprocessor
from svmlab.data.schema import FREE_TEXT

MEMORY = 10**8


def table(seed, n_rows=40):
    random = np.random.default_rng(seed)
    numbers = random.normal(5, 3, (n_rows, 2))
    numbers[random.random(numbers.shape) < 0.2] = np.nan
    words = [f"word{n}" for n in range(30 + 9 * seed)]
    return pd.DataFrame(numbers, columns=["a", "b"]).assign(
        town=random.choice(list("pqrst")[: 3 + seed], n_rows),
        note=pd.array([" ".join(random.choice(words, 6)) for _ in range(n_rows)], FREE_TEXT),
    )


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


@pytest.mark.parametrize(
    ("scale", "scaler"),
    [("auto", StandardScaler()), ("minmax", MinMaxScaler((-1, 1))), ("none", None)],
)
def test_a_mixed_table_equals_a_scikit_learn_pipeline(scale, scaler):
    train, new = table(0), table(1)
    peer = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), scaler), ["a", "b"]),
        (OneHotEncoder(handle_unknown="ignore"), ["town"]),
        (TfidfVectorizer(sublinear_tf=True), "note"),
    )
    ours = Preprocess(scale).fit(train, MEMORY).transform(new)
    np.testing.assert_allclose(dense(ours), dense(peer.fit(train).transform(new)), atol=1e-12)


def test_a_constant_or_an_empty_column_is_not_magnified():
    features = pd.DataFrame({"a": [0.1] * 7, "b": np.nan})
    assert np.abs(Preprocess().fit(features, MEMORY).transform(features)).max() < 1e-15


@pytest.mark.parametrize("degree", [2, 3, 4])
@pytest.mark.parametrize("container", [pd.DataFrame, sparse.csr_matrix])
def test_the_lift_has_the_polynomial_kernel_as_its_dot_product(container, degree):
    X = np.random.default_rng(0).normal(size=(6, 3))
    fitted = Preprocess("none", degree).fit(container(X), MEMORY)
    lifted = dense(fitted.transform(container(X)))
    np.testing.assert_allclose(lifted @ lifted.T + 1, (X @ X.T + 1) ** degree, atol=1e-10)
    assert lifted.shape[1] == fitted.width


@pytest.mark.parametrize(
    ("settings", "features", "form", "words"),
    [
        (Preprocess("minmax"), sparse.eye(9000, format="csr"), "vectors", "memory"),
        (Preprocess(degree=9), pd.DataFrame(np.eye(50)), "vectors", "kernel=polynomial"),
        (Preprocess(), pd.DataFrame({"big": [1e200, 0]}), "vectors", "'big'"),
        (Preprocess(), pd.DataFrame(np.eye(2)), "strings", "compares strings"),
        (Preprocess(degree=2), pd.DataFrame(["ab", "c"]), "strings", "do not apply"),
    ],
)
def test_what_cannot_be_done_is_refused(settings, features, form, words):
    with pytest.raises(UserError, match=words):
        settings.fit(features, MEMORY, Input(form))


def test_unseen_categories_are_counted_and_far_rows_flagged():
    fitted = Preprocess().fit(pd.DataFrame({"x": [10.0, 20], "c": ["p", "q"]}), MEMORY)
    new = pd.DataFrame({"x": [29, 31, -1, np.nan], "c": ["r", "r", "p", None]})
    found = fitted.surprises(new)
    assert found.far.tolist() == [False, True, True, False]
    assert (found.far_columns, found.unseen) == ({"x": 2}, {"c": 2})
    as_it_is = Preprocess().fit(sparse.csr_matrix([[0, 3.0]]), MEMORY)
    assert as_it_is.surprises(sparse.csr_matrix([[5, 0], [0, -7]])).far.tolist() == [False, True]


def test_the_state_is_json_and_float_arrays():
    fitted = Preprocess(degree=2).fit(table(0), MEMORY)
    plain, arrays = fitted.state()
    assert {array.dtype for array in arrays.values()} == {np.dtype(float)}
    again = Preprocessor.from_state(json.loads(json.dumps(plain, allow_nan=False)), arrays)
    np.testing.assert_array_equal(again.transform(table(1)), fitted.transform(table(1)))
    for wrong in (arrays["spread"][:1], arrays["spread"] * 0, None):
        with pytest.raises(UserError, match="damaged"):
            Preprocessor.from_state(plain, arrays | {"spread": wrong})
