"""Whatever happens to a model's files, loading gives the model or one message."""

import io
import json
import pickle
import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import svmlab
from svmlab.cli.main import main
from svmlab.storage.model_files import checksums
from svmlab.storage.states import pack, unpack

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format_1"
ODD_VALUES = [None, True, -1, 0, 2, 10**30, 1e308, "", "x", [], [0], {}, {"$array": "array_0"}]


@pytest.fixture
def model():
    return Path(shutil.copytree(FIXTURES / "table" / "model", "model"))


def predictions(folder, rows):
    with warnings.catch_warnings(action="ignore"):
        return svmlab.load_model(folder).predict(rows).tolist()


def reseal(folder, description, arrays, save=np.savez):
    """As someone would who edits a model on purpose: its checksums are right."""
    archive = io.BytesIO()
    save(archive, **arrays)
    description["sha256"] = checksums(description["state"], archive.getvalue())
    (folder / "model.json").write_text(json.dumps(description))
    (folder / "arrays.npz").write_bytes(archive.getvalue())


def opened(folder):
    with np.load(folder / "arrays.npz") as arrays:
        return json.loads((folder / "model.json").read_text()), dict(arrays)


def places(node):
    """Each container in the JSON, with each of its keys."""
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield node, key
        yield from places(node[key])


@pytest.mark.parametrize("name", ["model.json", "arrays.npz"])
def test_mangled_bytes_are_noticed_or_harmless(model, name):
    rows = pd.read_csv(FIXTURES / "table.csv")
    whole, expected, n_refused = (model / name).read_bytes(), predictions(model, rows), 0
    for seed in range(150):
        random = np.random.default_rng(seed)
        start, length = random.integers(len(whole)), random.choice([1, 1, 8, 10**6])
        filling = [b"", b"7", random.bytes(3)][seed % 3]
        (model / name).write_bytes(whole[:start] + filling + whole[start + length :])
        try:
            assert predictions(model, rows) == expected
        except svmlab.UserError as error:
            n_refused += "\n" not in str(error) and "model" in str(error)
    assert n_refused > 100


@pytest.mark.parametrize("kind", ["table", "sparse", "strings", "network"])
def test_an_edited_model_gives_answers_or_a_message(kind):
    folder = Path(shutil.copytree(FIXTURES / kind / "model", "model"))
    rows = next(FIXTURES.glob(f"{kind}.[ct]*"), FIXTURES / "table.csv")
    statuses = set()
    for seed in range(100):
        random, (description, arrays) = (
            np.random.default_rng(seed),
            opened(FIXTURES / kind / "model"),
        )
        if seed % 2:
            spots = list(places(description["state"]))
            node, key = spots[random.integers(len(spots))]
            node[key] = ODD_VALUES[random.integers(len(ODD_VALUES))]
        else:
            old = arrays[name := random.choice(list(arrays))]
            changed = [old[:-1], old[..., :1], old[None], old[::-1], old * 10**6, -1 - old, old / 3]
            arrays[name] = [*changed, old * np.nan][random.integers(len(changed) + 1)]
        reseal(folder, description, arrays)
        with warnings.catch_warnings(action="ignore"):
            statuses.add(main(["predict", "run=model", f"dataset.path={rows}", "threads=1"]))
    assert statuses == {0, 2}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format_version": 2}, "newer than this svmlab"),
        ({"format_version": "1"}, "is damaged"),
        ({"format": "other"}, "does not describe an svmlab model"),
    ],
)
def test_a_newer_or_foreign_model_is_named_as_such(model, change, words):
    (model / "model.json").write_text(json.dumps(opened(model)[0] | change))
    with pytest.raises(svmlab.UserError, match=words):
        svmlab.load_model(model)


@pytest.mark.parametrize("name", ["model.json", "arrays.npz"])
def test_a_missing_file_is_named(model, name):
    (model / name).unlink()
    with pytest.raises(svmlab.UserError, match=f"damaged: {name}"):
        svmlab.load_model(model)


def test_new_line_ends_and_indentation_do_no_harm(model):
    text = json.dumps(opened(model)[0], indent=4, sort_keys=True).replace("\n", "\r\n")
    (model / "model.json").write_text(text, "utf-8-sig")
    rows = pd.read_csv(FIXTURES / "table.csv")
    assert predictions(model, rows) == predictions(FIXTURES / "table", rows)


class Toucher:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_loading_runs_no_code_and_inflates_nothing(model):
    description, arrays = opened(model)
    reseal(model, description, arrays | {"array_0": np.array([Toucher()])})
    with pytest.raises(svmlab.UserError, match="damaged"):
        svmlab.load_model(model)
    reseal(model, description, arrays, np.savez_compressed)
    with pytest.raises(svmlab.UserError, match="compressed"):
        svmlab.load_model(model)
    description["state"]["machine"]["kernel"]["name"] = "os.system"
    reseal(model, description, arrays)
    with pytest.raises(svmlab.UserError, match=r"needs the kernel 'os\.system'"):
        svmlab.load_model(model)
    assert not Path("ran").exists()
    pickle.loads(pickle.dumps(Toucher()))
    assert Path("ran").exists()


KEYS = st.sampled_from(["$array", "$float", "$pairs", "a", "é", 1, 2.5])
PLAIN = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text("$aé\ud800")
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    st.recursive(PLAIN, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=8)
)
def test_any_state_survives_strict_json(state):
    assert unpack(json.loads(json.dumps(pack(state, {}), allow_nan=False)), {}) == state
