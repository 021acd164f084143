"""The perceptron, against the textbook's loop and Novikoff's bound."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale

from engine.samples import clouds
from svmlab import SVC, UserError
from svmlab_plugins.solvers.perceptron import HELD_ROWS, Perceptron

unfinished = pytest.mark.filterwarnings("ignore:The perceptron did not separate")
either_form = pytest.mark.parametrize("form", ["dual", "primal"])


def fitted(X, y, kernel="linear", gamma="scale", **settings):
    return SVC(kernel=kernel, gamma=gamma, solver=Perceptron(**settings)).fit(X, y)


def by_the_book(X, y, rate, passes):
    w, bias, mistakes = np.zeros(X.shape[1]), 0.0, np.zeros(len(y), int)
    constant = np.square(X).sum(axis=1).mean()
    for i in np.tile(np.arange(len(y)), passes):
        if (sign := 2 * y[i] - 1) * (w @ X[i] + bias) <= 0:
            w, bias = w + rate * sign * X[i], bias + rate * sign * constant
            mistakes[i] += 1
    return w, bias, mistakes


@unfinished
@either_form
@pytest.mark.parametrize(("n", "passes"), [(60, 90), (HELD_ROWS + 100, 2)])
def test_it_makes_the_mistakes_of_the_textbook_loop(form, n, passes):
    X, y = clouds(n)
    settings = {"order": "given", "keep_best": False, "learning_rate": 0.25, "max_iter": passes}
    model, (w, bias, mistakes) = (
        fitted(X, y, form=form, **settings),
        by_the_book(X, y, 0.25, passes),
    )
    assert_array_equal(model.certificate_.mistakes, mistakes)
    assert_allclose([*model.coef_[0], *model.intercept_], [*w, bias], atol=1e-9)


@pytest.mark.parametrize("order", ["shuffled", "each_pass", "by_class"])
@pytest.mark.parametrize("start", ["zero", "random"])
def test_both_forms_give_one_model_with_any_kernel(order, start):
    X, y = clouds(70, n_classes=3)
    dual, primal = (
        fitted(X, y, "rbf", 2, form=form, order=order, start=start) for form in ("dual", "primal")
    )
    assert dual.stop_reason_ == primal.stop_reason_ == "separated"
    assert_allclose(dual.dual_coef_, primal.dual_coef_)


@unfinished
def test_a_random_start_is_the_same_on_a_streamed_matrix():
    X, y = clouds(HELD_ROWS + 100)
    dual, primal = (fitted(X, y, form=f, start="random", max_iter=2) for f in ("dual", "primal"))
    assert_allclose(dual.coef_, primal.coef_)


def test_the_seed_picks_the_line_and_the_rate_matters_only_from_a_random_start():
    X, y = clouds(60, apart=5)

    def direction(**settings):
        w = fitted(X, y, **settings).coef_[0]
        return tuple(np.round(w / np.linalg.norm(w), 9))

    assert len({direction(seed=seed) for seed in (0, 0, 1, 2)}) == 3
    assert direction(learning_rate=0.01) == direction()
    slow, fast = (direction(start="random", seed=1, learning_rate=rate) for rate in (0.01, 1))
    assert slow != fast


@unfinished
def test_it_can_stop_after_any_update():
    X, y = clouds(40)
    counts = [fitted(X, y, keep_best=False, max_updates=k).certificate_.mistakes for k in range(30)]
    assert [count.sum() for count in counts] == list(range(30))
    assert (np.diff(counts, axis=0) >= 0).all()


@pytest.mark.parametrize("seed", range(5))
def test_its_mistakes_obey_novikoffs_bound(seed):
    X, y = clouds(80, apart=5, seed=seed)
    widest, squares = SVC(kernel="linear", C=np.inf).fit(X, y), np.square(X).sum(axis=1)
    norm = widest.margin_**-2 + widest.intercept_[0] ** 2 / squares.mean()
    mistakes = fitted(X, y, seed=seed).certificate_.mistakes.sum()
    assert 0 < mistakes <= (squares.max() + squares.mean()) * norm


@pytest.mark.parametrize(("load", "sigma"), [(load_iris, 5), (load_breast_cancer, 24)])
def test_it_does_not_give_up_on_a_thin_margin(load, sigma):
    X, y = load(return_X_y=True)
    model = fitted(scale(X), y, "rbf", 0.5 / sigma**2)
    assert model.stop_reason_ == "separated"
    assert model.n_iter_.max() > 10_000
    assert model.score(scale(X), y) == 1


def test_with_no_margin_it_says_so_and_keeps_its_best_model():
    X, y = clouds(100)
    with pytest.warns(ConvergenceWarning, match="nothing can"):
        best, last = (fitted(X, y, keep_best=keep) for keep in (True, False))
    assert best.stop_reason_ == "not_separable"
    assert best.score(X, y) > last.score(X, y)


@pytest.mark.parametrize(
    "setting",
    [{"form": "both"}, {"order": 1}, {"learning_rate": 0}, {"seed": -1}, {"max_updates": 0.5}],
    ids=str,
)
def test_it_refuses_bad_settings(setting):
    with pytest.raises(UserError, match=next(iter(setting))):
        Perceptron(**setting)
