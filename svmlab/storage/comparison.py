"""Ranking stored runs. Only runs that were tested on the same rows are ranked together."""

import hashlib
import math
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from scipy.special import ndtri

from svmlab.core.errors import UserError
from svmlab.storage.held_out import read_held_out
from svmlab.storage.stored_run import PLACE_KEYS, StoredRun
from svmlab.study.answer import SHARES, Judge
from svmlab.study.intervals import UPPER_QUANTILE, Interval
from svmlab.study.scores import SCORERS, is_loss, metric_name
from svmlab.study.target import Target

COLUMNS = [
    *("data", "rank", "run", "metric", "score", "score_low", "score_high"),
    *("gap", "gap_low", "gap_high", "gap_is", "n_support", "seconds", "run_id"),
]
# Solvers that reach one optimum differ by less.
TIE_DIGITS = 9


@dataclass(frozen=True, eq=False)
class Comparison:
    """`table` has COLUMNS. `untested` are runs that held no rows out."""

    table: pd.DataFrame
    untested: list[StoredRun]

    def mean_ranks(self) -> pd.Series:
        """Of the settings that ran once on every data set, and among those alone."""
        once = self.table.drop_duplicates(["data", "run"], keep=False)
        ranks = once.pivot(index="run", columns="data", values="rank")
        complete = ranks.reindex(columns=self.table["data"].unique()).dropna()
        if min(complete.shape) < 2:
            return pd.Series(dtype=float)
        return complete.rank().mean(axis=1).sort_values(kind="stable")


def compare_runs(runs: Sequence[StoredRun]) -> Comparison:
    blocks: dict[bytes, list[StoredRun]] = defaultdict(list)
    for run in runs:
        if run.test is not None:
            blocks[_test_key(run)].append(run)
    if not blocks:
        raise UserError("None of these runs held rows out, so there are no scores to compare.")
    within = set().union(*map(_varying, blocks.values()))
    between = _varying(runs) - within - {"dataset", "dataset.path"}
    rows, titles = [], Counter[str]()
    for block in blocks.values():
        title = f"{block[0].params.get('dataset')} {_label(block[0], between)}".strip()
        titles[title] += 1
        title += f" ({titles[title]})" if titles[title] > 1 else ""
        rows += [{"data": title, **row} for row in _ranked(block, within)]
    return Comparison(pd.DataFrame(rows, columns=COLUMNS), [r for r in runs if r.test is None])


def _test_key(run: StoredRun) -> bytes:
    """Equal for runs with the same data, target, held-out rows, weights and `dataset.groups`."""
    assert run.test is not None
    said = read_held_out(run.folder)
    digest = hashlib.sha256(repr((run.data_sha256, run.test.target, run.test.groups)).encode())
    for array in (said.numbers, said.y, said.weights):
        digest.update(array.astype(float).tobytes())
    return digest.digest()


def _ranked(block: list[StoredRun], keys: set[str]) -> Iterator[dict[str, Any]]:
    judge, scorer = _judge(block)
    metric, sign = metric_name(scorer), 1 if is_loss(scorer) else -1
    scores = pd.Series([run.metrics[f"test_{metric}"] for run in block], dtype=float)
    ranks = (sign * scores / (scores.abs().max() or 1)).round(TIE_DIGITS).rank(method="min")
    order = ranks.sort_values(kind="stable").index
    best = read_held_out(block[order[0]].folder)
    for place in order:
        run, gap = block[place], Interval(0.0)
        if place != order[0]:
            gap = judge.lead(metric, best, read_held_out(run.folder))
        if metric == "rmse" and gap.is_known:
            # The lead is in squared errors, and a^2 - b^2 = (a - b)(a + b).
            total = (scores[place] + scores[order[0]]) or 1.0
            gap = Interval(gap.value / total, gap.low / total, gap.high / total)
        seconds = (run.metrics.get(f"{stage}_seconds", 0.0) for stage in ("tuning", "fit"))
        yield {
            "rank": ranks[place],
            "run": _label(run, keys) or "defaults",
            "metric": f"test_{metric}",
            "score": scores[place],
            "score_low": run.metrics.get(f"test_{metric}_low"),
            "score_high": run.metrics.get(f"test_{metric}_high"),
            "gap": gap.value,
            "gap_low": gap.low,
            "gap_high": gap.high,
            "gap_is": "best" if ranks[place] == 1 else _verdict(gap, len(block)),
            "n_support": run.metrics.get("n_support"),
            "seconds": sum(seconds),
            "run_id": run.run_id,
        }


def _judge(block: list[StoredRun]) -> tuple[Judge, str]:
    """By the scorer that every run was given, or else by the task's own."""
    tests = [run.test for run in block if run.test is not None]
    target, scorers = Target.from_state(tests[0].target), {test.scorer for test in tests}
    chosen = scorers.pop() if len(scorers) == 1 else None
    for scorer in filter(None, (chosen, *SCORERS[target.task], *SHARES)):
        if all(f"test_{metric_name(scorer)}" in run.metrics for run in block):
            return Judge(target, scorer, seed=0), scorer
    raise UserError(f"The runs on {block[0].params.get('dataset')} share no held-out score.")


def _verdict(gap: Interval, n_runs: int) -> str:
    """Any run might have come first, so a real gap must stand up to a test of every pair."""
    if not gap.is_known:
        return "unclear"
    if gap.low <= 0:
        return "noise"
    widening = ndtri(1 - (1 - UPPER_QUANTILE) / math.comb(n_runs, 2)) / ndtri(UPPER_QUANTILE)
    return "real" if gap.value > widening * (gap.value - gap.low) else "unclear"


def _settings(run: StoredRun) -> dict[str, str]:
    """The KEY=VALUE words of its command."""
    try:
        words = [word.partition("=") for word in shlex.split(run.command)]
    except ValueError:
        raise UserError(f"The command that {run.folder} records is damaged.") from None
    return {key: text for key, equals, text in words if equals and not key.startswith(PLACE_KEYS)}


def _varying(runs: Sequence[StoredRun]) -> set[str]:
    settings = [_settings(run) for run in runs]
    return {key for key in set().union(*settings) if len({s.get(key) for s in settings}) > 1}


def _label(run: StoredRun, keys: set[str]) -> str:
    return " ".join(f"{key}={text}" for key, text in _settings(run).items() if key in keys)
