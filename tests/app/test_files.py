import bz2
import gzip
import lzma
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmlab.core.errors import UserError
from svmlab.data.dataset import Task, guess_task
from svmlab.data.preprocess import Preprocess
from svmlab_plugins.datasets.file import File

CLEAN = "age,dose,city,outcome\n30,1.5,Oslo,yes\n41,2.25,Rome,no\n35,0.5,Oslo,no\n52,4,Rome,yes\n"
LIBSVM = "+1 1:0.5 3:2\n-1 2:1\n+1 3:4\n"


def load(text, test=None, **options):
    Path("train.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    if test is not None:
        Path("test.txt").write_text(test)
    return File(path="train.txt", test_path=None if test is None else "test.txt", **options).load(0)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", ",\n\n"),
        CLEAN.replace("Oslo", '"Oslo"'),
        CLEAN.replace("4,Rome,yes", "4,rome.,YES "),
        CLEAN.partition("\n")[2],
        "\ufeff" + CLEAN.rstrip(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    rows = load(text).train
    expected = [[30, 1.5, "Oslo"], [41, 2.25, "Rome"], [35, 0.5, "Oslo"], [52, 4, "Rome"]]
    assert rows.features.to_numpy().tolist() == expected
    assert rows.labels.tolist() == ["yes", "no", "no", "yes"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("2.25", "high"), "row 3, column 'dose': 'high'"),
        (CLEAN.replace("2.25", "inf"), "row 3, column 'dose'"),
        ("price,y\n$5,a\n$7,b\n$9,a\n", "row 2, column 'price'"),
        ('n,y\n"1,200",a\n"3,400",b\n', "'1,200'"),
        ("x,y\n1,2.5\n2,3.5\n3,oops\n", "row 4, column 'y'"),
        (CLEAN.replace("41,", ""), "row 3, has 3 cell"),
        (CLEAN.replace("41,", "41,0,"), "row 3, has 5 cell"),
        ("Trial results,,,\n" + CLEAN, "row 1, looks like a title"),
        (CLEAN + CLEAN, "row 6, repeats the header"),
        (CLEAN.replace("dose", "age"), "two columns named 'age'"),
        (CLEAN.replace("dose", "2024"), "dataset.header"),
        (CLEAN.replace("Rome,no", '"Rome,no'), "quote"),
        (CLEAN.replace("Rome", "Köln").encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
        ("a,b\n", "no rows"),
        (" \n", "empty"),
        ("@relation x\n@attribute a real\n@data\n1\n", "ARFF"),
        (LIBSVM + "-1 2:x\n", "row 4"),
        (LIBSVM + "-1 2:nan\n", "row 4"),
        (LIBSVM + "-1 3:1 2:1\n", "row 4"),
    ],
)
def test_a_doubtful_file_gets_a_message_that_finds_the_cause(text, words):
    with pytest.raises(UserError, match=words.replace("$", r"\$")):
        load(text)


@pytest.mark.parametrize(("suffix", "codec"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compressed_files(suffix, codec):
    path, packed = Path(f"a{suffix}"), codec.compress(LIBSVM.encode())
    path.write_bytes(packed)
    assert File(path=str(path)).load(0).train.labels.tolist() == [1, -1, 1]
    path.write_bytes(packed[:-9])
    with pytest.raises(UserError, match="Cannot read"):
        File(path=str(path)).load(0)


@pytest.mark.parametrize("target", ["city", "3", 3])
def test_the_target_is_a_name_or_a_number_from_one(target):
    rows = load(CLEAN, target=target, ignore=("1",)).train
    assert rows.labels.tolist() == ["Oslo", "Rome"] * 2
    assert list(rows.features) == ["dose", "outcome"]


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    data = load(CLEAN.replace("41,2.25,Rome,no", "\n41,2.25,Rome,?"))
    assert data.train.numbers.tolist() == [2, 5, 6]
    assert "1 row(s)" in data.warnings[0]
    assert load("# note\n" + LIBSVM).train.numbers.tolist() == [2, 3, 4]


def test_categorical_columns_are_taken_as_typed():
    rows = load("doors,gene,y\n2,Aa,a\n4,aa,b\n5more,AA,a\n", categorical=("doors", "gene")).train
    assert rows.features.to_numpy().tolist() == [["2", "Aa"], ["4", "aa"], ["5more", "AA"]]


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("", range(40)),
        ("case", np.random.default_rng(0).permutation(40) + 500),
        ("visit", np.arange(40) ** 2),
        ("patientID", np.arange(40) * 7 % 23),
        ("account_no", np.arange(40) * 7919 % 1009),
        ("sample", [f"S{n}" for n in range(40)]),
    ],
)
def test_an_id_column_is_no_feature_unless_it_is_kept(name, column):
    random = np.random.default_rng(1)
    salary = random.integers(30_000, 90_000, 40)
    table = pd.DataFrame(
        {name: column, "salary": salary, "paid": salary // 7, "y": ["a", "b"] * 20}
    )
    assert list(load(table.to_csv(index=False)).train.features) == ["salary", "paid"]
    assert load(table.to_csv(index=False), keep=(1,)).train.features.shape[1] == 3


@pytest.mark.parametrize("date", ["2024-01-31", "31.01.2024", "1/31/24"])
def test_a_date_is_text(date):
    assert load(f"day,x,y\n{date},1,a\n{date},2,b\n").train.features["day"].tolist() == [date] * 2


def test_a_category_with_many_values_is_a_feature():
    table = pd.DataFrame({"city": [f"c{n % 31}" for n in range(124)], "y": ["a", "b"] * 62})
    assert list(load(table.to_csv(index=False)).train.features) == ["city"]


def test_a_test_table_is_matched_by_name_or_else_by_position():
    for test in ("outcome,extra,city,dose,age\nno,1,Bern,3,60\n", "60,3,Bern,no\n61,3,Oslo,no\n"):
        assert load(CLEAN, test).test.features.iloc[0].tolist() == [60, 3, "Bern"]
    with pytest.raises(UserError, match="lacks the column 'dose'"):
        load(CLEAN, "age,city,outcome\n60,Bern,no\n")


def test_libsvm_files_share_their_index_base_and_width():
    data = load("1 0:5\n-1 1:6\n", "1 1:7 4:8\n")
    assert data.train.features.toarray().tolist() == [[5, 0, 0, 0, 0], [0, 6, 0, 0, 0]]
    assert data.test.features.toarray().tolist() == [[0, 7, 0, 0, 8]]


def test_only_dense_libsvm_data_is_scaled_by_default():
    dense, sparse = load("1 1:10 2:1\n-1 1:30 2:2\n").train, load(LIBSVM).train
    scaled = [Preprocess().fit(r.features, 10**6).transform(r.features) for r in (dense, sparse)]
    assert scaled[0].tolist() == [[-1, -1], [1, 1]]
    assert scaled[1].toarray().tolist() == [[0.5, 0, 2], [0, 1, 0], [0, 0, 4]]
    with pytest.raises(UserError, match="memory"):
        Preprocess("minmax").fit(sparse.features, memory=10)


def test_fills_ranges_and_categories_come_from_the_training_rows():
    data = load("x,c,y\n0,p,a\n2,q,b\n8,p,a\n?,q,b\n", "x,c,y\n,r,a\n16,q,b\n")
    matrix = Preprocess("minmax").fit(data.train.features, 10**6).transform(data.test.features)
    assert matrix.tolist() == [[-0.5, 0, 0], [3, 0, 1]]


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


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([CLEAN, LIBSVM]),
    st.lists(
        st.tuples(st.integers(0, 90), st.integers(0, 30), st.text('",;\t\n:?#.-e1 é', max_size=4))
    ),
)
def test_a_mangled_file_gives_aligned_rows_or_a_message(text, edits):
    for start, length, insert in edits:
        text = text[:start] + insert + text[start + length :]
    try:
        rows = load(text).train
    except UserError:
        return
    assert rows.features.shape[0] == len(rows.labels) == len(set(rows.numbers)) > 0


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("csv/bank.csv", (4521, 16)),
        ("csv/crx.data", (690, 15)),
        ("csv/breast-cancer-wisconsin.data", (699, 9)),
        ("csv/winequality-red.csv", (1599, 11)),
        ("sets/musk1.data", (476, 166)),
        ("libsvm/phishing.xz", (11055, 68)),
        ("libsvm/svmguide2", (391, 20)),
    ],
)
def test_public_files_have_their_published_shapes(public_data, name, shape):
    assert File(path=str(public_data / name)).load(0).train.features.shape == shape
