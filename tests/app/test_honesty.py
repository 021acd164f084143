"""The test score comes from rows that neither preprocessing nor tuning saw."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file, make_classification
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from svmlab.core.errors import UserError
from svmlab.core.solution import StopReason
from svmlab.data.dataset import Data, Rows
from svmlab.study import splits
from svmlab.study.duplicates import split_groups, split_rule


def noise(n_rows, n_columns=6, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(n_rows, n_columns))).add_prefix("x")
    return table.assign(y=random.permutation(np.arange(n_rows) % 2))


def repeated_subjects(name="patient_id", spell=int):
    table = noise(80).rename(index=spell).rename_axis(name).reset_index()
    visits = pd.concat([table] * 3, ignore_index=True)
    return visits.assign(x0=visits["x0"] + np.linspace(0, 1e-3, 240))


@pytest.mark.parametrize(
    "table",
    [
        noise(240),
        noise(240).sort_values("y", ignore_index=True).reset_index(names="case"),
        pd.concat([noise(80)] * 3),
        repeated_subjects(),
        repeated_subjects("Patient"),
        repeated_subjects("molecule", "M-{}".format),
    ],
    ids=["plain", "sorted with a counter", "copies", "subjects' ids", "numbers", "names"],
)
def test_shuffled_labels_score_chance(run, table):
    table.to_csv("noise.csv", index=False)
    assert run("dataset.path=noise.csv").metrics["test_accuracy"] == pytest.approx(0.5, abs=0.15)


def test_groups_keep_a_subject_out_of_inner_and_outer_splits(run):
    """Nothing marks this column as an id, so without dataset.groups the score is flattered."""
    visits = repeated_subjects("ward")
    visits.to_csv("visits.csv", index=False)
    line = "dataset.path=visits.csv tuning=c_sweep kernel.gamma=5 "
    assert run(line + "dataset.ignore=ward").metrics["test_accuracy"] > 0.85
    grouped = run(line + "dataset.groups=ward")
    assert grouped.metrics["test_accuracy"] == pytest.approx(0.5, abs=0.15)
    assert grouped.metrics["cv_accuracy"] == pytest.approx(0.5, abs=0.15)
    assert any("stay together in splits: 80 groups" in note for note in grouped.notes)


@pytest.mark.parametrize(
    ("table", "n_groups", "words"),
    [
        (pd.concat([noise(20)] * 2), 20, "20 row(s) repeat another, and stay with it"),
        (pd.concat([noise(30, 1)] * 2), 30, "30 row(s) repeat another, and stay with it"),
        ((noise(40, 2) > 0).astype(int), 40, "splits may part them"),
    ],
    ids=["copies", "copies of one measurement", "few combinations"],
)
def test_the_run_says_which_rule_it_used_for_repeats(table, n_groups, words):
    data = Data(Rows.of(table.drop(columns="y"), table["y"]))
    groups = split_groups(data)
    assert len(set(groups)) == n_groups
    assert words in split_rule(data, groups)


def test_a_query_stays_whole_and_equal_rows_do_not_tie_queries_together():
    data = Data(Rows.of([0.5, 1.1, 0.5, 2.3, 0.5, 1.1], [0, 1] * 3, queries=list("aabbcc")))
    assert split_groups(data).tolist() == [0, 0, 1, 1, 0, 0]


def test_groups_that_hold_every_class_fill_all_the_folds():
    strata, groups = np.array([1, 0] + [0, 1] * 9), np.arange(20) // 2
    assert [len(test) for _, test in splits.folds(strata, groups, 5, seed=0)] == [4] * 5


def test_too_many_classes_are_refused(run):
    noise(2100, 1).assign(y=[f"c{n % 1001}" for n in range(2100)]).to_csv("many.csv", index=False)
    with pytest.raises(UserError, match="1,001 classes, and the limit"):
        run("dataset.path=many.csv")


def test_an_ignored_id_still_keeps_its_rows_together(run):
    repeated_subjects().to_csv("visits.csv", index=False)
    line = "dataset.path=visits.csv dataset.ignore=patient_id tuning=none kernel.gamma=5"
    assert run(line).metrics["test_accuracy"] == pytest.approx(0.5, abs=0.15)


def test_copies_of_sparse_rows_stay_together(run):
    random = np.random.default_rng(0)
    X, y = random.random((80, 60)) * (random.random((80, 60)) < 0.2), np.arange(80) % 2
    dump_svmlight_file(np.tile(X, (3, 1)), np.tile(y, 3), "copies")
    result = run("dataset.path=copies tuning=none model.C=100")
    assert result.metrics["train_accuracy"] == 1
    assert result.metrics["test_accuracy"] < 0.7


@pytest.mark.parametrize("evaluation", ["holdout", "nested"])
def test_a_held_out_row_cannot_change_its_fellows_predictions(run, evaluation):
    """Make one row wild. Scaling or tuning that saw it would move every decision value."""
    table = noise(60)
    table.to_csv("a.csv", index=False)
    line = f"evaluation={evaluation} evaluation.folds=2 tuning=c_sweep dataset.path="
    before = run(line + "a.csv").predictions.set_index("row")["decision"]
    table.loc[before.index[0] - 2, "x0"] = 1e4
    table.to_csv("b.csv", index=False)
    after = run(line + "b.csv").predictions.set_index("row")["decision"]
    unmoved = np.isclose(before, after, rtol=0, atol=1e-9)
    assert unmoved.sum() == {"holdout": 15, "nested": 30}[evaluation] - 1


def test_trials_and_predictions_equal_those_of_scikit_learn(run):
    X, y = make_classification(200, 5, flip_y=0.1, random_state=0)
    table = pd.DataFrame(X * [1, 10, 100, 1, 1]).add_prefix("x").assign(y=y)
    train, test = table[:120], table[120:]
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    result = run("dataset.path=train.csv dataset.test_path=test.csv solver.tol=1e-7")

    scaler = StandardScaler().fit(train.iloc[:, :-1])
    A, B = (scaler.transform(part.iloc[:, :-1]) for part in (train, test))
    peer = SVC(C=result.params["C"], gamma=result.params["gamma"], tol=1e-7)
    folds = splits.folds(y[:120], np.arange(120), 5, seed=0)
    cv_accuracy = cross_val_score(peer, A, y[:120], cv=folds).mean()
    assert result.metrics["cv_accuracy"] == pytest.approx(cv_accuracy)
    assert result.metrics["cv_accuracy"] == pytest.approx(max(t.score for t in result.trials))
    assert result.metrics["test_accuracy"] == pytest.approx(peer.fit(A, y[:120]).score(B, y[120:]))
    assert list(result.predictions["decision"]) == pytest.approx(
        peer.decision_function(B), abs=1e-3
    )


def test_a_test_file_that_repeats_the_training_file_is_noticed(run):
    noise(40).to_csv("train.csv", index=False)
    pd.concat([noise(40)[:3], noise(7, seed=1)]).to_csv("test.csv", index=False)
    line = "tuning=none dataset.path=train.csv dataset.test_path="
    assert run(line + "test.csv").warnings[0].startswith("3 of 10 test rows are also training")
    with pytest.raises(UserError, match="same rows"):
        run(line + "train.csv")


def test_large_data_gets_a_holdout_and_small_data_nested_folds(run):
    line = "dataset=moons tuning=none evaluation.nested_up_to="
    assert len(run(line + "200").predictions) == 200
    assert len(run(line + "199").predictions) == 50


def test_too_few_rows_give_a_model_and_no_estimate(run):
    Path("tiny.csv").write_text("x,y\n0.1,a\n0.4,a\n0.9,b\n")
    result = run("dataset.path=tiny.csv")
    assert "test_accuracy" not in result.metrics
    assert ["too few" in warning for warning in result.warnings] == [True, True]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(1, 12), min_size=2, max_size=4), st.integers(2, 6), st.integers(0, 99))
def test_folds_partition_the_rows_and_keep_groups_and_proportions(sizes, wanted, seed):
    strata = np.repeat(np.arange(len(sizes)), sizes)
    groups = np.repeat(
        np.arange(len(strata)), np.random.default_rng(seed).integers(1, 4, len(strata))
    )
    folds = splits.folds(strata[groups], groups, wanted, seed)
    assert bool(folds) == (sorted(sizes)[-2] > 1)
    for train, test in folds:
        assert sorted([*train, *test]) == list(range(len(groups)))
        assert not set(groups[train]) & set(groups[test])
        held = np.bincount(strata[np.unique(groups[test])], minlength=len(sizes))
        assert np.abs(held - np.array(sizes) / len(folds)).max() < 1
    assert sorted(row for _, test in folds for row in test) in ([], list(range(len(groups))))


def test_a_run_gives_the_certificates_verdict_over_the_solvers_claim(run, monkeypatch):
    monkeypatch.setattr("svmlab.core.certificate.Certificate.stop_reason", StopReason.STALLED)
    result = run("dataset=iris tuning=none evaluation=none")
    assert (result.final.estimator.stop_reason_, result.stop_reason) == ("optimal", "stalled")
    assert "its certificate says stalled" in result.warnings[0]
