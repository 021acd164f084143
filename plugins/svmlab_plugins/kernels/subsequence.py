"""The gap-weighted subsequence kernel on strings."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, final

import numpy as np

from svmlab.core.arrays import Floats, Indices, Rows, tiles
from svmlab.core.axis import Axis
from svmlab.core.compiled import compiled, inner
from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.core.kernel import PreparedKernel
from svmlab.core.normalised import finished
from svmlab.core.points import Points
from svmlab.core.workers import checkpoint
from svmlab.registry import register
from svmlab_plugins.kernels.checks import check_count, check_flag, check_share
from svmlab_plugins.kernels.hashing import characters

LONGEST, MOST_CHARACTERS = 20, 50_000
# The recurrence runs along a string, so vector instructions run across this many strings.
LANES = 32
NO_CHARACTER = np.iinfo(np.uint32).max
CELLS_PER_CALL = 2**27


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
        return (
            Axis("k", (2, 3, 4), limits=(1, 10), whole=True),
            Axis("decay", (0.25, 0.5), limits=(0.1, 1)),
        )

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
        return np.array([self._against([own], own[:, None].copy())[0, 0] for own in self.codes])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.k, self.decay, self.codes)

    def _against(self, texts: Any, woven: Indices) -> Floats:
        """K between each text and each column of `woven`."""
        lanes, flat = woven.shape[1], woven.ravel()
        out, tables = np.empty((len(texts), lanes)), np.empty((self.k + 2, len(flat) + lanes))
        step = max(1, CELLS_PER_CALL // tables.size)
        for text, line in zip(texts, out, strict=True):
            for first in range(0, max(len(text), 1), step):
                checkpoint()
                _advance(text[first : first + step], first == 0, flat, self.decay, tables, line)
        return out * self.decay ** (2 * self.k)

    def _bundles(self, columns: slice) -> list[tuple[Indices, Indices]]:
        """Strings of like length: their places among these columns, and their codes side by side."""
        if (key := (columns.start, columns.stop)) not in self._woven:
            codes = self.codes[columns]
            order = np.argsort([len(own) for own in codes], kind="stable")
            groups = [order[some] for some in tiles(len(order), LANES)]
            self._woven[key] = [(members, _woven(codes[members])) for members in groups]
        return self._woven[key]

    @cached_property
    def _woven(self) -> dict[tuple[int, int], list[tuple[Indices, Indices]]]:
        return {}


def _coded(texts: Rows) -> Rows:
    if (longest := max(map(len, texts))) > MOST_CHARACTERS:
        raise UserError(
            f"A string has {longest:,} characters, and kernel=subsequence takes at most "
            f"{MOST_CHARACTERS:,}: its time grows with their square. Use kernel=spectrum."
        )
    codes, edges = characters(texts)
    return np.fromiter(np.split(codes.copy(), edges[1:-1]), object, len(texts))


def _woven(codes: Rows) -> Indices:
    """The last string is the longest."""
    woven = np.full((len(codes[-1]), LANES), NO_CHARACTER, np.uint32)
    for lane, own in enumerate(codes):
        woven[: len(own), lane] = own
    return woven


@compiled
def _advance(
    text: Indices, fresh: bool, woven: Indices, decay: float, tables: Floats, out: Floats
) -> None:
    """Read more of one text, and put its sum so far against each lane in `out`.

    Table l, below k, sums the common subsequences of l characters that end before each place of
    `woven`, times `decay` for every character skipped in either string. Table k sums the whole
    ones that end at each place, and the last is room for a running sum.
    """
    k, lanes = len(tables) - 2, len(out)
    whole, run = tables[k], tables[k + 1]
    for level in range(k + 2 if fresh else 0):
        table = tables[level]
        for t in range(len(table)):
            table[t] = level == 0
    for code in text:
        shorter = tables[k - 1]
        for t in range(len(woven)):
            whole[t] += shorter[t] * (woven[t] == code)
        for level in range(k - 1, 0, -1):
            _extend(code, woven, decay, tables[level - 1], run, tables[level][lanes:], run[lanes:])
    for lane in range(lanes):
        out[lane] = 0.0
    for first in range(0, len(woven), lanes):
        part = whole[first:]
        for lane in range(lanes):
            out[lane] += part[lane]


@inner
def _extend(
    code: int,
    woven: Indices,
    decay: float,
    shorter: Floats,
    run: Floats,
    next_table: Floats,
    next_run: Floats,
) -> None:
    for t in range(len(woven)):
        total = decay * run[t] + shorter[t] * (woven[t] == code)
        next_run[t] = total
        next_table[t] = decay * next_table[t] + total
