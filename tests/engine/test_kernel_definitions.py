"""Each kernel against a slow and obvious version of its definition, and trees against KeLP."""

import math
from collections import Counter
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.integrate import quad
from sklearn.metrics.pairwise import laplacian_kernel, polynomial_kernel, rbf_kernel

from engine.kernel_rows import bracketed, random_tree
from engine.samples import clouds, shared
from svmlab_plugins.kernels import (
    Laplacian,
    Product,
    Pyramid,
    Spectrum,
    Spline,
    Subsequence,
    Sum,
    Tree,
    subsequence,
    subsequence_matching,
    tree_matching,
)
from svmlab_plugins.kernels.counted import Counted

ODD_STRINGS = ["", "a", "aaaaaaa", "a b\tA\n", "\0\0\0a", "naïve 😀😀😀", "\ud800ab"]


def assert_follows(kernel, slow, rows, given=None):
    """On one list of rows, and on new rows against others."""
    expected, given = np.array([[slow(a, b) for b in rows] for a in rows]), given or rows
    half = len(rows) // 2
    assert_allclose(kernel.block(given, given), expected, rtol=1e-10, atol=1e-14)
    found = kernel.block(given[:half], given[half:])
    assert_allclose(found, expected[:half, half:], rtol=1e-10, atol=1e-14)


def dot(first, second):
    return sum(value * second[key] for key, value in first.items())


def strings(n):
    rng = np.random.default_rng(0)
    return ODD_STRINGS + ["".join(rng.choice(list("abc"), rng.integers(1, 11))) for _ in range(n)]


def thin_rows():
    rng = np.random.default_rng(0)
    return rng.normal(size=(300, 23)) * (rng.random((300, 23)) < 0.1)


STORAGES = pytest.mark.parametrize(
    ("left", "right"), list(product([np.asarray, sparse.csr_array], repeat=2))
)


@STORAGES
def test_laplacian_is_scikit_learns(left, right):
    X = thin_rows()
    found = Laplacian(gamma=0.3).block(left(X[:9]), right(X))
    assert_allclose(found, laplacian_kernel(X[:9], X, gamma=0.3))


def test_spline_is_the_integral_over_its_knots():
    def one_feature(x, z):
        rising = quad(lambda t: max(x - t, 0) * max(z - t, 0), 0, 9, points=[abs(x), abs(z)])
        falling = quad(lambda t: max(-x - t, 0) * max(-z - t, 0), 0, 9, points=[abs(x), abs(z)])
        return 1 + x * z + rising[0] + falling[0]

    def slow(a, b):
        return math.prod(map(one_feature, np.multiply(a, 1.5), np.multiply(b, 1.5)))

    assert_follows(Spline(gamma=1.5**2, normalise=False), slow, clouds(8)[0].tolist())


@STORAGES
def test_spline_on_sparse_rows_is_that_on_dense_ones(left, right):
    X, kernel = thin_rows(), Spline(gamma=0.5)
    assert_allclose(kernel.block(left(X[:9]), right(X)), kernel.block(X, X)[:9])


@pytest.mark.parametrize(("k", "blended"), list(product([1, 2, 5], [False, True])))
def test_spectrum_counts_shared_substrings(k, blended):
    @cache
    def counts(text):
        lengths = range(1 if blended else k, k + 1)
        return Counter(text[i : i + n] for n in lengths for i in range(len(text) - n + 1))

    kernel = Spectrum(k=k, blended=blended, normalise=False)
    assert_follows(kernel, lambda a, b: dot(counts(a), counts(b)), strings(20))


def test_spectrum_with_a_large_vocabulary_counts_the_same():
    rng = np.random.default_rng(0)
    texts = ["the " + "".join(rng.choice(list("abcdefghijklmnop"), 40)) for _ in range(120)]
    counts = {text: Counter(text[i : i + 3] for i in range(42)) for text in texts}
    assert_follows(Spectrum(normalise=False), lambda a, b: dot(counts[a], counts[b]), texts)


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize(("k", "decay"), [(1, 0.5), (2, 0.3), (3, 1.0), (5, 0.7)])
def test_subsequence_weighs_every_shared_subsequence_by_its_spans(k, decay, listed, monkeypatch):
    @cache
    def weights(text):
        found = Counter()
        for at in combinations(range(len(text)), k):
            found[tuple(text[i] for i in at)] += decay ** (at[-1] - at[0] + 1)
        return found

    def slow(a, b):
        return dot(weights(a), weights(b))

    monkeypatch.setattr(subsequence_matching, "CELLS_PER_CALL", 2000)
    monkeypatch.setattr(subsequence, "LISTING_ROWS", -(10**6))
    monkeypatch.setattr(subsequence, "MOST_WORDS", 2**30 * listed)
    kernel, texts = Subsequence(k=k, decay=decay, normalise=False), strings(33)
    assert_follows(kernel, slow, texts)
    points, new = kernel.points(np.array(texts, object), False), f"{max(texts, key=len)}Ω{texts[5]}"
    assert isinstance(points, Counted) == listed
    # No training string has that letter.
    placed = points.place(np.array([new], object))
    assert_allclose(placed.diagonal(), slow(new, new))
    assert_allclose(placed.base(points, slice(None))[0], [slow(new, text) for text in texts])


def test_subsequence_gives_the_textbooks_cat_and_car():
    assert Subsequence(k=2, decay=0.4).block(["cat"], ["car"]) == pytest.approx(1 / (2 + 0.4**2))


@pytest.mark.parametrize(("levels", "group_size", "shifts"), [(1, 1, 1), (4, 2, 3), (3, 9, 2)])
def test_pyramid_weighs_the_new_matches_at_each_level(levels, group_size, shifts):
    def one_pyramid(a, b, features, shift):
        offsets = (shift * (5**0.5 - 1) / 2 + features * (2**0.5 - 1)) % 1 * 2 ** (levels - 1)
        matches = [0]
        for level in range(levels):
            cells = (np.floor((v[:, features] / 0.7 + offsets) / 2**level) for v in (a, b))
            first, second = (Counter(map(tuple, own)) for own in cells)
            matches.append((first & second).total())
        return np.diff(matches) @ 0.5 ** np.arange(levels)

    def slow(a, b):
        groups = np.split(np.arange(5), range(group_size, 5, group_size))
        return np.mean([one_pyramid(a, b, g, s + 1) for g in groups for s in range(shifts)])

    rng = np.random.default_rng(0)
    sets = [rng.normal(size=(n, 5)) for n in (3, 0, 9, 1, 12, 6)] + [np.zeros((4, 5))]
    assert_follows(Pyramid(0.7, levels, group_size, shifts, normalise=False), slow, sets)


def nodes(tree):
    return [tree, *(node for child in tree[1] for node in nodes(child))]


def production(node):
    return node[0], [child[0] for child in node[1]]


DECAY, MU, LEAF = 0.6, 0.7, 2.0


def exact_subtree(a, b):
    return (a == b) * (DECAY ** sum(bool(n[1]) for n in nodes(a)) if a[1] else DECAY * LEAF)


def by_production(stop):
    def delta(a, b):
        if production(a) != production(b):
            return 0
        pairs = zip(a[1], b[1], strict=True)
        factors = [stop + delta(c, d) for c, d in pairs if c[1] and production(c) == production(d)]
        return DECAY * math.prod(factors) if a[1] else DECAY * LEAF

    return delta


@cache
def partial(a, b):
    if a[0] != b[0]:
        return 0
    total = DECAY**2 * LEAF ** (((not a[1]) + (not b[1])) / 2)
    for n in (1, 2, 3):
        for i, j in product(*(combinations(range(len(node[1])), n) for node in (a, b))):
            skipped = i[-1] - i[0] + j[-1] - j[0] - 2 * (n - 1)
            pairs = zip(i, j, strict=True)
            total += DECAY**skipped * math.prod(partial(a[1][u], b[1][v]) for u, v in pairs)
    return MU * total


DELTAS = {
    "exact_subtree": exact_subtree,
    "subtree": by_production(0),
    "subset": by_production(1),
    "partial": partial,
}


@pytest.mark.parametrize("room", [2**22, 40])
@pytest.mark.parametrize("fragments", DELTAS)
def test_a_tree_kernel_sums_delta_over_all_pairs_of_nodes(fragments, room, monkeypatch):
    def slow(a, b):
        return sum(DELTAS[fragments](u, v) for u in nodes(a) for v in nodes(b))

    monkeypatch.setattr(tree_matching, "MOST_DELTAS", room)
    monkeypatch.setattr(tree_matching, "DELTAS_PER_CALL", room)
    rng = np.random.default_rng(0)
    trees = [("a", ()), *(random_tree(rng, ["a", "bb"]) for _ in range(15))]
    kernel = Tree(fragments, DECAY, MU, LEAF, normalise=False)
    assert_follows(kernel, slow, trees, list(map(bracketed, trees)))


@pytest.mark.parametrize(
    ("file", "kernel"),
    [("stk", Tree("subtree")), ("sstk", Tree("subset")), ("ptk", Tree("partial", leaf_weight=5))],
)
def test_tree_kernels_give_kelps_values(file, kernel):
    lines = shared("data/trees/questions.test.tsv").read_text("utf-8").splitlines()
    trees = [line.split("\t")[1] for line in lines]
    expected = np.loadtxt(shared(f"data/trees/TREC_10.{file}_scores.txt"))
    assert_allclose(kernel.block(trees, trees).diagonal(1), expected, atol=1e-6)


def test_sums_and_products_nest():
    X, _ = clouds(20)
    square, gaussian = {"name": "polynomial", "degree": 2}, {"name": "rbf", "gamma": 0.2}
    kernel = Sum(parts=["linear", Product(parts=[square, gaussian])], weights=[3, 0.5])
    both = polynomial_kernel(X[:5], X, 2, 1, 1) * rbf_kernel(X[:5], X, 0.2)
    assert_allclose(kernel.block(X[:5], X), 3 * X[:5] @ X.T + both / 2)
