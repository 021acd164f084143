"""Counting the fragments that trees share: K is the sum of delta(a, b) over all pairs of nodes.

Trees repeat their subtrees. So each node on the left meets each distinct subtree on the right
once, and only those whose root can match it. The result goes to every tree with that subtree.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, final

import numpy as np

from svmlab.core.arrays import Floats, Indices, Rows
from svmlab.core.compiled import compiled, inlined
from svmlab.core.points import Points
from svmlab.core.workers import checkpoint
from svmlab_plugins.kernels.brackets import LABEL, PRODUCTION, SUBTREE, Forest
from svmlab_plugins.kernels.runs import starts_of

# One tree's deltas against a run of columns. With more, the run is halved.
MOST_DELTAS = 2**22
DELTAS_PER_CALL = 2**22


class Rule(NamedTuple):
    """How delta is built. Between whole productions, each pair of children gives a factor:
    `stop` plus its delta where their productions match, and `mismatch` where they do not.
    """

    partial: bool
    decay: float
    mu: float
    leaf_weight: float
    stop: float
    mismatch: float


class Subtrees(NamedTuple):
    """A forest's distinct subtrees, sorted by the key that a match needs.

    Subtree s has children[child_starts[s]:child_starts[s + 1]], the last one first. It occurs in
    the trees owners[owner_starts[s]:owner_starts[s + 1]], once for each time.
    """

    keys: Indices
    children: Indices
    child_starts: Indices
    owners: Indices
    owner_starts: Indices

    @classmethod
    def of(cls, forest: Forest, key: int) -> Self:
        order = np.argsort(forest.keys[:, SUBTREE])
        order = order[np.argsort(forest.keys[order, key], kind="stable")]
        whole = forest.keys[order, SUBTREE]
        is_new = np.concatenate([[True], whole[1:] != whole[:-1]])
        numbers, examples = np.empty(len(order), np.int64), order[is_new]
        numbers[order] = np.cumsum(is_new) - 1
        child_starts = starts_of(forest.n_children[examples])
        children = np.empty(child_starts[-1], np.int64)
        _list_children(forest, examples, numbers, children)
        counts = np.diff(forest.starts)
        owners = np.repeat(np.arange(len(counts), dtype=np.uint32), counts)[order]
        owner_starts = np.append(np.flatnonzero(is_new), len(order))
        return cls(forest.keys[examples, key], children, child_starts, owners, owner_starts)


class Work(NamedTuple):
    """Left node a can match places[a + 1] - places[a] subtrees, from number lows[a] on.

    Its deltas start at places[a] - origin, where `origin` is the place of its tree's first node.
    """

    lows: Indices
    places: Indices
    deltas: Floats
    line: Floats


@final
@dataclass(frozen=True, eq=False)
class Trees(Points):
    """Parsed trees. Their base matrix is K itself, before it is normalised."""

    rule: Rule
    forest: Forest

    def __len__(self) -> int:
        return len(self.forest.starts) - 1

    def take(self, rows: Indices | slice) -> Self:
        return replace(self, forest=self.forest.take(rows))

    def place(self, X: Rows) -> Self:
        return replace(self, forest=Forest.parse(X))

    def base(self, others: Self, columns: slice) -> Floats:
        first, last, _ = columns.indices(len(others))
        out = np.zeros((len(self), last - first))
        if not out.size:
            return out
        right, forest = others._subtrees(first, last), self.forest
        keys = forest.keys[:, self._key]
        lows, highs = (np.searchsorted(right.keys, keys, side) for side in ("left", "right"))
        places = starts_of(highs - lows)
        most = int(np.diff(places[forest.starts]).max())
        if most > MOST_DELTAS and last - first > 1:
            middle = (first + last) // 2
            halves = slice(first, middle), slice(middle, last)
            return np.hstack([self.base(others, half) for half in halves])
        work = Work(lows, places, np.empty(most), np.empty(np.diff(right.child_starts).max()))
        step = max(1, DELTAS_PER_CALL // max(most, 1))
        for row in range(0, len(self), step):
            checkpoint()
            own = forest._replace(starts=forest.starts[row : row + step + 1])
            _match(self.rule, own, right, work, out[row : row + step])
        return out

    def diagonal(self) -> Floats:
        """With each tree's keys made its own, every tree meets itself alone."""
        forest, salts = self.forest, np.arange(len(self), dtype=np.uint64)
        keys = forest.keys + np.repeat(salts, np.diff(forest.starts))[:, None]
        apart = replace(self, forest=forest._replace(keys=keys))
        runs = (apart.take(slice(first, first + 256)) for first in range(0, len(self), 256))
        return np.concatenate([np.empty(0), *(r.base(r, slice(None)).diagonal() for r in runs)])

    @property
    def tile_width(self) -> int:
        # The more trees in a tile, the more subtrees they share.
        return 8192

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.rule, self.forest)

    @property
    def _key(self) -> int:
        return LABEL if self.rule.partial else PRODUCTION

    def _subtrees(self, first: int, last: int) -> Subtrees:
        if (first, last) not in self._indexed:
            some = self.forest.take(slice(first, last))
            self._indexed[first, last] = Subtrees.of(some, self._key)
        return self._indexed[first, last]

    @cached_property
    def _indexed(self) -> dict[tuple[int, int], Subtrees]:
        return {}


@compiled
def _list_children(forest: Forest, nodes: Indices, numbers: Indices, out: Indices) -> None:
    filled = 0
    for node in nodes:
        child = node - 1
        for _ in range(forest.n_children[node]):
            out[filled] = numbers[child]
            child, filled = child - forest.sizes[child], filled + 1


@compiled
def _match(rule: Rule, left: Forest, right: Subtrees, work: Work, out: Floats) -> None:
    lows, places, deltas, _ = work
    for row in range(len(out)):
        target, origin = out[row], places[left.starts[row]]
        for node in range(left.starts[row], left.starts[row + 1]):
            for rank in range(places[node + 1] - places[node]):
                other = lows[node] + rank
                children = right.children[right.child_starts[other] : right.child_starts[other + 1]]
                if rule.partial:
                    delta = _partial(rule, left, node, children, work, origin)
                else:
                    delta = _whole(rule, left, node, children, work, origin)
                deltas[places[node] - origin + rank] = delta
                for entry in range(right.owner_starts[other], right.owner_starts[other + 1]):
                    target[right.owners[np.uint64(entry)]] += delta


@inlined
def _whole(
    rule: Rule, left: Forest, node: int, children: Indices, work: Work, origin: int
) -> float:
    """Delta for two nodes with the same production."""
    lows, places, deltas, _ = work
    delta, child = rule.decay if len(children) else rule.decay * rule.leaf_weight, node - 1
    for other in children:
        rank = other - lows[child]
        if not 0 <= rank < places[child + 1] - places[child]:
            delta *= rule.mismatch
        elif left.n_children[child]:
            delta *= rule.stop + deltas[places[child] - origin + rank]
        child -= left.sizes[child]
    return delta


@inlined
def _partial(
    rule: Rule, left: Forest, node: int, children: Indices, work: Work, origin: int
) -> float:
    """Delta for two nodes with the same label, over all pairs of subsequences of their children.

    line[j] sums the pairs that end by the current left child and by right child j, each times
    `decay` for every child skipped since. So one pass covers subsequences of every length.
    """
    lows, places, deltas, line = work
    decay, alone = rule.decay, rule.decay**2
    if not (left.n_children[node] and len(children)):
        both = not (left.n_children[node] or len(children))
        return rule.mu * alone * (rule.leaf_weight if both else np.sqrt(rule.leaf_weight))
    total, child = 0.0, node - 1
    for i in range(left.n_children[node]):
        low, count = lows[child], places[child + 1] - places[child]
        own = deltas[places[child] - origin :]
        run = corner = 0.0
        for j in range(len(children)):
            rank, above = np.uint64(children[j] - low), line[j] if i else 0.0
            ending = own[rank] * (1 + corner) if rank < np.uint64(count) else 0.0
            total, run, corner = total + ending, decay * run + ending, above
            line[j] = decay * above + run
        child -= left.sizes[child]
    return rule.mu * (alone + total)
