"""What the jobs yield, and the arithmetic on it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from benchmarks.answers import Verdict
from benchmarks.timing import Timing, fastest


@dataclass(frozen=True)
class Table:
    """A title, and the targets for the geometric mean of its ratios and for the worst one."""

    title: str
    mean: float | None = None
    worst: float | None = None

    def standing(self, rows: Sequence["Race"]) -> list["Figure"]:
        rated = [row for row in rows if math.isfinite(row.ratio)]
        if not rated:
            return []
        mean, worst = geometric_mean(r.ratio for r in rated), min(rated, key=lambda r: r.ratio)
        return [
            Figure(self, f"Geometric mean of {len(rated)}", mean, self.mean),
            Figure(self, f"Worst row ({worst.label})", worst.ratio, self.worst),
        ]


@dataclass(frozen=True)
class Race:
    """svmlab's timing, then its peers'."""

    table: Table
    name: str
    timings: Mapping[str, Timing]
    verdict: Verdict

    @property
    def label(self) -> str:
        return self.name

    @property
    def ratio(self) -> float:
        """The fastest peer's seconds over svmlab's. Without a peer it is not finite."""
        peers = (timing for who, timing in self.timings.items() if who != "svmlab")
        return fastest(peers) / self.timings["svmlab"].seconds


@dataclass(frozen=True)
class Feature(Race):
    """One size of a feature, which shares a line with its other size.

    `routes` are svmlab's timings through the library and the command. The ratio is of one of them.
    """

    size: str
    n_rows: int
    routes: Mapping[str, Timing]

    @property
    def label(self) -> str:
        return f"`{self.name}`, {self.size}"

    @property
    def peer(self) -> str | None:
        """The fastest. A stopped one counts only if all were."""
        peers = {w: t for w, t in self.timings.items() if w != "svmlab" and not t.failed}
        order = {w: (t.mark == ">", t.seconds) for w, t in peers.items()}
        return min(order, key=order.__getitem__, default=None)

    @property
    def ratio(self) -> float:
        """Where every peer was stopped, it is at least this."""
        theirs = self.timings[self.peer].seconds if self.peer else math.inf
        return theirs / self.timings["svmlab"].seconds


@dataclass(frozen=True)
class Figure:
    """One measured value, which should reach its target, or with `at_most` stay within it."""

    table: Table
    name: str
    value: float
    target: float | None
    at_most: bool = False
    detail: str = ""

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        return self.value <= self.target if self.at_most else self.value >= self.target


def is_sound(row: Race | Figure) -> bool:
    """Nothing failed or disagreed. A missed target is a result, not a fault."""
    if isinstance(row, Feature) and any(timing.failed for timing in row.routes.values()):
        return False
    return bool(row.verdict.agrees) if isinstance(row, Race) else not math.isnan(row.value)
