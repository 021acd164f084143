"""A search that is given its journal again repeats no finished work, and ends the same."""

import json
import os
import resource
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from sklearn.model_selection import KFold

from scale.sweeps import SEARCHES, X, assert_same, lines, run, y
from svmlab import SVC, SweepCV
from svmlab.search import scheduler
from svmlab.search.chain import Chain
from svmlab.search.fingerprint import fingerprint


@pytest.fixture
def work(monkeypatch):
    """How many chains and lone fits were started."""
    counts = Counter()

    def counted(function):
        def call(*arguments):
            counts["pieces"] += 1
            return function(*arguments)

        return call

    monkeypatch.setattr(Chain, "run", counted(Chain.run))
    monkeypatch.setattr(scheduler, "fit_alone", counted(scheduler.fit_alone))
    return lambda: counts.pop("pieces", 0)


def interrupt_after(n_cells):
    calls = iter(range(n_cells))

    def progress(done, total):
        if next(calls, None) is None:
            raise KeyboardInterrupt

    return progress


@pytest.mark.parametrize("name", SEARCHES)
def test_an_interrupted_search_does_each_piece_once(name, tmp_path, work):
    expected = run(name)
    n_pieces, n_cells = work(), 3 * len(expected.trials_)
    for stop in (0, n_cells // 4, n_cells // 2):
        with pytest.raises(KeyboardInterrupt):
            run(name, journal=tmp_path, progress=interrupt_after(stop))
    before = work()
    assert 0 < before < n_pieces
    assert_same(run(name, journal=tmp_path, n_jobs=2), expected)
    assert before + work() == n_pieces == len(lines(tmp_path))
    assert_same(run(name, journal=tmp_path), expected)
    assert work() == 0


def test_damage_costs_only_the_lines_that_it_touches(tmp_path, work):
    expected = run("grid", journal=tmp_path)
    [path], whole, rng = tmp_path.iterdir(), lines(tmp_path), np.random.default_rng(0)
    assert all(json.loads(line) for line in whole)
    content = path.read_bytes()
    for place in rng.integers(len(content), size=6):
        flipped = content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]
        for damaged in (content[:place], flipped, content[:place] + bytes(50)):
            path.write_bytes(damaged)
            n_lost, _ = len(set(whole) - set(damaged.splitlines())), work()
            assert_same(run("grid", journal=tmp_path), expected)
            assert work() == n_lost
            run("grid", journal=tmp_path)
            assert work() == 0


def test_a_full_disk_loses_neither_the_search_nor_earlier_chains(tmp_path, work):
    expected = run("grid")
    n_pieces, limits = work(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, limits[1]))
    try:
        with pytest.warns(UserWarning, match="journal in .* is incomplete"):
            found = run("grid", journal=tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_same(found, expected)
    n_kept, _ = len(lines(tmp_path)) - 1, work()
    assert n_kept > 0
    assert_same(run("grid", journal=tmp_path), expected)
    assert work() == n_pieces - n_kept


def scaled(factor):
    return lambda model, X, y, sample_weight=None: factor * model.score(X, y)


def nudged(values):
    return np.concatenate([values[:-1], values[:1]])


CHANGES = {
    "a row": {"X": nudged(X)},
    "a label": {"y": np.append(y[:-1], (y[-1] + 1) % 3)},
    "weights": {"fit": {"sample_weight": np.full(len(y), 2.0)}},
    "folds": {"cv": KFold(2, shuffle=True, random_state=1)},
    "a setting": {"estimator": SVC(tol=1e-4)},
    "the grid": {"param_grid": {"C": [1, 3]}},
    "a scorer's closure": {"scoring": scaled(2)},
    "training scores": {"return_train_score": True},
}


def sweep_with(journal, X=X, y=y, fit=None, **changes):
    given = {"estimator": SVC(), "param_grid": {"C": [1, 2]}, "cv": 2, "scoring": scaled(1)}
    return SweepCV(**given | changes, refit=False, journal=journal).fit(X, y, **fit or {})


@pytest.mark.parametrize("change", CHANGES)
def test_another_search_takes_nothing_from_the_journal(change, tmp_path, work):
    sweep_with(tmp_path)
    sweep_with(tmp_path, **CHANGES[change])
    assert work() == 2 + 2


def test_other_resources_are_the_same_search(tmp_path, work):
    sweep_with(tmp_path)
    estimator = SVC(n_jobs=2, cache_size=77)
    sweep_with(str(tmp_path), np.asfortranarray(X), estimator=estimator, memory=10**8, n_jobs=2)
    assert work() == 2


def test_a_fit_that_failed_is_tried_again(tmp_path, work):
    for n_pieces in (2 + 2, 2):
        with pytest.warns(UserWarning, match="non-finite"), pytest.warns(Warning, match="failed"):
            sweep_with(tmp_path, param_grid={"C": [-1, 1]})
        assert work() == n_pieces


def test_a_search_with_no_fingerprint_still_ends(tmp_path):
    stream = iter(1 for _ in range(9))
    with pytest.warns(UserWarning, match="incomplete: cannot pickle"):
        found = sweep_with(tmp_path, scoring=lambda model, X, y: next(stream))
    assert found.best_score_ == 1


NOTEBOOK = """
from dataclasses import dataclass
power = {power}
@dataclass(frozen=True)
class Mine:
    names: frozenset = frozenset("abcdef")
    def from_base(self, base):
        return [{factor} * each**power for each in base]
"""


def test_a_fingerprint_follows_a_notebook_s_code_and_is_the_same_in_any_process():
    def of(**values):
        space = {"__name__": "__main__"}
        exec(NOTEBOOK.format(**values), space)
        return fingerprint(space["Mine"]())

    assert len({of(power=2, factor=1), of(power=3, factor=1), of(power=2, factor=5)}) == 3
    script = NOTEBOOK.format(power=2, factor=1)
    script += "from svmlab.search.fingerprint import fingerprint\nprint(fingerprint(Mine()))"
    env = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert printed.strip() == of(power=2, factor=1)


def test_an_edited_plugin_is_another_search(tmp_path, plugin, work):
    for factor, n_pieces in [(1, 2), (1, 0), (20, 2)]:
        plugin(factor)
        sweep_with(tmp_path / "journal", estimator=SVC(kernel="traced"))
        assert work() == n_pieces
