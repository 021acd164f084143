"""Seeded damage to every kind of file and saved state. Each gives a result or a message."""

import copy
import gzip
import io
import os
import random
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.data.new_data import batch_of, read_batches
from svmlab.data.preprocess import Preprocess
from svmlab.data.preprocessor import Preprocessor
from svmlab.data.schema import Schema
from svmlab.study.duplicates import split_groups
from svmlab.study.target import Target

TRIALS = int(os.environ.get("SVMLAB_MANGLINGS", 80))
TABLE = pd.DataFrame(
    {
        "id": range(9),
        "dose": np.arange(9) / 4,
        "day": ["31/01/2024", "4 May 2021", "2020-02-03"] * 3,
        "city": ["Oslo", "Köln", None] * 3,
        "note": [f"item {n}1 came, in late" for n in range(9)],
        "y": list("abaabbaba"),
    }
)
HEADER = "@relation r\n@attribute a real\n@attribute 'b c' {0,1}\n@attribute y {p,q}\n"
SHORT_TABLE = "g;x;w;y\na;1,5;1;2\na;$2;2;2\nb;3;1;1\nb;4;1;1\n"
PIECES = [*"\",;\t\n\r:?#.-+e019 é{}'%\\|()\0", "qid:", "@data", "1e999", "nan", "\n\n", "Total"]


def workbook():
    file = io.BytesIO()
    TABLE.to_excel(file, index=False)
    return file.getvalue()


FILES = {
    "csv": (TABLE.to_csv(index=False), {}),
    "long csv": ("x,c,y\n" + "1.5,p,0\n2,q,1\n" * 60, {}),
    "tsv": (TABLE.to_csv(sep="\t", index=False, header=False), {}),
    "queries": (SHORT_TABLE, {"query": 1, "weights": 3}),
    "sets": (SHORT_TABLE, {"sets": 1, "form": Input.SETS}),
    "kernel matrix": ("2,1,a\n1,3,b\n", {"form": Input.SIMILARITIES}),
    "strings": (TABLE.to_csv(), {"form": Input.STRINGS}),
    "kelp": ("a |BS:s| hi |ES| |BT:t| (A(b)) |ET|\n" * 3, {"form": Input.TREES}),
    "libsvm": ("+1 1:0.5 3:2\n-1 2:1 # c\n+1 3:4\n", {}),
    "svmlight": ("2 qid:1 1:0.5 2:2\n1 qid:1 1:1 2:1\n", {}),
    "arff": (HEADER + "@attribute s string\n@data\n1,0,p,'a b'\n?,1,q,c\n", {"target": "y"}),
    "sparse arff": (HEADER + "@data\n{0 2,2 q}\n{}\n{1 1}\n", {}),
    "utf-16": (TABLE.to_csv().encode("utf-16"), {}),
    "gzip": (gzip.compress(TABLE.to_csv().encode(), mtime=0), {}),
    "parquet": (TABLE.to_parquet(compression=None), {}),
    "excel": (workbook(), {}),
}


def mangled(content, chance):
    content = content if isinstance(content, bytes) else content.encode()
    if content.startswith(b"PK") and chance.random() < 0.7:
        return with_a_mangled_sheet(content, chance)
    is_binary = b"\0" in content
    for _ in range(chance.choice([1, 1, 2, 5])):
        start = chance.randrange(len(content) + 1)
        insert = "".join(chance.choices(PIECES, k=chance.randrange(3))).encode()
        removed = len(insert) if is_binary else chance.choice([0, 0, 1, 2, 9, 40])
        content = content[:start] + insert + content[start + removed :]
    return content


def with_a_mangled_sheet(content, chance):
    old, file = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    with zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            part = old.read(name)
            new.writestr(name, mangled(part, chance) if "sheet1" in name else part)
    return file.getvalue()


def check(rows, fitted):
    X = fitted.transform(rows.features)
    assert X.shape[0] == len(set(rows.numbers)) == len(fitted.surprises(rows.features).far) > 0
    assert rows.labels is None or len(rows.labels) == len(rows)
    assert X.dtype == object or np.isfinite(X.sum())


@pytest.mark.parametrize(("content", "options"), FILES.values(), ids=FILES)
def test_a_mangled_file_to_train_on_or_to_predict(load, saved, content, options):
    form, clean = options.get("form", Input.VECTORS), load(content, **options)
    fitted = Preprocess().fit(clean.train.features, 10**8, form)
    fitted.check_suits(clean.schema)
    for seed in range(TRIALS):
        damaged = mangled(content, random.Random(seed))
        with suppress(UserError):
            data = load(damaged, **options)
            check(data.train, Preprocess().fit(data.train.features, 10**8, form))
            assert len(split_groups(data)) == len(data.train)
            assert Schema.from_state(data.schema.state()) == data.schema
        with suppress(UserError):
            for batch in read_batches(clean.schema, saved(damaged)):
                check(batch.rows, fitted)
                assert len(batch.ids) == len(batch.labelled) == len(batch.rows)


def with_one_value_changed(state, chance):
    holder = root = [copy.deepcopy(state)]
    key = 0
    while isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.9:
        holder = holder[key]
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    others = [None, -1, 0, 2, 10**30, 0.5, "", "id", "sets", "date", "text", [], [0], {}, True]
    holder[key] = chance.choice(others)
    return root[0]


def test_a_mangled_saved_state(load):
    data = load(TABLE.to_csv(index=False))
    sound = Preprocess().fit(data.train.features, 10**8)
    plain, arrays = sound.state()
    for chance in map(random.Random, range(3 * TRIALS)):
        with suppress(UserError):
            fitted = Preprocessor.from_state(with_one_value_changed(plain, chance), arrays)
            fitted.check_suits(data.schema)
            check(data.train, fitted)
        with suppress(UserError):
            schema = Schema.from_state(with_one_value_changed(data.schema.state(), chance))
            sound.check_suits(schema)
            check(batch_of(schema, TABLE).rows, sound)
        with suppress(UserError):
            state = {"task": "classification", "classes": ["a", "b"]}
            target = Target.from_state(with_one_value_changed(state, chance))
            assert len(target.decode(np.array([0, 1]))) == 2
