"""Parsing bracketed trees, as `(S (NP (D the) (N dog)))` or as `(S(NP(D(the))(N(dog))))`."""

from typing import Any, NamedTuple, Self

import numpy as np

from svmlab.core.arrays import Indices, Rows
from svmlab.core.compiled import compiled, inner
from svmlab.core.errors import RowError
from svmlab_plugins.kernels.hashing import NO_KEY, extended
from svmlab_plugins.kernels.runs import characters, taken

MOST_NODES = 10_000
OPEN, CLOSE, SPACE = ord("("), ord(")"), ord(" ")
LABEL, PRODUCTION, SUBTREE = range(3)
"""The columns of `Forest.keys`. A production is a node's label and those of its children."""


class Forest(NamedTuple):
    """Tree i has the nodes from starts[i] to starts[i + 1], each after its descendants.

    `sizes` count each node's subtree. So its last child is just before it, and each child's
    elder sibling is as far before that child as the child's size.
    """

    keys: Indices
    sizes: Indices
    n_children: Indices
    starts: Indices

    @classmethod
    def parse(cls, texts: Rows) -> Self:
        codes, edges = characters(texts)
        # Every node begins at a bracket, or at a word after one or after a space.
        room = int(np.count_nonzero((codes <= SPACE) | (codes == OPEN) | (codes == CLOSE)))
        sizes, n_children = np.empty((2, room), np.int64)
        forest = cls(np.empty((room, 3), np.uint64), sizes, n_children, np.zeros_like(edges))
        depth = int(np.diff(edges).max())
        bad = _parse(codes, edges, forest, np.empty(depth, np.uint64), np.empty(depth, np.int64))
        if bad >= 0:
            shown = texts[bad] if len(texts[bad]) <= 60 else f"{texts[bad][:57]}..."
            raise RowError(
                f"{shown!r} is not one tree in balanced brackets, such as (S (NP dogs) (VP bark)).",
                bad,
            )
        counts = np.diff(forest.starts)
        if (most := counts.max()) > MOST_NODES:
            raise RowError(
                f"A tree has {most:,} nodes, and the limit is {MOST_NODES:,}. Split or prune it.",
                int(counts.argmax()),
            )
        return forest.take(slice(None))

    def take(self, rows: Indices | slice) -> Self:
        nodes, starts = taken(self.starts, rows)
        return type(self)(self.keys[nodes], self.sizes[nodes], self.n_children[nodes], starts)


@compiled
def _parse(codes: Indices, edges: Indices, forest: Forest, labels: Indices, firsts: Indices) -> int:
    """Fill the forest, and return -1 or else the row that is no tree.

    `labels` and `firsts` stack each open bracket's label, and its first descendant's place.
    """
    node = 0
    for row in range(len(edges) - 1):
        text, at, depth = codes[edges[row] : edges[row + 1]], 0, 0
        awaits_label = False
        while at < len(text):
            code = text[at]
            if code <= SPACE:
                at += 1
            elif depth == 0 and (code != OPEN or node > forest.starts[row]):
                return row
            elif code == OPEN:
                labels[depth], firsts[depth] = NO_KEY, node
                at, depth, awaits_label = at + 1, depth + 1, True
            elif code == CLOSE:
                at, depth, awaits_label = at + 1, depth - 1, False
                _add_node(forest, node, labels[depth], firsts[depth])
                node += 1
            else:
                word = NO_KEY
                while at < len(text) and text[at] > SPACE and text[at] not in (OPEN, CLOSE):
                    word, at = extended(word, text[at]), at + 1
                if awaits_label:
                    labels[depth - 1], awaits_label = word, False
                else:
                    _add_node(forest, node, word, node)
                    node += 1
        if depth or node == forest.starts[row]:
            return row
        forest.starts[row + 1] = node
    return -1


@inner
def _add_node(forest: Forest, node: int, label: Any, first_descendant: int) -> None:
    keys, child, count = forest.keys, node - 1, 0
    # Mixed once more, or a parent and a child could change places unnoticed.
    production = subtree = extended(label, 0)
    while child >= first_descendant:
        production = extended(extended(production, 0), keys[child, LABEL])
        subtree = extended(extended(subtree, 0), keys[child, SUBTREE])
        child, count = child - forest.sizes[child], count + 1
    keys[node, LABEL], keys[node, PRODUCTION], keys[node, SUBTREE] = label, production, subtree
    forest.sizes[node], forest.n_children[node] = node - first_descendant + 1, count
