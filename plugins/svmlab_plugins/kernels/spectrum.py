"""The spectrum kernel on strings."""

from dataclasses import dataclass
from typing import final

import numpy as np

from svmlab.core.arrays import Indices, Rows
from svmlab.core.axis import Axis
from svmlab.core.compiled import compiled
from svmlab.core.input_kinds import Input
from svmlab.core.kernel import PreparedKernel
from svmlab.core.points import Points
from svmlab.registry import register
from svmlab_plugins.kernels.checks import check_count, check_flag
from svmlab_plugins.kernels.counted import Bags, Counted
from svmlab_plugins.kernels.hashing import NO_KEY, extended
from svmlab_plugins.kernels.runs import characters, starts_of

LONGEST = 100


@register("spectrum")
@final
@dataclass(frozen=True)
class Spectrum(PreparedKernel):
    """On strings: the number of pairs of equal substrings of k characters.

    `blended` counts every length from 1 to k.
    """

    k: int = 3
    blended: bool = False
    normalise: bool = True

    input = Input.STRINGS
    positive_semidefinite = True

    def __post_init__(self) -> None:
        check_count("kernel.k", self.k, LONGEST)
        check_flag("kernel.blended", self.blended)
        check_flag("kernel.normalise", self.normalise)

    def axes(self, X: Rows) -> tuple[Axis, ...]:
        return (Axis("k", (2, 3, 4, 5), limits=(1, 12), whole=True),)

    def points(self, X: Rows, balanced: bool) -> Points:
        return Counted.of(self._substrings, self.normalise, X)

    def _substrings(self, texts: Rows) -> Bags:
        codes, edges = characters(texts)
        shortest, lengths = 1 if self.blended else int(self.k), np.diff(edges)
        starts = starts_of(sum(np.maximum(lengths - k + 1, 0) for k in range(shortest, self.k + 1)))
        keys = np.empty(starts[-1], np.uint64)
        _substring_keys(codes, edges, shortest, int(self.k), keys)
        return Bags(keys, np.ones(len(keys)), starts)


@compiled
def _substring_keys(
    codes: Indices, edges: Indices, shortest: int, longest: int, keys: Indices
) -> None:
    filled = 0
    for row in range(len(edges) - 1):
        text = codes[edges[row] : edges[row + 1]]
        for first in range(len(text)):
            key = NO_KEY
            for length in range(1, min(longest, len(text) - first) + 1):
                key = extended(key, text[first + length - 1])
                if length >= shortest:
                    keys[filled] = key
                    filled += 1
