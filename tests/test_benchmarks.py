"""The benchmark harness compares answers and does its sums. No test here depends on a time."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks import report
from benchmarks.answers import (
    Verdict,
    judge,
    no_worse_objective,
    same_labels,
    same_scores,
    same_values,
)
from benchmarks.options import DEFAULT_DATA, Options
from benchmarks.rows import Feature, Race, Table, is_sound
from benchmarks.timing import Timing, attempt


def test_ratios_use_the_fastest_peer_that_finished() -> None:
    table, agreed = Table("sums", mean=3, worst=3), Verdict(True, "")
    first = {"svmlab": Timing(2), "a": Timing(4), "b": Timing(6)}
    second = {"svmlab": Timing(1), "a": Timing(8), "b": Timing(5, mark=">"), "c": Timing()}
    timings = {"first": first, "second": second, "alone": {"svmlab": Timing(1)}}
    mean, worst = table.standing([Race(table, *row, agreed) for row in timings.items()])
    assert (mean.value, mean.met) == (pytest.approx(4), True)
    assert (worst.value, worst.met) == (2, False)


def test_wrong_answers_and_failures_are_caught() -> None:
    scores = np.array([0.5, 0.9])
    assert same_scores(scores, {"a": scores + 0.001, "b": scores + 0.1}).agrees
    assert not same_scores(scores, {"a": np.array([0.5, 0.8])}).agrees
    assert not same_scores(np.array([0.5, np.nan]), {"a": scores}).agrees
    assert not same_labels(np.zeros(100), {"a": np.zeros(100), "b": np.arange(100) < 5}).agrees
    assert same_values(scores, {"a": scores + 0.001, "b": -scores}).agrees
    assert not same_values(scores, {"a": scores + 0.02}).agrees
    assert no_worse_objective(9, {"a": 10}).agrees
    assert not no_worse_objective(10.01, {"a": 10}).agrees
    assert not judge(same_scores, {"svmlab": Timing(), "a": Timing(1, scores)}).agrees


def test_a_features_sizes_share_a_line_and_a_failed_command_is_a_fault() -> None:
    table, ours = Table("Kernel"), Timing(1, megabytes=200)
    rows = [
        Feature(table, "rbf", {"svmlab": ours, "a": peer}, Verdict(True, ""), size, 9, {"c": route})
        for size, peer, route in (
            ("small", Timing(3), ours),
            ("large", Timing(10, mark=">"), Timing()),
        )
    ]
    assert "| `rbf` | a | 1 (200) | 3 | 3 | failed | > 10 | > 10 | 9 |" in report.section(
        table, rows
    )
    assert [is_sound(row) for row in rows] == [True, False]


def test_every_command_and_reader_has_a_row_in_the_feature_table() -> None:
    from benchmarks.jobs.features import commands, readers
    from svmlab.cli.main import COMMANDS
    from svmlab.data import formats

    assert COMMANDS.keys() <= commands.COMMANDS.keys()
    sources = {path.stem: path.read_text() for path in Path(formats.__path__[0]).glob("*.py")}
    found = {name for name, text in sources.items() if f"def read_{name}(" in text}
    assert {{"delimited": "csv", "workbook": "excel"}.get(n, n) for n in found} == {
        *readers.FORMATS
    }


def hold_memory(watch, who, options):
    watch("large", lambda: np.ones(2**23).sum())
    watch("small", lambda: None)


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's high-water marks")
def test_each_stage_has_its_own_peak_memory() -> None:
    timings = attempt(hold_memory, "svmlab", Options(quick=True))
    assert timings["large"].megabytes - timings["small"].megabytes == pytest.approx(64, abs=8)


@pytest.mark.skipif(not DEFAULT_DATA.is_dir(), reason="needs the benchmark data")
def test_a_quick_fit_agrees_with_libsvm(tmp_path: Path) -> None:
    pytest.importorskip("libsvm")
    path = tmp_path / "rows.json"
    words = ["fit", "predict", "--quick", "--only", "pendigits", "--peers", "libsvm"]
    command = [sys.executable, "-m", "benchmarks", *words, "--json", str(path)]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "NOT A MEASUREMENT" in done.stdout
    fit, predict = json.loads(path.read_text())["rows"]
    for row in (fit, predict):
        times = row["times"]
        assert row["sound"]
        assert "(libsvm)" in row["answers"]
        assert row["ratio"] == times["libsvm"]["seconds"] / times["svmlab"]["seconds"]
