"""Held-out figures, their intervals, the baselines and the plain warnings."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.datasets import dump_svmlight_file, make_classification
from sklearn.linear_model import LinearRegression

from svmlab.core.errors import UserError
from svmlab.study.intervals import Tally, jackknife

FILES = "dataset.path=train.csv dataset.test_path=test.csv"


def save_split(table, n_train):
    table[:n_train].to_csv("train.csv", index=False)
    table[n_train:].to_csv("test.csv", index=False)
    return table[:n_train], table[n_train:]


def classes(n_classes=2, n_rows=300):
    shares = {2: [0.7], 3: [0.5, 0.3]}[n_classes]
    X, y = make_classification(
        n_rows, 6, n_informative=3, n_classes=n_classes, weights=shares, flip_y=0.1, random_state=0
    )
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def quantities(n_rows=300):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(n_rows, 3))).add_prefix("x")
    return table.assign(y=20 + table.x0 + table.x1**2 + random.normal(0, 0.3, n_rows))


@pytest.mark.parametrize(("right", "n_rows"), [(0, 7), (1, 2), (45, 60), (200, 200), (2031, 2031)])
def test_independent_rows_get_wilsons_interval(right, n_rows):
    found = Tally(1.0 * (np.arange(n_rows) < right), np.ones(n_rows), np.arange(n_rows)).share()
    expected = stats.binomtest(right, n_rows).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=1e-9)
    assert 0 <= found.low <= found.value <= found.high <= 1


def test_intervals_cover_the_truth_when_rows_come_in_groups():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(60), 8)
    ones, covered = np.ones(len(groups)), []
    for _ in range(400):
        right = 1.0 * (random.random(len(groups)) < random.beta(0.8, 0.2, 60)[groups])
        errors = 0.6 * random.normal(size=60)[groups] + 0.8 * random.normal(size=len(groups))
        found = [
            (Tally(right, ones, groups).share(), 0.8),
            (Tally(errors**2, ones, groups).root(), 1.0),
            (Tally(right, ones, groups).lead_over(Tally(ones, ones, groups)), -0.2),
            (jackknife(lambda rows, errors=errors: errors[rows].mean(), groups, seed=0), 0.0),
        ]
        covered.append([interval.low <= truth <= interval.high for interval, truth in found])
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 4, abs=0.03)


@pytest.mark.parametrize("weighted", [False, True])
def test_class_figures_equal_scikit_learns(run, weighted):
    table = classes()
    table.insert(0, "w", np.random.default_rng(0).integers(0, 4, len(table)))
    _, test = save_split(table, 200)
    result = run(f"{FILES} tuning=none dataset.{'weights' if weighted else 'ignore'}=w")
    said, weights = result.predictions, {"sample_weight": test.w if weighted else None}
    expected = {
        "test_accuracy": metrics.accuracy_score(test.y, said.prediction, **weights),
        "test_balanced_accuracy": metrics.balanced_accuracy_score(
            test.y, said.prediction, **weights
        ),
        "test_roc_auc": metrics.roc_auc_score(test.y, said.decision, **weights),
        "baseline_trivial_accuracy": metrics.accuracy_score(test.y, 0 * test.y, **weights),
        "baseline_trivial_roc_auc": 0.5,
    }
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected)


def test_a_weight_counts_a_row_that_many_times_in_the_search_and_the_fit(run):
    table = classes(n_rows=160)
    table.insert(0, "w", np.where(table.y == 1, 3, 1))
    save_split(table, 120)
    line = f"{FILES} model=svc tuning=c_sweep kernel.gamma=0.2 solver.tol=1e-6"
    weighted, plain = run(f"{line} dataset.weights=w"), run(f"{line} dataset.ignore=w")
    # With C near 0 the heavier class wins everywhere, and the score is its share of the weight.
    share = table[:120].groupby("y").w.sum()[1] / table[:120].w.sum()
    assert weighted.trials[0].score == pytest.approx(share, abs=0.01)
    assert plain.trials[0].score == pytest.approx((table[:120].y == 0).mean(), abs=0.01)
    alphas = weighted.support_vectors.query("kind == 'bounded'").groupby("label").alpha.max()
    assert list(alphas / weighted.params["C"]) == pytest.approx([1, 3])


def test_regression_figures_and_baselines_equal_scikit_learns(run):
    train, test = save_split(quantities(), 200)
    result = run(f"{FILES} tuning=none")
    predicted = result.predictions.prediction
    linear = LinearRegression().fit(train.iloc[:, :3], train.y).predict(test.iloc[:, :3])
    expected = {
        "test_rmse": metrics.root_mean_squared_error(test.y, predicted),
        "test_mae": metrics.mean_absolute_error(test.y, predicted),
        "test_r2": metrics.r2_score(test.y, predicted),
        "baseline_trivial_mae": np.abs(test.y - train.y.mean()).mean(),
    }
    assert {name: result.metrics[name] for name in expected} == pytest.approx(expected)
    rmse = metrics.root_mean_squared_error(test.y, linear)
    assert result.metrics["baseline_linear_rmse"] == pytest.approx(rmse, rel=0.02)
    assert result.verdict[-1].startswith("That is better than linear regression")


@pytest.mark.parametrize(
    ("table", "scorer", "name"),
    [
        (classes(), "f1", "f1"),
        (classes(), "average_precision", "average_precision"),
        (classes(), "neg_brier_score", "brier_score"),
        (classes(3), "roc_auc_ovr", "roc_auc_ovr"),
        (classes(3), "matthews_corrcoef", "matthews_corrcoef"),
        (quantities(), "neg_mean_absolute_error", "mae"),
        (quantities(), "d2_absolute_error_score", "d2_absolute_error_score"),
    ],
)
def test_any_scorer_tunes_scores_and_judges(run, table, scorer, name):
    _, test = save_split(table, 150)
    result = run(f"{FILES} tuning=grid tuning.values.C=[1,10] tuning.metric={scorer}")
    X = result.final.matrix(result.data.test)
    expected = abs(metrics.get_scorer(scorer)(result.final.estimator, X, test.y))
    low, value, high = (result.metrics[f"test_{name}{end}"] for end in ("_low", "", "_high"))
    assert low < value == pytest.approx(expected)
    assert value < high
    assert {f"cv_{name}", f"baseline_linear_{name}"} <= result.metrics.keys()
    assert result.answer.rivals[0].lead.low > 0


def test_a_scorer_for_two_classes_names_its_kin_for_three(run):
    with pytest.raises(UserError, match="f1_macro"):
        run("dataset=iris tuning=c_sweep tuning.metric=f1 evaluation=none")


def test_noise_is_called_no_better_than_the_baseline(run):
    table = classes()
    table.to_csv("real.csv", index=False)
    table.assign(y=np.random.default_rng(0).permutation(table.y)).to_csv("noise.csv", index=False)
    [warning] = run("dataset.path=noise.csv tuning=none").warnings
    assert "better than the baseline" in warning
    assert run("dataset.path=real.csv tuning=none").warnings == []


def test_the_linear_baseline_stays_linear_and_may_win(run):
    lifted = run("dataset=circles kernel=linear preprocess.degree=2 tuning=none").metrics
    assert lifted["baseline_linear_accuracy"] < 0.7 < 0.9 < lifted["test_accuracy"]
    [warning] = run("tuning=none kernel.sigma=1.5 evaluation=holdout").warnings
    assert "worse than a linear SVM" in warning


@pytest.mark.parametrize(
    ("table", "leak"),
    [
        (classes(3), lambda y, noise: y.map({0: "b", 1: "c", 2: "a"})),
        (classes(3), lambda y, noise: (y + 1) % 3 + noise / 50),
        (classes(n_rows=40), lambda y, noise: y + noise / 50),
        (classes(), lambda y, noise: noise.where(y == 1)),
        (quantities(), lambda y, noise: np.exp(y) * (1 + noise / 1000)),
    ],
    ids=["category", "bands", "few rows", "gaps", "curve"],
)
def test_a_column_that_gives_the_target_away_is_named(run, table, leak):
    noise = pd.Series(np.random.default_rng(0).normal(size=len(table)))
    table = table.copy()
    table.insert(2, "refund", leak(table.y, noise))
    table.to_csv("leak.csv", index=False)
    warnings = run("dataset.path=leak.csv tuning=none evaluation=none").warnings
    assert [text.split(" (")[0] for text in warnings if "alone" in text] == [
        "Column 'refund' alone predicts the target"
    ]


def test_a_giveaway_is_found_among_many_sparse_features(run):
    random, y = np.random.default_rng(0), np.arange(200) % 2
    X = random.random((200, 3000)) * (random.random((200, 3000)) < 0.01)
    X[:, 1233] = y
    dump_svmlight_file(X, y, "wide", zero_based=False)
    [warning] = run("dataset.path=wide tuning=none evaluation=none").warnings
    assert "'feature 1234' alone" in warning


def test_ranking_is_scored_by_query_against_the_best_feature(run):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(600, 3))).add_prefix("x")
    grades = (table.x0 - 1.5 * table.x1 + random.normal(0, 0.5, 600)).round().clip(0, 2)
    table = table.assign(search=np.arange(600) // 12, y=grades)
    _, test = save_split(table, 360)
    result = run(f"{FILES} dataset.query=search kernel=linear")

    def ndcg(scores):
        by_query = test.assign(score=scores).groupby("search")
        each = [metrics.ndcg_score([2**q.y - 1], [q.score], k=10) for _, q in by_query if q.y.any()]
        return np.mean(each)

    found = result.metrics
    assert found["test_ndcg"] == pytest.approx(ndcg(result.predictions.prediction.to_numpy()))
    assert found["baseline_feature_ndcg"] == pytest.approx(ndcg(-test.x1))
    assert found["baseline_trivial_ndcg"] == pytest.approx(ndcg(0.0))
    assert found["test_ndcg"] > found["baseline_feature_ndcg"]
    assert found["test_pairwise_accuracy"] > 0.9


def test_large_data_is_searched_on_subsamples_and_fitted_whole(run):
    line = "dataset=moons dataset.rows=1600 evaluation=holdout tuning.sample_rows="
    narrowed, whole = run(line + "150"), run(line + "1600")
    trials = pd.read_csv(narrowed.folder / "trials.csv")
    counts = trials.groupby("rows").size()
    assert list(counts.index) == pytest.approx([150, 750], abs=2)
    assert counts.iloc[1] < counts.iloc[0]
    assert narrowed.metrics["cv_accuracy"] == trials.query("rows > 700").score.max()
    assert len(narrowed.final.rows) == 1200
    assert narrowed.metrics["test_accuracy"] >= whole.metrics["test_accuracy"] - 0.01
