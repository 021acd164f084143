"""Strings, trees, sets and composed kernels as users give them, well or badly."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from engine.kernel_rows import rows_for
from engine.samples import clouds, every_estimator, outputs
from svmlab import SVC, SweepCV, UserError
from svmlab.core.input_kinds import Input
from svmlab.search import scheduler
from svmlab_plugins.kernels import (
    RBF,
    Precomputed,
    Product,
    Pyramid,
    Spectrum,
    Spline,
    Subsequence,
    Sum,
    Tree,
)

NAMED = {"spectrum": Input.STRINGS, "tree": Input.TREES, "pyramid": Input.SETS}


@every_estimator
@pytest.mark.parametrize("name", NAMED)
def test_every_estimator_takes_a_list_and_a_kernels_name(make, name):
    X, y = rows_for(NAMED[name], 50)
    model = make(kernel=name, tol=1e-8).fit(list(X[:40]), y[:40])
    K = model.kernel_.block(X, X[:40])
    given = make(kernel="precomputed", tol=1e-8).fit(K[:40], y[:40])
    assert_allclose(outputs(model, list(X)), outputs(given, K), atol=1e-6)


@pytest.mark.parametrize("holder", [tuple, pd.Series, pd.DataFrame, lambda X: np.array(X, str)])
def test_strings_come_in_any_container(holder):
    X, y = rows_for(Input.STRINGS, 40)
    expected = SVC(kernel="spectrum").fit(X, y).decision_function(X)
    model = SVC(kernel="spectrum").fit(holder(X), y, sample_weight=np.ones(40))
    assert_allclose(model.decision_function(holder(X)), expected)


@pytest.mark.parametrize("name", NAMED)
def test_weights_and_probabilities_work_on_objects(name):
    X, y = rows_for(NAMED[name], 60)
    weights = np.arange(60) % 3
    model = SVC(kernel=name, tol=1e-8, probability=True).fit(list(X), y, weights)
    copies = SVC(kernel=name, tol=1e-8).fit(X.repeat(weights), y.repeat(weights))
    assert_allclose(model.decision_function(X), copies.decision_function(X), atol=1e-5)
    assert np.mean(model.predict_proba(X).argmax(axis=1) == y) > 0.7


def test_a_pipeline_that_ends_in_a_string_kernel_shares_its_work(monkeypatch):
    X, y = rows_for(Input.STRINGS, 60)
    lower = FunctionTransformer(lambda texts: [text.lower() for text in texts])
    shouted = [text.upper() if k % 2 else text for k, text in enumerate(X)]
    monkeypatch.delattr(scheduler, "fit_alone")
    plain = SweepCV(SVC(kernel="spectrum"), {"C": [0.3, 3]}).fit(list(X), y)
    piped = SweepCV(make_pipeline(lower, SVC(kernel="spectrum")), {"svc__C": [0.3, 3]})
    assert_allclose(*(s.cv_results_["mean_test_score"] for s in (plain, piped.fit(shouted, y))))


def test_a_pickle_holds_only_the_support_vectors():
    X, y = rows_for(Input.STRINGS, 40)
    private = "".join(np.random.default_rng(0).choice(list("efghijklmnop"), 20_000))
    model = SVC(kernel="spectrum").fit([*X, private], [*y, 0], [1] * 40 + [0])
    assert len(pickle.dumps(model)) < 12_000


def test_a_model_keeps_its_own_copy_of_each_set():
    X, y = rows_for(Input.SETS, 30)
    new, model = [each.copy() for each in X], SVC(kernel="pyramid").fit(X, y)
    expected = model.decision_function(new)
    for each in X:
        each += 9
    assert_allclose(pickle.loads(pickle.dumps(model)).decision_function(new), expected)


def test_both_ways_to_bracket_a_tree_mean_the_same():
    trees = ["(S(NP(D(the))(N(dog)))(VP(barks)))", " (S (NP (D the)\n\t(N dog)) ( VP barks ) ) "]
    assert_allclose(Tree().block(trees, trees), 1)


def test_a_deep_tree_needs_no_recursion():
    chain = "".join(f"({k}" for k in range(5000)) + ")" * 5000
    assert Tree(decay=1, normalise=False).block([chain], [chain]) == 4999 * 5000 / 2 + 1


def test_mangled_trees_give_a_value_or_a_message():
    rng, (trees, _) = np.random.default_rng(0), rows_for(Input.TREES, 300)
    for tree in trees:
        letters = list(tree)
        for at in rng.integers(len(letters), size=2):
            letters[at] = rng.choice(["(", ")", " ", "", "x"])
        text = "".join(letters).strip()
        depths = np.cumsum([{"(": 1, ")": -1}.get(letter, 0) for letter in text])
        if text.startswith("(") and depths[-1] == 0 and (depths[:-1] > 0).all():
            assert Tree("partial").block([text], [text]) == pytest.approx(1)
        else:
            with pytest.raises(UserError, match="not one tree"):
                Tree().block([text], [tree])


@pytest.mark.parametrize(
    ("kernel", "X", "message"),
    [
        (Spectrum(), "ab", "list of strings, not str"),
        (Spectrum(), ["ab", None], r"X\[1\] is of type NoneType"),
        (Spectrum(), np.eye(2), "must be one str"),
        (Spectrum(), [], "empty"),
        (Subsequence(), ["a" * 50_001, "b"], "at most 50,000"),
        (Tree(), ["(a)", "(a)(b)"], r"'\(a\)\(b\)' is not one tree"),
        (Tree(), ["(a)", ""], "not one tree"),
        (Tree(), ["(a)", f"(a{' b' * 10_000})"], "limit is 10,000"),
        (Tree(decay=1), ["(a)", f"(a{'(b c)' * 1100})"], "overflow"),
        (Pyramid(), np.eye(2), "2-D array"),
        (Pyramid(), [np.eye(2), np.eye(3)], "same features"),
        (Pyramid(), [np.eye(2), [[0, np.nan]]], "NaN"),
        (Spline(gamma=1e9), np.ones((2, 50)), "overflow"),
        (Precomputed(), [[1, 1, 0], [0.5, 0, 1]], "One begins with 0.5"),
        (Sum([{"name": "sigmoid", "coef0": -9}], True), np.eye(2), "cannot be normalised"),
    ],
)
def test_bad_rows_get_a_message(kernel, X, message):
    with pytest.raises(UserError, match=message):
        SVC(kernel=kernel).fit(X, [0, 1])


def test_new_sets_need_the_training_sets_features():
    model = SVC(kernel="pyramid").fit(*rows_for(Input.SETS, 20))
    with pytest.raises(UserError, match="have 2 features"):
        model.predict([np.eye(2)])


@pytest.mark.parametrize(
    ("plugin", "settings", "message"),
    [
        (Spectrum, {"k": 0}, "kernel.k"),
        (Spectrum, {"k": 10**9}, "at most 100"),
        (Spectrum, {"normalise": "no"}, "true or false"),
        (Subsequence, {"decay": 1.5}, "at most 1"),
        (Tree, {"fragments": "subsets"}, "Did you mean 'subset'"),
        (Pyramid, {"width": 0}, "kernel.width"),
        (Sum, {"parts": "rbf"}, "must list kernels"),
        (Sum, {"parts": ["rbf", "tree"]}, "compare trees and vectors"),
        (Sum, {"parts": [{"sigma": 1}]}, "given by its name"),
        (Sum, {"parts": [{"name": "rbf", "sigam": 1}]}, "Did you mean 'sigma'"),
        (Sum, {"weights": [1]}, "each of the 2 parts"),
        (Sum, {"weights": [1, -1]}, "at least 0"),
    ],
)
def test_bad_settings_get_a_message(plugin, settings, message):
    with pytest.raises(UserError, match=message):
        plugin(**settings)


def test_a_value_given_to_a_part_pins_it():
    X, _ = clouds(20)
    parts = [
        "rbf",
        {"name": "polynomial", "degree": 3},
        RBF(gamma=1),
        Product(["linear", "spline"]),
    ]
    assert [axis.name for axis in Sum(parts).axes(X)] == ["sigma_1", "gamma_2_4"]
    assert [axis.name for axis in Sum(parts).replace(gamma_1=1).axes(X)] == ["gamma_2_4"]
    changed = Sum(parts).replace(sigma_1=2, gamma_2_4=5)
    assert (changed.parts[0], changed.parts[3].parts[1]) == (RBF(sigma=2), Spline(gamma=5))
    with pytest.raises(UserError, match="sigma_5"):
        Sum(parts).replace(sigma_5=1)


def test_a_precomputed_fit_reads_no_column_of_a_held_out_row():
    X, y = rows_for(Input.SIMILARITIES, 60)
    train, test = np.arange(59, 19, -1), np.arange(20)
    expected = SVC(kernel="precomputed").fit(X[train][:, train + 1], y[train])
    values = expected.decision_function(X[test][:, train + 1])
    X[:, test + 1], X[test, 0] = 99, 0
    model = SVC(kernel=Precomputed()).fit(X[train], y[train])
    assert_allclose(model.decision_function(X[test]), values)
