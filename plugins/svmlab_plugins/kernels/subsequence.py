"""The gap-weighted subsequence kernel on strings."""

from dataclasses import dataclass
from functools import partial
from typing import final

import numpy as np

from svmlab.core.arrays import Floats, Indices, Rows
from svmlab.core.axis import Axis
from svmlab.core.compiled import compiled
from svmlab.core.input_kinds import Input
from svmlab.core.kernel import PreparedKernel
from svmlab.core.points import Points
from svmlab.registry import register
from svmlab_plugins.kernels.checks import check_count, check_flag, check_share
from svmlab_plugins.kernels.counted import Bags, Counted
from svmlab_plugins.kernels.normalised import finished
from svmlab_plugins.kernels.runs import starts_of
from svmlab_plugins.kernels.subsequence_matching import Texts, check_lengths

LONGEST = 20
FEW_CHARACTERS, MANY_CHARACTERS = 30_000, 150_000
# The most subsequences that may be listed: of the alphabet, and of all the strings together.
MOST_WORDS, MOST_LISTED = 2**16, 2**23
# Listing a subsequence costs as much as multiplying it against this many rows.
LISTING_ROWS = 500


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
        check_lengths(X)

    def points(self, X: Rows, balanced: bool) -> Points:
        """With a small alphabet or `k`, a list of each string's subsequences is far cheaper."""
        k, n, letters = int(self.k), len(X), list(map(set, X))
        alphabet, n_listed = set().union(*letters), sum(len(own) ** k for own in letters)
        is_cheaper = n_listed * (n + LISTING_ROWS) <= k * sum(map(len, X)) ** 2 // 2
        if is_cheaper and len(alphabet) ** k <= MOST_WORDS and n_listed <= MOST_LISTED:
            codes = np.array(sorted(map(ord, alphabet)), np.uint32)
            return Counted.of(partial(self._listed, codes), self.normalise, X)
        return finished(Texts.of(k, float(self.decay), X), self.normalise)

    def _listed(self, alphabet: Indices, X: Rows) -> Bags:
        """A subsequence's key is its letters, read as a number. Those with a letter from outside
        the alphabet match nothing, so one last entry stands for them all, in K(x, x)."""
        texts = Texts.of(int(self.k), float(self.decay), X)
        is_known, digits = np.isin(texts.codes, alphabet), np.searchsorted(alphabet, texts.codes)
        keys, values = [], []
        for row in range(len(texts)):
            own = slice(*texts.starts[row : row + 2])
            letters = np.unique(digits[own][is_known[own]])
            edges = starts_of(len(letters) ** np.arange(texts.k + 1))
            sums, words = np.zeros(edges[-1]), np.zeros(1, int)
            ranks = np.where(is_known[own], np.searchsorted(letters, digits[own]), -1)
            _sum_subsequences(ranks, texts.decay, edges, sums)
            for _ in range(texts.k):
                words = np.add.outer(words * len(alphabet), letters).ravel()
            found = sums[edges[-2] :] * texts.decay**texts.k
            if not is_known[own].all():
                rest = texts.take(slice(row, row + 1)).diagonal()[0] - found @ found
                words, found = np.append(words, -1), np.append(found, max(rest, 0) ** 0.5)
            keys.append(words)
            values.append(found)
        return Bags(np.concatenate(keys), np.concatenate(values), starts_of(list(map(len, keys))))


@compiled
def _sum_subsequences(ranks: Indices, decay: float, edges: Indices, sums: Floats) -> None:
    """From edges[l], each word of l letters has the sum of its occurrences, times `decay` for
    each character skipped. For the longest, those after the end cost nothing."""
    longest, sums[0] = len(edges) - 2, 1.0
    for rank in ranks:
        for length in range(longest, 0, -1):
            shorter = sums[edges[length - 1] : edges[length]]
            own = sums[edges[length] : edges[length + 1]]
            for t in range(len(own) if length < longest else 0):
                own[t] *= decay
            for t in range(len(shorter) if rank >= 0 else 0):
                own[rank * len(shorter) + t] += shorter[t]
