"""Every format gives the rows that the same table gives as CSV."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_svmlight_file

from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.data import limits, source
from svmlab.data.preprocess import Preprocess
from svmlab_plugins.datasets.file import File

TABLE = pd.DataFrame(
    {
        "dose": [1.5, np.nan, 3],
        "home town": ["New York", "O'Hare", None],
        "day": pd.to_datetime(["1970-01-02", "1970-02-01", "1970-01-11"]),
        "y": [True, False, True],
    }
)
ARFF = """% A comment
@RELATION trial
@attribute dose integer
@attribute 'home town' {'New York', 'O\\'Hare', Rome}
@attribute\tday\tdate "yyyy-MM-dd"
@attribute y {False,True}
@data
1.5,'New York',1970-01-02,True

?,'O\\'Hare',1970-02-01,False
3,?,1970-01-11,True
"""
SPARSE_ARFF = (
    "@relation s\n@attribute a numeric\n@attribute b {0,1}\n@attribute c real\n"
    "@attribute y {no,yes}\n@data\n{0 2.5,3 yes}\n{}\n{1 1}\n"
)
LIBSVM = "+1 1:0.5 3:2\n-1 2:1\n+1 3:4\n"


def workbook(**sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
            writer.sheets[name]["A1"] = "Results"
    return file.getvalue()


def zipped(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data", content)
    return file.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress, zipped])
@pytest.mark.parametrize(
    "content",
    [
        lambda: TABLE.to_csv().encode(),
        TABLE.to_parquet,
        lambda: workbook(trial=TABLE),
        ARFF.encode,
    ],
    ids=["csv", "parquet", "excel", "arff"],
)
def test_one_table_in_each_format_and_compression(load, content, pack):
    rows = load(pack(content())).train
    assert list(rows.features) == ["dose", "home town", "day"]
    expected = [[1.5, "New York", 1], ["", "O'Hare", 31], [3, "", 10]]
    assert rows.features.astype(object).fillna("").to_numpy().tolist() == expected
    assert rows.labels.tolist() == ["True", "False", "True"]


def test_rows_are_numbered_as_the_sheet_or_the_editor_shows_them(load):
    assert load(workbook(trial=TABLE)).train.numbers.tolist() == [4, 5, 6]
    assert load(ARFF).train.numbers.tolist() == [8, 10, 11]
    assert load("# note\n" + LIBSVM).train.numbers.tolist() == [2, 3, 4]


def test_the_sheet_is_the_first_with_a_table_or_the_one_named(load):
    content = workbook(cover=pd.DataFrame(), one=TABLE, two=TABLE[:2])
    assert [len(load(content, sheet=each).train) for each in (None, "two", 3)] == [3, 2, 2]
    with pytest.raises(UserError, match="Did you mean 'two'"):
        load(content, sheet="tow")


def test_sparse_arff_stays_sparse(load):
    data = load(SPARSE_ARFF, "c,b,a,y\n7,0,1,no\n")
    assert data.train.features.toarray().tolist() == [[2.5, 0, 0], [0, 0, 0], [0, 1, 0]]
    assert data.train.labels.tolist() == ["yes", "no", "no"]
    assert data.test.features.toarray().tolist() == [[1, 0, 7]]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (LIBSVM + "-1 2:x\n", "row 4"),
        (LIBSVM + "-1 2:nan\n" + LIBSVM, "row 4"),
        (LIBSVM + "-1 3:1 2:1\n", "row 4"),
        (LIBSVM + "-1 qid:3 2:1\n", "row 4.*qid"),
        (ARFF + "1,Bern,1970-01-01,True\n", "row 12.*Bern"),
        (gzip.compress(LIBSVM.encode())[:-9], "Cannot read"),
        (lzma.compress(LIBSVM.encode())[:-9], "Cannot read"),
        (TABLE.to_parquet()[:-20], "Cannot read the Parquet"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "",
)
def test_a_damaged_file_gets_a_message(load, content, words):
    with pytest.raises(UserError, match=words):
        load(content)


def test_svmlight_comments_queries_and_rows_without_features(load):
    rows = load("# by query\n3 qid:7 1:1 9:2 # first\n\n1 qid:8\n").train
    assert (rows.labels.tolist(), rows.queries.tolist()) == ([3, 1], [7, 8])
    assert (rows.features.getnnz(axis=1).tolist(), rows.numbers.tolist()) == ([2, 0], [2, 4])


def test_the_training_file_alone_decides_base_width_and_scaling(load):
    data = load("1 1:10 2:1\n-1 1:30 2:2\n", "1 1:20 900000:8\n-1 2:3\n")
    fitted = Preprocess().fit(data.train.features, 10**6)
    assert fitted.transform(data.train.features).tolist() == [[-1, -1], [1, 1]]
    assert fitted.transform(data.test.features).tolist() == [[0, -3], [-2, 3]]
    assert data.warnings[0].startswith("1 row(s) of test.txt have indices above 2")
    assert load("1 0:5 5:1\n-1 1:6\n", "1 1:7\n").test.features[0, 1] == 7


def test_an_index_of_zero_in_the_test_file_alone_needs_a_word_from_the_user(load):
    with pytest.raises(UserError, match=r"row 2.*dataset\.index_base=0"):
        load(LIBSVM, "1 1:1\n1 0:7\n")
    assert load(LIBSVM, "1 0:7\n", index_base=0).test.features.toarray().tolist() == [[7, 0, 0, 0]]


@pytest.mark.parametrize(
    ("limit", "value", "content", "words"),
    [
        ("MOST_BYTES", 10**4, gzip.compress(LIBSVM.encode() * 999), "once unpacked"),
        ("MOST_BYTES", 10**4, workbook(a=TABLE), "once unpacked"),
        ("LONGEST_LINE", 50, b"1," * 999, "a line of more than"),
        ("MOST_COLUMNS", 3, TABLE.to_csv().encode(), "5 columns"),
        ("MOST_COLUMNS", 3, TABLE.to_parquet(), "4 columns"),
        ("MOST_COLUMNS", 3, ARFF.encode(), "4 columns"),
        ("MOST_CELLS", 11, TABLE.to_parquet(), "cells"),
        ("MOST_CATEGORIES", 1, ARFF.encode(), "different values"),
        ("MOST_FEATURE_INDEX", 2, LIBSVM.encode(), "row 1.*above the limit"),
        ("MOST_FEATURE_INDEX", 2**31, b"1 1:1\n1 99999999999:1\n", "row 2.*above the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_past_a_limit_is_refused(load, monkeypatch, limit, value, content, words):
    load(content if limit == "MOST_BYTES" else LIBSVM)
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UserError, match=words):
        load(content)


def test_a_bomb_is_refused_long_before_it_is_unpacked(load, monkeypatch):
    """Only a forecast can refuse this one for its size: unpacked in full, it is damaged."""
    monkeypatch.setattr(source, "BYTES_BEFORE_FORECAST", 0)
    member = gzip.compress(b"1,2\n" * 2**20)
    with pytest.raises(UserError, match="once unpacked"):
        load(member * 3 + bytes(2**25) + b"x")


@pytest.mark.parametrize(
    ("name", "form", "shape"),
    [
        ("csv/bank.csv", "vectors", (4521, 16)),
        ("csv/crx.data", "vectors", (690, 15)),
        ("csv/adult.data.xz", "vectors", (32561, 14)),
        ("csv/breast-cancer-wisconsin.data", "vectors", (699, 9)),
        ("csv/winequality-red.csv", "vectors", (1599, 11)),
        ("arff/credit-g.arff", "vectors", (1000, 20)),
        ("arff/enron.arff.xz", "vectors", (1702, 1001 + 52)),
        ("arff/ReutersGrain-test.arff.xz", "vectors", (604, 1)),
        ("libsvm/phishing.xz", "vectors", (11055, 68)),
        ("libsvm/svmguide2", "vectors", (391, 20)),
        ("svmlight/mq2008-fold1-test.txt.xz", "vectors", (2874, 46)),
        ("sets/musk1.data", "vectors", (476, 166)),
        ("sets/musk1.data", "sets", (92, 1)),
        ("strings/SMSSpamCollection", "strings", (5574, 1)),
        ("strings/promoters.data", "strings", (106, 1)),
    ],
)
def test_public_files_have_their_published_shapes(public_data, name, form, shape):
    assert File(path=str(public_data / name)).load_for(0, Input(form)).train.features.shape == shape


def test_both_files_of_trees_hold_the_same_trees(public_data):
    kelp, table = (
        File(path=str(public_data / "trees" / name)).load_for(0, Input.TREES).train
        for name in ("TREC_10.coarse.klp.gz", "questions.test.tsv")
    )
    assert kelp.features.to_numpy().tolist() == table.features.to_numpy().tolist()
    assert kelp.labels.tolist() == table.labels.tolist()


def test_a_libsvm_file_read_in_blocks_equals_scikit_learn(public_data, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 9999)
    rows = File(path=str(public_data / "libsvm/a1a")).load(0).train
    X, y = load_svmlight_file(public_data / "libsvm/a1a")
    assert (rows.features != X).nnz == 0
    assert (rows.labels.tolist(), rows.numbers[-1]) == (y.tolist(), 1605)


def test_the_index_that_pandas_stores_last_is_not_the_target(load):
    data = load(TABLE.set_axis([7, 3, 50]).to_parquet())
    assert (data.schema.target.name, list(data.train.features)) == ("y", list(TABLE)[:-1])
