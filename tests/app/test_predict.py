"""The predict command."""

import csv
import json
import re
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score

import svmlab
from svmlab.cli.main import main

QUICK = "tuning=none evaluation=none"


def orders(n_rows, seed):
    random = np.random.default_rng(seed)
    size = random.normal(size=n_rows).round(3)
    return pd.DataFrame(
        {
            "order_id": [f"{n:07d}" for n in random.permutation(n_rows)],
            "size": size,
            "colour": random.choice(["red", "green"], n_rows),
            "fate": np.where(size + random.normal(0, 0.3, n_rows) > 0, "kept", "=returned"),
        }
    )


@pytest.fixture(scope="module")
def trained(store, tmp_path_factory):
    home = tmp_path_factory.mktemp("trained")
    orders(120, 0).to_csv(home / "train.csv", index=False)
    words = [f"dataset.path={home}/train.csv", f"output={home}/run", f"tracking.uri={store.uri}"]
    return svmlab.run([*words, *QUICK.split(), "threads=1"])


@pytest.fixture
def predict(command, trained):
    orders(50, 1).to_csv("new.csv", index=False)
    return lambda line="": command(
        f"predict run={trained.folder} dataset.path=new.csv predictions=out.csv {line}"
    )


def written(path="out.csv"):
    return pd.read_csv(path, dtype={"order_id": str})


def test_each_row_gets_its_ids_its_label_and_its_decision_and_the_file_a_score(predict, trained):
    status, out, errors = predict()
    new, table = orders(50, 1), written()
    assert (status, errors) == (0, "")
    assert list(table) == ["row", "order_id", "prediction", "decision", "out_of_range"]
    assert table["row"].tolist() == list(range(2, 52))
    assert table["order_id"].tolist() == new["order_id"].tolist()
    X = trained.final.preprocessor.transform(new[["size", "colour"]].astype({"colour": object}))
    assert table["decision"].tolist() == pytest.approx(trained.final.estimator.decision_function(X))
    assert table["prediction"].tolist() == [
        ["'=returned", "kept"][d > 0] for d in table["decision"]
    ]
    accuracy = (table["prediction"].str.lstrip("'") == new["fate"]).mean()
    assert accuracy > 0.8
    assert f"accuracy={accuracy:.6g} " in out


def test_columns_come_in_any_order_and_the_target_may_be_absent(predict):
    predict()
    expected = written()
    orders(50, 1).assign(extra="x")[["extra", "colour", "size", "order_id"]].to_csv(
        "new.csv", index=False
    )
    status, out, _ = predict()
    assert (status, "Score" in out) == (0, False)
    assert written().equals(expected)


def test_odd_rows_are_answered_counted_and_flagged(predict, trained):
    new = orders(50, 1)
    new.loc[[3, 4], "colour"], new.loc[7, "size"], new.loc[8, "size"] = "blue", 99.0, np.nan
    new.loc[9, "fate"], new.loc[10, "fate"] = None, "stolen"
    new.to_csv("new.csv", index=False)
    status, out, errors = predict()
    assert (status, len(written()), written()["prediction"].isna().any()) == (0, 50, False)
    assert np.flatnonzero(written()["out_of_range"]).tolist() == [7]
    assert "the 49 row(s) that have a label" in out
    for words in ("2 in 'colour'", "1 in 'size'", "1 row(s) have a label that the model never"):
        assert words in errors
    with pytest.warns(UserWarning, match="'colour'|'size'"):
        table = svmlab.load_model(trained.folder).predict_table(new)
    assert table["decision"].tolist() == pytest.approx(written()["decision"].tolist())


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("dataset.path=narrow.csv", "'size'"),
        ("dataset.path=nwe.csv", "new.csv"),
        ("dataset.path=header.csv", "rows"),
        ("dataset.path=null", "dataset.path=FILE"),
        ("dataset.target=size", "Leave out dataset.target"),
        ("predictions=new.csv", "is the file to be predicted"),
        ("predictions=link.csv", "is the file to be predicted"),
        ("predictions=narrow.csv", "left alone"),
        ("predictions=annotated.csv", "left alone"),
        ("predictions=.", "is not a file"),
        ("predictions=out.xlsx", "predictions=out.csv"),
        ("predictions=new.csv/out.csv", "Cannot write"),
        ("prediction=x.csv", "Did you mean 'predictions'"),
        ("run=nowhere", "no folder nowhere"),
        ("run=.", "holds no saved model"),
        (f"run={'0' * 32}", "has no run"),
        ("run=latest tracking.uri=sqlite:///none.db", "no run yet"),
        ("-m", "takes no -m"),
    ],
)
def test_bad_input_gets_one_message_and_changes_no_file(predict, line, words):
    predict()
    orders(50, 1).drop(columns="size").to_csv("narrow.csv", index=False)
    orders(50, 1)[:0].to_csv("header.csv", index=False)
    annotated = written()
    annotated.insert(3, "checked", "yes")
    annotated.to_csv("annotated.csv", index=False)
    Path("link.csv").symlink_to("new.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, errors = predict(line)
    assert (status, out, errors.count("\n")) == (2, "", 1)
    assert words in errors
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_run_is_found_by_its_id_or_as_the_latest_wherever_its_folder_went(predict, run, trained):
    predict()
    expected = written()
    assert predict(f"run={trained.run_id}")[0] == 0
    assert written().equals(expected)
    later = run("dataset.path=new.csv evaluation=none tuning=c_sweep tuning.values=[1,2]")
    shutil.rmtree(later.folder)
    status, out, _ = predict("run=latest")
    assert (status, f"MLflow run {later.run_id}" in out) == (0, True)
    assert not written().equals(expected)


def test_with_no_store_the_latest_is_the_last_in_outputs(run, capsys):
    orders(40, 0).to_csv("t.csv", index=False)
    last = [run(f"dataset.path=t.csv {QUICK} model.C={C}") for C in (1, 2)][-1]
    assert main(["predict", "dataset.path=t.csv"]) == 0
    assert str(last.folder) in capsys.readouterr().out
    assert sorted(path.name for path in Path().iterdir()) == [
        "outputs",
        "t.csv",
        "t_predictions.csv",
    ]


def test_paths_need_no_quoting(trained):
    odd = "a b,c=d (é) [1] ${x}"
    shutil.copytree(trained.folder, odd)
    orders(5, 1).to_csv(f"{odd}.csv", index=False)
    words = [f"run={odd}", f"dataset.path={odd}.csv", f"predictions=to {odd}/{odd}.csv"]
    assert main(["predict", *words]) == 0
    assert len(written(f"to {odd}/{odd}.csv")) == 5


def test_probabilities_ids_and_headings_stay_text(run, command):
    table = orders(60, 0).rename(columns={"order_id": "=id"})
    table["=id"] = [f'@{n},"x"\nz' for n in range(60)]
    table.insert(1, "prediction", np.arange(60) // 2)
    table.to_csv("t.csv", index=False)
    run(f"dataset.path=t.csv {QUICK} model=logistic dataset.groups=[prediction,=id] output=run")
    for _ in range(2):
        assert command("predict run=run dataset.path=t.csv predictions=out.csv")[0] == 0
    with Path("out.csv").open(newline="") as file:
        header, *lines = csv.reader(file)
    assert header[:4] == ["row", "'=id", "input_prediction", "prediction"]
    assert [line[1] for line in lines] == [f"'{each}" for each in table["=id"]]
    shares = written()[["probability_=returned", "probability_kept"]]
    assert shares.sum(axis=1).tolist() == pytest.approx([1] * 60)
    assert ((shares["probability_kept"] > 0.5) == (written()["prediction"] == "kept")).all()


def test_regression_and_ranking_are_scored_by_their_own_figures(run, command):
    table = orders(60, 0)[["size"]].assign(q=np.arange(60) // 6)
    table.assign(grade=np.digitize(np.sin(4 * table["size"]), [-0.5, 0.2])).to_csv(
        "t.csv", index=False
    )
    grades, printed = pd.read_csv("t.csv")["grade"].to_numpy(), {}
    for name, line in {"rmse": "model=svr dataset.ignore=q", "ndcg": "dataset.query=q"}.items():
        run(f"dataset.path=t.csv {QUICK} {line} output={name}")
        out = command(f"predict run={name} dataset.path=t.csv predictions={name}.csv")[1]
        printed[name] = float(re.search(f"{name}=(\\S+)", out)[1])
    errors = written("rmse.csv")["prediction"] - grades
    scores = written("ndcg.csv")["prediction"].to_numpy().reshape(10, 6)
    expected = [np.sqrt(np.mean(errors**2)), ndcg_score(2.0 ** grades.reshape(10, 6) - 1, scores)]
    assert list(printed.values()) == pytest.approx(expected, rel=1e-5)


def test_a_large_file_streams_and_a_late_fault_loses_nothing(predict):
    peaks = []
    lines = orders(1000, 2).drop(columns="fate").to_csv(index=False).splitlines(keepends=True)
    for n_copies in (600, 1800):
        Path("new.csv").write_text(lines[0] + "".join(lines[1:]) * n_copies)
        tracemalloc.start()
        assert predict("threads=2")[0] == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
    table = pd.read_csv("out.csv", usecols=["row", "decision"], engine="pyarrow")
    assert np.array_equal(table["row"], np.arange(2, 1_800_002))
    assert np.allclose(table["decision"], np.tile(table["decision"][:1000], 1800))

    size = Path("out.csv").stat().st_size
    with Path("new.csv").open("a") as file:
        file.write("1,heavy,red\n")
    status, _, errors = predict("threads=2")
    assert (status, "heavy" in errors, Path("out.csv").stat().st_size) == (2, True, size)
    assert sorted(path.name for path in Path().iterdir()) == ["new.csv", "out.csv"]


def test_a_damaged_model_in_mlflow_is_named_by_its_run(predict, run, store):
    result = run(f"dataset.path=new.csv {QUICK}")
    store.client.log_text(result.run_id, json.dumps({}), "model/model.json")
    status, _, errors = predict(f"run={result.run_id}")
    assert (status, f"MLflow run {result.run_id}" in errors) == (2, True)
