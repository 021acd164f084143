"""New data is read as the training file was: a row for each row, whatever it comes in."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.data import source
from svmlab.data.new_data import batch_of, read_batches
from svmlab.data.schema import Schema

TRAIN = (
    "id;day;dose;city;y\n1;13/01/1970;1,5;Oslo;yes\n2;14/01/1970;2,5;Rome;no\n"
    "3;15/01/1970;4;Oslo;no\n"
)
FEATURES = [[31, 3.5, "Oslo"], [1, 7, "Bern"]]
FRAME = pd.DataFrame(
    {
        "city": ["OSLO", "Bern"],
        "dose": [3.5, 7],
        "day": pd.to_datetime(["1970-02-01", "1970-01-02"]),
    }
)


@pytest.fixture
def schema_of(load):
    """The schema, as a saved model gives it back."""
    return lambda *args, **options: Schema.from_state(
        json.loads(json.dumps(load(*args, **options).schema.state()))
    )


@pytest.mark.parametrize(
    "content",
    [
        "dose,extra,City ,day\n3.5,x,oslo,01/02/1970\n7,x,Bern,02/01/1970\n",
        "New patients\nid;day;dose;city;y\n8;01/02/1970;3,5;Oslo;\n9;1970-01-02;7;Bern;\n",
        "8;01/02/1970;3,5;Oslo;no\n9;02/01/1970;7;Bern;no\n",
        "8;01/02/1970;3,5;Oslo\n9;02/01/1970;7;Bern\n",
        "01/02/1970,3.5,Oslo\n02/01/1970,7,Bern\n",
        FRAME.to_parquet(),
    ],
    ids=["by name", "no labels", "no header", "nor a target", "features alone", "parquet"],
)
def test_a_new_file_in_any_layout(schema_of, saved, content):
    [batch] = read_batches(schema_of(TRAIN), saved(content))
    assert batch.rows.features.to_numpy().tolist() == FEATURES


@pytest.mark.parametrize(
    "data",
    [FRAME, FRAME.astype(str), FRAME.convert_dtypes(), FRAME[["day", "dose", "city"]].to_numpy()],
)
def test_a_data_frame_or_an_array(schema_of, data):
    assert batch_of(schema_of(TRAIN), data).rows.features.to_numpy().tolist() == FEATURES


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (FRAME.rename(columns={"dose": "dosage"}), "lacks the column 'dose'.*'dosage'"),
        (FRAME.assign(dose=[1, "high"]), "row 2, column 'dose': 'high'"),
        (FRAME.assign(dose=[1, np.inf]), "row 2, column 'dose'"),
        (FRAME.assign(day=[1.5, 2.5]), "row 1, column 'day'"),
        (np.ones((2, 2)), "2 column"),
        (FRAME[:0], "no rows"),
        ("new.csv", "Expected a data frame"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_data_that_does_not_fit_is_refused(schema_of, data, words):
    with pytest.raises(UserError, match=words):
        batch_of(schema_of(TRAIN), data)


def test_a_long_file_streams_with_its_ids_as_typed_and_its_labels(schema_of, saved, monkeypatch):
    schema = schema_of(TRAIN)
    ids = [str(n) for n in range(900)] + ["007", "1.50"]
    lines = [f"{name},{n},Oslo,1970-01-02,{'' if n % 2 else 'YES'}\n" for n, name in enumerate(ids)]
    monkeypatch.setattr(source, "BLOCK_BYTES", 5000)
    batches = list(read_batches(schema, saved("id,dose,city,day,y\n" + "".join(lines))))
    assert len(batches) > 3
    assert [name for each in batches for name in each.ids["id"]] == ids
    assert [x for each in batches for x in each.rows.features["dose"]] == list(range(902))
    assert [n for each in batches for n in each.rows.numbers] == list(range(2, 904))
    assert [y for each in batches for y in each.rows.labels[each.labelled]] == ["yes"] * 451


def test_a_row_of_gaps_is_still_a_row(schema_of, saved):
    [batch] = read_batches(
        schema_of("a,b,y\n1,2,p\n3,5,q\n"), saved("a,b\n" + "1,2\n" * 300 + "NA,nan\n")
    )
    assert len(batch.rows) == 301


def test_numbers_that_name_categories_match_however_they_are_typed(schema_of):
    schema = schema_of("doors,y\n2,a\n4,b\n", categorical=("doors",))
    for doors in ([4, 2], [4.0, 2.0], ["4.0", "2"]):
        features = batch_of(schema, pd.DataFrame({"doors": doors})).rows.features
        assert features["doors"].tolist() == ["4", "2"]


def test_a_libsvm_model_takes_such_files_with_or_without_labels_and_matrices(schema_of, saved):
    schema, expected = schema_of("+1 1:0.5 3:2\n-1 2:1\n+1 3:4\n"), [[0, 7, 0], [1, 0, 0]]
    files = ["1 2:7 9:1\n-1 1:1\n", "2:7\n1:1\n", "0,7,0\n1,0,0\n"]
    batches = [next(read_batches(schema, saved(content))) for content in files]
    batches += [batch_of(schema, make(expected)) for make in (list, np.array, sparse.csr_array)]
    assert all(batch.rows.features.toarray().tolist() == expected for batch in batches)
    assert [batch.labelled.all() for batch in batches] == [True] + [False] * 5
    assert list(batches[0].remarks.values()) == [1]


def test_strings_come_one_a_line_or_as_a_list(schema_of, saved):
    schema = schema_of(
        "ham\tsee you at the shop\nspam\twin a prize now\n" * 2, form=Input.STRINGS, target=1
    )
    strings = ["Well, hello", "call me; now", "ok"]
    for batch in (next(read_batches(schema, saved("\n".join(strings)))), batch_of(schema, strings)):
        assert batch.rows.features.iloc[:, 0].tolist() == strings


def test_sets_come_as_rows_or_as_a_list(schema_of, saved):
    schema = schema_of("bag,x,y\np,1,a\nq,3,b\n", form=Input.SETS, sets="bag")
    [batch] = read_batches(schema, saved("x,bag\n1,u\n2,v\n3,u\n"))
    assert batch.ids["bag"].tolist() == ["u", "v"]
    for each in (batch, batch_of(schema, [[[1], [3]], [[2]]])):
        assert [s.tolist() for s in each.rows.features.iloc[:, 0]] == [[[1], [3]], [[2]]]


def test_a_lone_column_keeps_its_decimal_commas_and_its_gaps(schema_of, saved):
    [batch] = read_batches(schema_of("x;y\n1,5;a\n2;b\n"), saved("1,5\n\n3,5\n\n"))
    np.testing.assert_array_equal(batch.rows.features["x"], [1.5, np.nan, 3.5])


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8"])
def test_a_delimiter_or_a_code_page_need_be_named_only_once(schema_of, saved, encoding):
    content = "x~town~y\n1~Łódź~a\n2~Łódź~b\n"
    schema = schema_of(content.encode("cp1250"), encoding="windows-1250", delimiter="~")
    [batch] = read_batches(schema, saved(content.encode(encoding)))
    assert batch.rows.features["town"].tolist() == ["Łódź"] * 2


def test_only_columns_that_training_never_had_may_share_a_name(schema_of, saved):
    schema = schema_of("x,y\n7,a\n9,b\n")
    [batch] = read_batches(schema, saved("note,x,note\nhi,3,ho\n"))
    assert batch.rows.features.to_numpy().tolist() == [[3]]
    with pytest.raises(UserError, match="two columns named 'x'"):
        list(read_batches(schema, saved("x,note,x\n1,hi,3\n")))
