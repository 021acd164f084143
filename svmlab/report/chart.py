"""Charts as lists of SVG elements. The page's template writes them, and escapes their text.

Importing Matplotlib would add a quarter to the time of a small run.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from svmlab.core.arrays import Floats
from svmlab.report.text import brief

MOST_TICKS = 6
LEFT, RIGHT, TOP, BOTTOM = 58, 16, 8, 40


@dataclass(frozen=True)
class Mark:
    """`tip` appears under the pointer."""

    tag: str
    attributes: dict[str, Any]
    text: str = ""
    tip: str = ""


@dataclass
class Chart:
    title: str
    width: float
    height: float
    marks: list[Mark] = field(default_factory=list)

    def add(self, tag: str, style: str, text: str = "", tip: str = "", **attributes: Any) -> None:
        rounded = {k: round(v, 2) if isinstance(v, float) else v for k, v in attributes.items()}
        self.marks.append(Mark(tag, {"class": style, **rounded}, text, tip))

    def name_axes(self, across: str, up: str, middle_x: float, middle_y: float) -> None:
        self.add("text", "name", across, x=middle_x, y=self.height - 5)
        self.add("text", "name", up, transform=f"translate(11 {middle_y:.0f}) rotate(-90)")


@dataclass(frozen=True)
class Scale:
    """With `log`, `low` and `high` are powers of ten."""

    name: str
    low: float
    high: float
    log: bool = False

    @classmethod
    def over(cls, name: str, values: ArrayLike, may_log: bool = False) -> Self:
        """Covers the finite values, with a little room at each end."""
        numbers = np.asarray(values, float)
        numbers = numbers[np.isfinite(numbers)]
        low, high = (numbers.min(), numbers.max()) if numbers.size else (0.0, 1.0)
        if log := bool(may_log and low > 0 and high >= 30 * low):
            low, high = math.log10(low), math.log10(high)
        room = max((high - low) / 25, abs(high) * 1e-9) if high > low else abs(high) / 20 or 1.0
        return cls(name, float(low - room), float(high + room), log)

    def shares(self, values: ArrayLike) -> Floats:
        """How far along the scale each value lies, from 0 to 1."""
        places = np.log10(values) if self.log else np.asarray(values, float)
        return (places - self.low) / (self.high - self.low)

    def ticks(self) -> list[float]:
        least = (self.high - self.low) / MOST_TICKS
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * size for size in (1, 2, 5, 10) if power * size >= least)
        step = math.ceil(least) if self.log else step
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [10.0 ** (k * step) if self.log else k * step for k in multiples]


class Plot(Chart):
    """A chart with two scales. Points that are not finite are left out."""

    def __init__(self, title: str, x: Scale, y: Scale, width: int = 320, height: int = 240) -> None:
        super().__init__(title, width, height)
        self.x, self.y = x, y
        floor, edge = height - BOTTOM, width - RIGHT
        for tick, label in _labelled(x.ticks()):
            at = float(self._across(tick))
            self.add("path", "grid", d=f"M{at:.1f} {TOP}V{floor}")
            self.add("text", "tick", label, x=at, y=floor + 15)
        for tick, label in _labelled(y.ticks()):
            at = float(self._up(tick))
            self.add("path", "grid", d=f"M{LEFT} {at:.1f}H{edge}")
            self.add("text", "tick end", label, x=LEFT - 5, y=at + 4)
        self.add("path", "axis", d=f"M{LEFT} {TOP}V{floor}H{edge}")
        self.name_axes(x.name, y.name, (LEFT + edge) / 2, (TOP + floor) / 2)

    def line(self, style: str, xs: ArrayLike, ys: ArrayLike) -> None:
        self.add("polyline", style, points=" ".join(self._points(xs, ys)))

    def band(self, xs: Floats, lows: Floats, highs: Floats) -> None:
        outline = self._points(np.r_[xs, xs[::-1]], np.r_[lows, highs[::-1]])
        self.add("polygon", "band", points=" ".join(outline))

    def dots(self, style: str, xs: ArrayLike, ys: ArrayLike) -> None:
        """One path of zero-length strokes is far smaller than a circle for each."""
        self.add("path", style, d="".join(f"M{point}h0" for point in self._points(xs, ys)))

    def bars(self, style: str, edges: Floats, heights: Floats) -> None:
        steps = self._points(np.repeat(edges, 2), np.r_[0, np.repeat(heights, 2), 0])
        self.add("polygon", style, points=" ".join(steps))

    def _across(self, values: ArrayLike) -> Floats:
        return LEFT + self.x.shares(values) * (self.width - LEFT - RIGHT)

    def _up(self, values: ArrayLike) -> Floats:
        return TOP + (1 - self.y.shares(values)) * (self.height - TOP - BOTTOM)

    def _points(self, xs: ArrayLike, ys: ArrayLike) -> list[str]:
        pairs = zip(self._across(xs).tolist(), self._up(ys).tolist(), strict=True)
        return [f"{x:.1f},{y:.1f}" for x, y in pairs if math.isfinite(x + y)]


def _labelled(ticks: list[float]) -> Iterable[tuple[float, str]]:
    """With as few digits as state every tick."""
    room = min(np.diff(ticks), default=math.inf) / 100
    fits = (d for d in range(3, 13) if all(abs(float(f"{t:.{d}g}") - t) <= room for t in ticks))
    digits = next(fits, 3)
    return [(tick, brief(tick, digits)) for tick in ticks]
