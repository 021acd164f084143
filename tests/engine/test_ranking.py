"""RankingSVM against the QP over explicit pairs, and its scores against scikit-learn's."""

import math
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import ndcg_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.utils.estimator_checks import check_estimator

from engine.judge import kernel_values
from engine.qp import textbook_qp
from svmlab import RankingSVM, Solver, SweepCV, UserError
from svmlab.core.pairs import ordered_pairs
from svmlab.estimators.rank_scores import ndcg, pairwise_accuracy, with_queries
from svmlab.registry import registered

OPTIMISERS = [name for name, cls in registered(Solver).items() if cls.optimises]


def searches(n, n_queries, seed=0):
    """Three grades, in queries whose rows are mixed up and whose features have their own level."""
    rng = np.random.default_rng(seed)
    X, qid = rng.normal(size=(n, 3)), rng.integers(n_queries, size=n)
    y = np.digitize(X @ [1, -0.5, 0] + rng.normal(size=n) / 2, [0, 1])
    return X + rng.normal(size=(n_queries, 3))[qid], y, qid


def every_pair(y, qid):
    return np.nonzero((y[:, None] > y) & (qid[:, None] == qid))


@pytest.mark.parametrize("seed", range(10))
def test_the_pairs_are_those_that_a_query_orders(seed):
    _, y, qid = searches(1 + 4 * seed, 4, seed)
    found = ordered_pairs(y, qid).T.tolist()
    assert sorted(found) == np.transpose(every_pair(y, qid)).tolist()


@pytest.mark.parametrize("solver", OPTIMISERS)
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_it_solves_the_problem_over_pairs_with_no_bias(solver, kernel):
    X, y, qid = searches(40, 4)
    weights, (above, below) = np.linspace(0.5, 2, 40), every_pair(y, qid)
    D = np.eye(40)[above] - np.eye(40)[below]
    K = kernel_values(kernel, X, X, 0.1).astype(float)
    alpha, _ = textbook_qp(D @ K @ D.T, 2 * weights[above] * weights[below])
    model = RankingSVM(C=2, kernel=kernel, gamma=0.1, solver=solver).fit(X, y, weights, qid)
    proof, norm = model.certificate_, alpha @ D @ K @ D.T @ alpha
    assert_allclose(model.predict(X), K @ D.T @ alpha, atol=1e-4)
    assert [proof.primal_objective, proof.dual_objective] == pytest.approx(
        [alpha.sum() - norm / 2] * 2
    )
    assert (proof.stop_reason, proof.n_support) == ("optimal", len(model.support_))
    assert (proof.margin, proof.bias) == pytest.approx((norm**-0.5, 0), abs=1e-6)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_memory_is_far_below_the_square_of_the_pairs(kernel):
    X, y, qid = searches(1200, 12)
    above, below = every_pair(y, qid)
    model = RankingSVM(C=0.01, kernel=kernel, cache_size=30).fit(X[:50], y[:50])
    tracemalloc.start()
    model.fit(X, y, qid=qid)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 2**20 < 8 * len(above) ** 2 / 50
    scores = model.predict(X)
    losses = np.maximum(1 - scores[above] + scores[below], 0)
    primal = model.margin_**-2 / 2 + 0.01 * losses.sum()
    assert model.certificate_.dual_objective == pytest.approx(primal, rel=1e-3)


def test_many_pairs_on_few_features_take_few_steps():
    X, y, qid = searches(3000, 30)
    model = RankingSVM(kernel="linear", max_iter=2000).fit(X, y, qid=qid)
    assert model.certificate_.relative_gap < 1e-5


def test_a_sweep_shares_its_work_and_agrees_with_separate_fits(monkeypatch):
    X, y, qid = searches(90, 9)
    folds, y = list(GroupKFold(3).split(X, y, qid)), with_queries(y, qid)
    grid = {"C": [0.1, 3], "gamma": [0.05, 1]}
    options = {"cv": folds, "refit": False, "scoring": lambda model, X, y: model.predict(X).std()}
    alone = GridSearchCV(RankingSVM(), grid, **options).fit(X, y)
    monkeypatch.setattr(RankingSVM, "fit", lambda *_: pytest.fail("a cell was fitted alone"))
    shared = SweepCV(RankingSVM(), grid, n_jobs=1, **options).fit(X, y)
    assert_allclose(*(search.cv_results_["mean_test_score"] for search in (shared, alone)))


@pytest.mark.parametrize("seed", range(5))
def test_the_scores_are_scikit_learns_with_ties(seed):
    X, y, qid = searches(150, 6, seed)
    y[qid == 0] = 0
    scores, own = X[:, 0].round(), [qid == query for query in range(1, 6)]
    expected = np.mean([ndcg_score([2 ** y[rows] - 1], [scores[rows]], k=10) for rows in own])
    assert ndcg(with_queries(y, qid.astype(str)), scores) == pytest.approx(expected)
    assert pairwise_accuracy(y > 0, scores) == pytest.approx(roc_auc_score(y > 0, scores))
    assert math.isnan(ndcg(0 * y, scores))


def test_bad_queries_are_refused():
    X, y, qid = searches(30, 3)
    with pytest.raises(UserError, match="no pair to rank"):
        RankingSVM().fit(X, y, qid=y)
    with pytest.raises(UserError, match="not both"):
        RankingSVM().fit(X, with_queries(y, qid), qid=qid)
    with pytest.raises(UserError, match="ordered pairs"):
        RankingSVM().fit(np.ones((10_000, 1)), np.arange(10_000))


@pytest.mark.filterwarnings("ignore")
def test_it_passes_the_estimator_checks():
    results = check_estimator(RankingSVM(), on_fail=None, on_skip=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
