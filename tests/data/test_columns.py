"""What each column is taken for, and how the user says otherwise."""

import numpy as np
import pandas as pd
import pytest

from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Task, guess_task
from svmlab.data.preprocess import Preprocess

CLEAN = "age,dose,city,outcome\n30,1.5,Oslo,yes\n41,2.25,Rome,no\n35,0.5,Oslo,no\n52,4,Rome,yes\n"
SETS = "bag,x,z,y\np,1,2,a\nq,3,4,b\np,5,6,a\n"


@pytest.mark.parametrize("target", ["city", " City", "3", 3])
def test_the_target_is_a_name_or_a_number_from_one(load, target):
    rows = load(CLEAN, target=target, ignore=("1",)).train
    assert rows.labels.tolist() == ["Oslo", "Rome"] * 2
    assert list(rows.features) == ["dose", "outcome"]


def test_categorical_columns_are_taken_as_typed(load):
    text = "doors,gene,y\n2,Aa,a\n4,aa,b\n5more,AA,a\n"
    rows = load(text, categorical=("doors", "gene")).train
    assert rows.features.to_numpy().tolist() == [["2", "Aa"], ["4", "aa"], ["5more", "AA"]]


def test_labels_keep_their_leading_zeros(load):
    assert load("x,y\n1,01\n2,02\n").train.labels.tolist() == ["01", "02"]


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("", range(40)),
        ("case", np.random.default_rng(0).permutation(48)[:40] + 500),
        ("visit", np.arange(40) ** 2),
        ("patientID", np.arange(40) * 7 % 23),
        ("account_no", np.arange(40) * 7919 % 1009),
        ("sample", [f"S{n}" for n in range(40)]),
        ("guest", [f"Ann Lee{n}" for n in range(40)]),
    ],
)
@pytest.mark.parametrize("place", [0, 2])
def test_an_id_column_is_no_feature_unless_it_is_kept(load, name, column, place):
    salary = np.random.default_rng(1).integers(30_000, 90_000, 40)
    table = pd.DataFrame({"salary": salary, "paid": salary // 7, "y": ["a", "b"] * 20})
    table.insert(place, name, column)
    data = load(table.to_csv(index=False))
    assert list(data.train.features) == ["salary", "paid"]
    assert any(note.startswith("left out") and "dataset.keep" in note for note in data.notes)
    assert load(table.to_csv(index=False), keep=(place + 1,)).train.features.shape[1] == 3


def test_a_category_with_many_values_is_a_feature(load):
    table = pd.DataFrame({"city": [f"c{n % 31}" for n in range(124)], "y": ["a", "b"] * 62})
    assert list(load(table.to_csv(index=False)).train.features) == ["city"]


def test_the_account_names_every_column_under_its_kind(load):
    table = pd.DataFrame({"id": range(9), "kg": 1.5, "day": "2024-05-06", "town": "Oslo", "no": ""})
    table = table.assign(note=[f"item {n}0 came in late" for n in range(9)], w=2, g=1, y="a")
    notes = load(table.to_csv(index=False), weights="w", groups="g").notes
    listed = {note.split()[0].strip(",:"): note.rpartition(": ")[2] for note in notes}
    expected = {"numbers": "kg", "dates": "day", "categories": "town", "free": "note"}
    assert listed.items() >= (expected | {"weights": "w", "groups": "g", "left": "no"}).items()
    assert "left out 'id': an id, by its name (dataset.keep)" in notes


def test_weights_queries_and_groups_are_no_features_and_follow_their_rows(load):
    text = "x,y,w,q,g\n1,0,2,a,Ann\n2,,9,a,Bo\n3,1,0.5,b,ann \n4,1,1,b,\n"
    data = load(text, weights="w", query="q", groups="g")
    rows = data.train.take(np.array([1, 0]))
    assert (list(rows.features), rows.labels.tolist()) == (["x"], [1, 0])
    assert (rows.weights.tolist(), rows.queries.tolist()) == ([0.5, 2], ["b", "a"])
    np.testing.assert_array_equal(data.keys[0], [0, 0, np.nan])


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("x,w,y\n1,-1,a\n2,1,b\n", {"weights": "w"}, "row 2, column 'w'"),
        ("x,w,y\n1,1,a\n2,,b\n", {"weights": "w"}, "row 3, column 'w'"),
        ("x,w,y\n1,0,a\n2,0,b\n", {"weights": "w"}, "every weight"),
        ("x,q,y\n1,4,1\n2,,0\n", {"query": "q"}, "row 3, has no query"),
        (CLEAN, {"target": "city", "groups": "city"}, "also named"),
        (CLEAN, {"groups": "town"}, "Unknown column 'town'"),
        (CLEAN, {"numeric": ("city",)}, "row 2, column 'city'"),
        (CLEAN, {"form": Input.TREES}, "no column of them"),
        (CLEAN, {"form": Input.SETS, "ignore": ("city",)}, "dataset.sets"),
        (CLEAN, {"form": Input.SIMILARITIES}, "a column of numbers for each row"),
        (SETS + "q,7,8,a\n", {"form": Input.SETS, "sets": "bag"}, "row 5, has another label"),
    ],
)
def test_a_column_that_cannot_play_its_part_is_refused(load, text, options, words):
    with pytest.raises(UserError, match=words):
        load(text, **options)


def test_the_label_na_is_a_gap_or_a_class_and_is_never_guessed_among_codes(load):
    regions = "x,y\n1,EU\n2,NA\n4,APAC\n8,\n9,NA\n"
    with pytest.raises(UserError, match=r"row 3.*'NA' may be a missing label.*dataset.categorical"):
        load(regions)
    assert load(regions, categorical=("y",)).train.labels.tolist() == ["EU", "NA", "APAC", "NA"]
    assert load("x,y\n1,YES\n2,NA\n4,NO\n").train.labels.tolist() == ["YES", "NO"]
    assert load("x,y\n1,1\n2,NA\n4,2\n", categorical=("y",)).train.labels.tolist() == ["1", "2"]


def test_the_group_na_stays_together_among_codes(load):
    [key] = load("site,x,y\nEU,1,a\nNA,2,b\nNA,4,a\nEU,8,b\n", groups=("site",)).keys
    assert key.tolist() == [0, 1, 1, 0]


def test_a_string_kernel_gets_its_column_as_it_is(load):
    strings = ["NA", "Hello  World.", "hello world", "007", *(f"acgt{'a' * n}" for n in range(8))]
    table = pd.DataFrame({"y": ["a", "b"] * 6, "name": [f"n{n}" for n in range(12)], "id": strings})
    rows = load(table.to_csv(index=False), form=Input.STRINGS, target="y").train
    fitted = Preprocess().fit(rows.features, 10**6, Input.STRINGS)
    assert fitted.transform(rows.features).tolist() == strings


def test_the_rows_of_a_set_need_not_be_neighbours(load):
    rows = load(SETS, form=Input.SETS, sets="bag").train
    sets = Preprocess("minmax").fit(rows.features, 10**6, Input.SETS).transform(rows.features)
    assert [each.tolist() for each in sets] == [[[-1, -1], [1, 1]], [[0, 0]]]
    assert (rows.labels.tolist(), rows.numbers.tolist()) == (["a", "b"], [2, 3])


def test_a_kernel_matrix_is_numbered_before_unlabelled_rows_are_set_aside(load):
    data = load("9,1,2,a\n1,8,3,\n2,3,7,b\n", "4,5,6,a\n", form=Input.SIMILARITIES)
    fitted = Preprocess().fit(data.train.features, 10**6, Input.SIMILARITIES)
    assert fitted.transform(data.train.features).tolist() == [[1, 9, 1, 2], [3, 2, 3, 7]]
    assert fitted.transform(data.test.features).tolist() == [[0, 4, 5, 6]]


def test_a_test_table_is_matched_by_name_or_else_by_position(load):
    for test in ("outcome,extra,City,dose,age\nNO,1,Bern,3,60\n", "60,3,Bern,no\n61,3,Oslo,no\n"):
        rows = load(CLEAN, test).test
        assert (rows.features.iloc[0].tolist(), rows.labels[0]) == ([60, 3, "Bern"], "no")
    with pytest.raises(UserError, match="lacks the column 'dose'"):
        load(CLEAN, "age,city,outcome\n60,Bern,no\n")
    with pytest.raises(UserError, match="lacks the column 'outcome'"):
        load(CLEAN, "age,city,dose\n60,Bern,1\n")


@pytest.mark.parametrize(
    ("labels", "task"),
    [
        (["a", "b"], Task.CLASSIFICATION),
        (range(20), Task.CLASSIFICATION),
        (range(21), Task.REGRESSION),
        ([0.5, 1], Task.REGRESSION),
    ],
)
def test_task_guess(labels, task):
    assert guess_task(np.array(labels)) is task


def test_a_few_recurring_phrases_are_categories_though_they_start_with_numbers(load):
    rows = load("term,y\n" + "1 yr,1 star\n6 mo,2 stars\n1 yr,1 star\n" * 3).train
    assert (rows.features["term"][1], rows.labels[1]) == ("6 mo", "2 stars")
