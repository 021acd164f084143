"""Two-class samples for each kind of input that a kernel can declare."""

import numpy as np

from engine.samples import clouds
from svmlab.core.input_kinds import Input


def objects(items):
    return np.fromiter(items, object, len(items))


def random_tree(rng, labels, depth=3):
    """(label, children). Labels repeat, and one may be on a leaf here and a parent there."""
    n_children = rng.integers(0 if depth < 3 else 1, 4) if depth else 0
    return rng.choice(labels), tuple(random_tree(rng, labels, depth - 1) for _ in range(n_children))


def bracketed(tree):
    return f"({tree[0]}{''.join(map(bracketed, tree[1]))})"


def rows_for(kind, n, seed=0):
    """n rows and their labels. The classes overlap, but a kernel can tell them apart."""
    X, y = clouds(n, seed=seed)
    rng, letters = np.random.default_rng(seed), (list("aaaabbcd"), list("abccdddd"))
    if kind is Input.STRINGS:
        return objects(["".join(rng.choice(letters[k], rng.integers(8, 24))) for k in y]), y
    if kind is Input.TREES:
        return objects([bracketed(random_tree(rng, letters[k])) for k in y]), y
    if kind is Input.SETS:
        return objects([x + rng.normal(size=(rng.integers(1, 6), 3)) / 2 for x in X]), y
    if kind is Input.SIMILARITIES:
        gaussian = np.exp(-np.square(X[:, None] - X).sum(axis=2) / 6)
        return np.column_stack([np.arange(1, n + 1), gaussian]), y
    return X, y
