"""Whether svmlab's answer is its peers' answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from benchmarks.timing import Timing

# Solvers that stop at the same tolerance can still put a few rows on different sides.
SCORE_TOLERANCE = 0.01
LABEL_TOLERANCE = 0.003
OBJECTIVE_TOLERANCE = 1e-6
VALUE_TOLERANCE = 0.02


@dataclass(frozen=True)
class Verdict:
    agrees: bool
    text: str


Comparison: TypeAlias = Callable[[Any, Mapping[str, Any]], Verdict]


def judge(compare: Comparison, timings: Mapping[str, Timing]) -> Verdict:
    if failed := [who for who, timing in timings.items() if timing.failed]:
        return Verdict(False, f"{', '.join(failed)} failed")
    theirs = {who: timing.answer for who, timing in timings.items() if timing.answer is not None}
    ours = theirs.pop("svmlab", None)
    return compare(ours, theirs) if theirs else Verdict(True, "not compared")


def same_scores(ours: np.ndarray, theirs: Mapping[str, np.ndarray]) -> Verdict:
    """Every cell must match some peer: at extreme widths the peers differ among themselves."""
    gaps = {who: np.abs(ours - scores) for who, scores in theirs.items()}
    nearest = np.fmin.reduce(list(gaps.values()))
    apart = np.flatnonzero(~(nearest <= SCORE_TOLERANCE))
    text = "largest gap: " + ", ".join(f"{gap.max():.4f} ({who})" for who, gap in gaps.items())
    if len(apart):
        text += f"; cells {apart.tolist()} match no peer"
    return Verdict(not len(apart), text)


def same_labels(ours: np.ndarray, theirs: Mapping[str, np.ndarray]) -> Verdict:
    counts = {who: int((ours != labels).sum()) for who, labels in theirs.items()}
    text = ", ".join(f"{count} ({who})" for who, count in counts.items())
    agrees = max(counts.values()) <= LABEL_TOLERANCE * len(ours) + 1
    return Verdict(agrees, f"of {len(ours):,} labels, differing: {text}")


def same_values(
    ours: np.ndarray, theirs: Mapping[str, np.ndarray], tolerance: float = VALUE_TOLERANCE
) -> Verdict:
    """Some peer must be near: the root mean square of the gaps, over the spread of its values."""
    gaps = {
        who: np.sqrt(np.mean(np.square(ours - values))) / (np.std(values) or 1)
        for who, values in theirs.items()
    }
    text = "relative gap: " + ", ".join(f"{gap:.1e} ({who})" for who, gap in gaps.items())
    return Verdict(any(gap <= tolerance for gap in gaps.values()), text)


def no_worse_objective(ours: float, theirs: Mapping[str, float]) -> Verdict:
    best = min(theirs.values())
    return Verdict(ours <= best * (1 + OBJECTIVE_TOLERANCE), f"objective {ours:.7g} to {best:.7g}")
