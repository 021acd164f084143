"""Files that could be read wrongly with no error to show it."""

import numpy as np
import pandas as pd
import pytest

from svmlab.core.errors import UserError
from svmlab.data.new_data import read_batches
from svmlab.data.totals import total_rows
from svmlab.study.duplicates import split_groups

RANDOM = np.random.default_rng(0)
SALES = pd.DataFrame({"shop": np.repeat(list("ABCD"), 10), "area": RANDOM.normal(9, 2, 40)})
SALES["sales"] = RANDOM.normal(50, 10, 40)
N = 120
NOISE = pd.DataFrame({"x": RANDOM.permutation(N) / 7 - 8, "y": np.repeat(["a", "b"], N // 2)})


def text(table, header=True):
    return table.to_csv(index=False, header=header, float_format="%.3f")


def total(name, rows):
    return f"{name},{rows['area'].sum():.3f},{rows['sales'].sum():.3f}\n"


SUBTOTALLED = "shop,area,sales\n" + "".join(
    text(rows, header=False) + total(f"{shop} Ergebnis", rows)
    for shop, rows in SALES.groupby("shop")
)


@pytest.mark.parametrize(
    ("content", "n_totals"),
    [
        (text(SALES) + total("Summe", SALES), 1),
        (text(SALES) + total("", SALES), 1),
        (SUBTOTALLED, 4),
        (SUBTOTALLED + total("Gesamtergebnis", SALES), 5),
        (SUBTOTALLED + total("Grand Total", SALES), 5),
    ],
    ids=["German", "nameless", "subtotals", "both", "both, by name"],
)
def test_totals_are_left_out_whatever_they_are_called(load, content, n_totals):
    data = load(content)
    assert data.train.labels == pytest.approx(SALES["sales"], abs=1e-3)
    assert data.warnings[0].startswith(f"{n_totals} row(s) of train.txt were taken for totals")


def test_ordinary_labels_are_no_totals():
    random = np.random.default_rng(1)
    assert total_rows(2.0 ** np.arange(30)) == []
    for n in (8, 12, 30, 200) * 50:
        for labels in (random.poisson(2, n), random.integers(-3, 4, n), random.normal(size=n)):
            assert total_rows(labels.astype(float)) == []


def test_a_point_that_may_group_thousands_is_not_guessed(load):
    content = "price;y\n521;a\n1.991;b\n"
    with pytest.raises(UserError, match=r"row 3, column 'price'.*dataset.decimal"):
        load(content)
    assert load(content, decimal=",").train.features["price"].tolist() == [521, 1991]
    assert load(content + "2.5;a\n").train.features["price"].tolist() == [521, 1.991, 2.5]


@pytest.mark.parametrize(
    "table",
    [
        pd.concat([NOISE.assign(n=range(N))] * 2).sort_values("n"),
        pd.concat([NOISE.assign(n=range(N))] * 3),
        NOISE.assign(n=[*range(N - 1), N - 2]),
        NOISE.assign(n=np.arange(N) // 2 * 5),
    ],
    ids=["copied rows", "copied file", "one repeat", "pairs"],
)
def test_a_counter_that_repeats_is_still_left_out(load, table):
    assert list(load(text(table), target="y").train.features) == ["x"]


@pytest.mark.parametrize(
    ("name", "numbers"), [("mouse", np.arange(30)), ("PatNr", RANDOM.permutation(900)[:30])]
)
def test_numbered_subjects_stay_together(load, name, numbers):
    data = load(text(NOISE.assign(**{name: np.repeat(numbers, 4)})), target="y")
    assert list(data.train.features) == ["x"]
    assert split_groups(data).tolist() == np.repeat(range(30), 4).tolist()


def test_a_measurement_that_recurs_stays_a_feature(load):
    ages = np.random.default_rng(2).integers(20, 60, N)
    fixes_the_label = NOISE.assign(age=ages, y=ages > 40)
    sorted_by_it = NOISE.assign(age=np.sort(ages), y=NOISE["x"] > 0)
    for table in (fixes_the_label, sorted_by_it):
        assert list(load(text(table), target="y").train.features) == ["x", "age"]


def test_an_id_in_the_last_column_is_not_the_target(load):
    assert load(text(NOISE.assign(id=range(N)))).schema.target.name == "y"


def test_a_later_file_may_show_another_order_of_day_and_month(load, saved):
    train, later = "day,y\n25/03/2024,a\n04/03/2024,b\n", "day,y\n03/04/2024,a\n03/25/2024,b\n"
    data = load(train, test=later)
    [batch] = read_batches(data.schema, saved(later))
    days = data.train.features["day"].tolist()
    assert batch.rows.features["day"].tolist() == data.test.features["day"].tolist() == days[::-1]


@pytest.mark.parametrize(
    ("later", "price"), [("price;n\n1.234;1\n", 1234), ("price,n\n1.234,1\n", 1.234)]
)
def test_only_a_file_saved_alike_inherits_decimal_commas(load, saved, later, price):
    schema = load("price;n;y\n1,5;1;a\n2,5;2;b\n").schema
    [batch] = read_batches(schema, saved(later))
    assert batch.rows.features["price"].tolist() == [price]


def test_a_word_in_most_rows_does_not_turn_numbers_into_categories(load):
    table = NOISE.assign(x=NOISE["x"].astype(object).where(NOISE.index % 3 == 0, "unknown"))
    with pytest.raises(UserError, match="row 3, column 'x': 'unknown' is no number"):
        load(text(table))


@pytest.mark.parametrize(
    "style",
    [
        "%m/%d/%y",
        "%d.%m.%y %H:%M",
        "%d-%b-%y",
        "%d%b%y",
        "%a %b %d, %y",
        "%d %b %Y %H:%M",
        "%Y-%b-%d",
    ],
)
def test_a_short_year_has_one_century_in_every_spelling(load, style):
    days = pd.to_datetime(["1955-03-15", "1970-12-20", "2012-11-30"])
    data = load(text(pd.DataFrame({"born": days.strftime(style), "y": list("aba")})))
    assert data.train.features["born"].tolist() == (days - pd.Timestamp(0)).days.tolist()
