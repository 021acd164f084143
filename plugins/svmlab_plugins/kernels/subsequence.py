"""The gap-weighted subsequence kernel on strings."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, final

import numpy as np

from svmlab.core.arrays import Floats, Indices, Rows, tiles
from svmlab.core.axis import Axis
from svmlab.core.errors import RowError
from svmlab.core.input_kinds import Input
from svmlab.core.kernel import PreparedKernel
from svmlab.core.normalised import finished
from svmlab.core.points import Points
from svmlab.core.workers import checkpoint
from svmlab.registry import register
from svmlab_plugins.kernels.checks import check_count, check_flag, check_share
from svmlab_plugins.kernels.hashing import characters
from svmlab_plugins.kernels.lanes import LANES, advance, aligned

LONGEST, MOST_CHARACTERS = 20, 50_000
FEW_CHARACTERS, MANY_CHARACTERS = 30_000, 150_000
NO_CHARACTER = np.iinfo(np.uint32).max
CELLS_PER_CALL = 2**28


@register("subsequence")
@final
@dataclass(frozen=True)
class Subsequence(PreparedKernel):
    """On strings: shared subsequences of k characters, each times `decay` for all that it spans."""

    k: int = 3
    decay: float = 0.5
    normalise: bool = True

    input = Input.STRINGS
    positive_semidefinite = True

    def __post_init__(self) -> None:
        check_count("kernel.k", self.k, LONGEST)
        check_share("kernel.decay", self.decay)
        check_flag("kernel.normalise", self.normalise)

    def axes(self, X: Rows) -> tuple[Axis, ...]:
        """A matrix costs k times the square of all the characters, so more text gets fewer."""
        size = sum(map(len, X))
        if size > MANY_CHARACTERS:
            return (Axis("k", (2, 3), limits=(2, 3), whole=True),)
        length = Axis("k", (2, 3, 4), limits=(1, 10), whole=True)
        decay = Axis("decay", (0.2, 0.4, 0.8), limits=(0.1, 1))
        return (length,) if size > FEW_CHARACTERS else (length, decay)

    def check_rows(self, X: Rows) -> None:
        _check_lengths(X)

    def points(self, X: Rows, balanced: bool) -> Points:
        return finished(Texts(int(self.k), float(self.decay), _coded(X)), self.normalise)


@final
@dataclass(frozen=True, eq=False)
class Texts(Points):
    """`codes` holds an array of code points for each string."""

    k: int
    decay: float
    codes: Rows

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Indices | slice) -> Self:
        return replace(self, codes=self.codes[rows])

    def place(self, X: Rows) -> Self:
        return replace(self, codes=_coded(X))

    def base(self, others: Self, columns: slice) -> Floats:
        bundles = others._bundles(columns)
        out = np.empty((len(self), sum(len(members) for members, _ in bundles)))
        for members, woven in bundles:
            out[:, members] = self._against(self.codes, woven)[:, : len(members)]
        return out

    def diagonal(self) -> Floats:
        return np.array([self._against([own], _woven([own]))[0, 0] for own in self.codes])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.k, self.decay, self.codes)

    def _against(self, texts: Any, woven: Indices) -> Floats:
        """K between each text and each column of `woven`."""
        out, tables = np.zeros((len(texts), LANES)), aligned((self.k - 1, len(woven) + 1, LANES))
        step = max(1, CELLS_PER_CALL // (self.k * woven.size + 1))
        for text, totals in zip(texts, out, strict=True):
            tables.fill(0)
            for first in range(0, len(text), step):
                checkpoint()
                advance(text[first : first + step], woven, self.decay, tables, totals)
        return out * self.decay ** (2 * self.k)

    def _bundles(self, columns: slice) -> list[tuple[Indices, Indices]]:
        """Strings of like length: their places in these columns, and their codes side by side."""
        if (key := (columns.start, columns.stop)) not in self._woven:
            codes = self.codes[columns]
            order = np.argsort([len(own) for own in codes], kind="stable")
            groups = [order[some] for some in tiles(len(order), LANES)]
            self._woven[key] = [(members, _woven(codes[members])) for members in groups]
        return self._woven[key]

    @cached_property
    def _woven(self) -> dict[tuple[int, int], list[tuple[Indices, Indices]]]:
        return {}


def _check_lengths(texts: Rows) -> None:
    lengths = list(map(len, texts))
    if (longest := max(lengths)) > MOST_CHARACTERS:
        raise RowError(
            f"A string has {longest:,} characters, and kernel=subsequence takes at most "
            f"{MOST_CHARACTERS:,}: its time grows with their square. Use kernel=spectrum.",
            lengths.index(longest),
        )


def _coded(texts: Rows) -> Rows:
    _check_lengths(texts)
    codes, edges = characters(texts)
    return np.fromiter(np.split(codes.copy(), edges[1:-1]), object, len(texts))


def _woven(codes: Rows) -> Indices:
    """The last string is the longest."""
    woven = np.full((len(codes[-1]), LANES), NO_CHARACTER, np.uint32)
    for lane, own in enumerate(codes):
        woven[: len(own), lane] = own
    return woven
