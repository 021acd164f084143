"""A table as people save it gives the clean table's rows, or a message that finds the cause."""

import re
from datetime import date

import numpy as np
import pandas as pd
import pytest

from svmlab.core.errors import UserError
from svmlab.data import source

CLEAN = "age,dose,city,outcome\n30,1.5,Oslo,yes\n41,2.25,Köln,no\n35,0.5,Oslo,no\n52,4,Köln,yes\n"
ROWS = [[30, 1.5, "Oslo"], [41, 2.25, "Köln"], [35, 0.5, "Oslo"], [52, 4, "Köln"]]
LABELS = ["yes", "no", "no", "yes"]


def indexed(text, heading):
    header, *lines = text.splitlines()
    return "\n".join([heading + header, *(f"{n},{line}" for n, line in enumerate(lines))])


SAVED = {
    "clean": lambda t: t,
    "semicolons": lambda t: t.replace(",", ";"),
    "decimal commas": lambda t: t.replace(",", ";").replace(".", ","),
    "tabs": lambda t: t.replace(",", "\t"),
    "spaces": lambda t: t.replace(",", "   "),
    "spaces after commas": lambda t: t.replace(",", ", "),
    "spaces and quotes": lambda t: t.replace(",Oslo", ', "Oslo" '),
    "crlf": lambda t: t.replace("\n", "\r\n"),
    "cr": lambda t: t.replace("\n", "\r"),
    "empty rows and a column": lambda t: t.replace("\n", ",\n\n,,,,\n"),
    "empty first column": lambda t: re.sub("(?m)^(?=.)", ",", t),
    "quotes": lambda t: t.replace("Oslo", '"Oslo"'),
    "spellings": lambda t: t[::-1].replace("sey,nlöK", " SEY,.nlök", 1)[::-1],
    "two-character accents": lambda t: t.replace("ö", "o\u0308", 1),
    "no header": lambda t: t.partition("\n")[2],
    "title": lambda t: "Trial results\n\n" + t,
    "padded titles": lambda t: "Trial results,,,\nExported,2024-01-05,,\n,,,\n" + t,
    "title with commas": lambda t: "Trial results, spring, 2024\n" + t,
    "title and no header": lambda t: "# Trial results\n" + t.partition("\n")[2],
    "separator line": lambda t: "sep=;\n" + t.replace(",", ";"),
    "totals": lambda t: t + "Total,8.25,,\n",
    "footnote": lambda t: t + "\nSource: the trial\n",
    "header of few names": lambda t: t.replace("age,dose,city", ",dose,"),
    "header again": lambda t: t.replace("\n35", "\nage,dose,city,outcome\n35", 1),
    "pandas index": lambda t: indexed(t, ","),
    "row names from R": lambda t: indexed(t, ""),
    "bom": lambda t: "\ufeff" + t.rstrip(),
    "windows": lambda t: t.encode("cp1252"),
    "utf-16": lambda t: t.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big end first": lambda t: ("\ufeff" + t).encode("utf-16-be"),
}


@pytest.mark.parametrize("repeats", [1, 150], ids=["short", "long"])
@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_was_saved(load, monkeypatch, save, repeats):
    """The long table spans several blocks, and takes the faster way through the splitter."""
    monkeypatch.setattr(source, "BLOCK_BYTES", 4099)
    rows = load(save(CLEAN + CLEAN.partition("\n")[2] * (repeats - 1))).train
    assert rows.features.to_numpy().tolist() == ROWS * repeats
    assert rows.labels.tolist() == LABELS * repeats


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("2.25", "high"), "row 3, column 'dose': 'high'"),
        (CLEAN.replace("2.25", "inf"), "row 3, column 'dose'"),
        (CLEAN + "1,2,Oslo,no\n" * 400 + "1,n/k,Oslo,no\n", "row 406, column 'dose': 'n/k'"),
        ('n,y\n"1,200",a\n"3,400",b\n', "'1,200' may have a decimal comma.*=. if it means 1200,"),
        ("n;y\n1.200;a\n3.400;b\n", "decimal=. if it means 1.2, or .*=, if it means 1200"),
        ("x,y,note\n1,a,\n2,b,call\n3,a,\n", "'note' is empty in 2 of 3 rows.*dataset.target"),
        ("n;y\n1,5;a\n2,5;a\n3.5;b\n", "row 4, column 'n'.*decimal mark"),
        ("n,y\n5 kg,a\n6 kg,a\n500 g,b\n", "row 4, column 'n'.*'kg'"),
        ("n,y\n5,a\n6,a\n2 k,b\n", "row 4, column 'n'.*no unit"),
        ("x,y\n1,2.5\n2,3.5\n3,oops\n", "row 4, column 'y'"),
        ("day,y\n01/02/2024,a\n03/04/2024,b\n", "row 2, column 'day'.*dataset.dayfirst"),
        ("day,y\n13/02/2024,a\n02/13/2024,b\n", "row 3, column 'day'"),
        ("day,y\n2024-01-31,a\n2024-02-01,a\nsoon,b\n", "row 4, column 'day': 'soon'"),
        (CLEAN.replace("41,", ""), "row 3, has 3 cell"),
        (CLEAN.replace("41,", "41,0,"), "row 3, has 5 cell"),
        (CLEAN.replace("\n35", "\nsee below\n35"), "row 4, has 1 cell"),
        (CLEAN.replace("dose", "age"), "two columns named 'age'"),
        (CLEAN.replace("dose", "2024"), "dataset.header"),
        (CLEAN.replace("Köln,no", '"Köln,no'), "quote"),
        (CLEAN.replace("Köln,no", 'Köln,"no'), "row 3, has a misplaced quote"),
        (CLEAN.encode("utf-16-le"), "dataset.encoding"),
        ('[{"a": 1, "b": 2}]', "JSON"),
        ("a,b\n", "no rows"),
        (" \n", "empty"),
    ],
)
def test_a_doubtful_file_gets_a_message_that_finds_the_cause(load, text, words):
    with pytest.raises(UserError, match=words):
        load(text)


@pytest.mark.parametrize(
    ("content", "options", "first"),
    [
        ('n,y\n"1,200",a\n"3,400",b\n', {"decimal": "."}, 1200),
        ('n,y\n"1,200",a\n"3,400",b\n', {"decimal": ","}, 1.2),
        ("n,y\n01/02/1970,a\n03/04/1970,b\n", {"dayfirst": True}, 31),
        ("n,y\n01/02/1970,a\n03/04/1970,b\n", {"dayfirst": False}, 1),
        ("n,y\nŁódź,a\nŁódź,b\n".encode("cp1250"), {"encoding": "cp1250"}, "Łódź"),
        ("n~y\n7~a\n9~b\n", {"delimiter": "~"}, 7),
        ("run,by\nn,y\n7,a\n9,b\n", {"skip_rows": 1}, 7),
        ("2024,y\n7,a\n9,b\n8,a\n5,b\n", {"header": True}, 7),
    ],
)
def test_each_guess_about_the_file_has_an_override(load, content, options, first):
    assert load(content, **options).train.features.iloc[0, 0] == first


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,200.50", "-$3", "($4.25)"], [1200.5, -3, -4.25]),
        (["1.200,50 €", "1.300", "\u22124 €"], [1200.5, 1300, -4]),
        (["1 200", "12,34,567", "1'000"], [1200, 1234567, 1000]),
        (["5%", "12.5 %", "0"], [0.05, 0.125, 0]),
        (["1e3", "+.5", "'7"], [1000, 0.5, 7]),
        (["1", "-", "NA", "?", "", "None"], [1, *[np.nan] * 5]),
    ],
)
def test_numbers_as_people_write_them(load, cells, values):
    text = "n;y\n" + "".join(f"{cell};a\n" for cell in cells)
    np.testing.assert_array_equal(load(text, header=True).train.features["n"], values)


@pytest.mark.parametrize(
    "style",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y"),
        *("%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y", "%Y-%m-%dT00:00:00Z"),
        *("%Y-%m-%d 02:00:00+02:00", "%m/%d/%Y 12:00 AM"),
    ],
)
def test_dates_in_their_usual_spellings(load, style):
    days = [date(2024, 1, 31), date(1999, 3, 4), date(2023, 12, 1)]
    text = "day;x;y\n" + "".join(f"{day.strftime(style)};1;a\n" for day in days) + ";1;b\n"
    expected = [(day - date(1970, 1, 1)).days for day in days] + [np.nan]
    np.testing.assert_array_equal(load(text).train.features["day"], expected)


def test_rows_are_numbered_as_a_spreadsheet_shows_them(load):
    data = load("Title\n" + CLEAN.replace("41,2.25,Köln,no", '\n41,2.25,"Köln\nam Rhein",?'))
    assert data.train.numbers.tolist() == [3, 6, 7]
    assert data.warnings == ("1 row(s) of train.txt have no label, and were set aside.",)


def test_quotes_are_characters_in_a_tab_separated_file_that_does_not_pair_them(load):
    texts = ['"Hello there my old friend', "so what do you say", 'he left at six pm"']
    rows = load("".join(f"ham\t{text}\n" for text in texts)).train
    assert rows.features.iloc[:, 0].tolist() == texts
    quoted = pd.DataFrame({"text": texts, "y": "ham"}).to_csv(sep="\t", index=False)
    assert load(quoted, header=True).train.features["text"].tolist() == texts


def test_an_accent_far_into_a_windows_file(load, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 64)
    data = load(("x,y\n" + "1,tea\n" * 99 + "2,café\n").encode("cp1252"))
    assert data.train.labels[-1] == "café"
