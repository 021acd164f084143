"""Generated strings, trees and queries, each with a known rule for a model to find."""

from dataclasses import dataclass
from typing import final

import numpy as np

from svmlab.core.errors import UserError
from svmlab.data.dataset import Data, Rows, Task
from svmlab.registry import register
from svmlab_plugins.datasets.generated import Generated

BASES, DNA_LENGTH = list("acgt"), 57
# The two boxes of a bacterial promoter, and the earliest place of each.
BOXES = {"ttgaca": 10, "tataat": 34}
WORDS = {
    "D": ("the", "a", "every", "that"),
    "A": ("old", "small", "red", "quiet", "heavy"),
    "N": ("dog", "child", "pilot", "lamp", "boat", "garden", "key", "river", "map", "tower"),
    "V": ("sees", "finds", "paints", "follows", "carries", "draws"),
    "P": ("with", "near", "behind", "under"),
}
RELEVANCE_WEIGHTS = (1.0, 0.8, -0.7, 0.6, 0.5, 0.0, 0.0, 0.0)
DOCUMENTS_PER_QUERY, GRADE_THRESHOLDS = 20, (0.6, 1.8)


@dataclass(frozen=True)
class Corrupted(Generated):
    """`noise` is a probability."""

    rows: int = 400
    noise: float = 0.05

    def check(self) -> None:
        super().check()
        if self.noise > 1:
            raise UserError(f"dataset.noise must be from 0 to 1, not {self.noise}.")


@register("synthetic_dna")
@final
@dataclass(frozen=True)
class SyntheticDna(Corrupted):
    """Random DNA, half of it with a promoter's two boxes. `noise` of their bases stay random."""

    noise: float = 0.1

    def load(self, seed: int) -> Data:
        random = np.random.default_rng(seed)
        strands = random.choice(BASES, (self.rows, DNA_LENGTH))
        for strand in strands[::2]:
            for box, earliest in BOXES.items():
                kept = np.flatnonzero(random.random(len(box)) >= self.noise)
                strand[earliest + random.integers(6) + kept] = np.array(list(box))[kept]
        labels = np.resize(["promoter", "background"], self.rows)
        return _synthetic(Rows.of(["".join(strand) for strand in strands], labels))


@register("synthetic_trees")
@final
@dataclass(frozen=True)
class SyntheticTrees(Corrupted):
    """Parsed sentences. Does the last phrase modify the verb or its object? `noise` flips labels.

    Both classes draw on the same words and node labels, so only the shape of the tree tells.
    """

    noise: float = 0.02

    def load(self, seed: int) -> Data:
        random = np.random.default_rng(seed)
        on_verb = np.arange(self.rows) % 2 == 0
        trees = [_sentence(random, each) for each in on_verb]
        labels = np.where(on_verb ^ (random.random(self.rows) < self.noise), "verb", "object")
        return _synthetic(Rows.of(trees, labels))


@register("synthetic_queries")
@final
@dataclass(frozen=True)
class SyntheticQueries(Generated):
    """Queries of 20 documents, graded 0 to 2 by a noisy sum of five of their eight features.

    Each query shifts its features by its own amounts, so only a comparison within one means much.
    """

    rows: int = 1600
    noise: float = 0.5

    def load(self, seed: int) -> Data:
        random = np.random.default_rng(seed)
        queries = np.arange(self.rows) // DOCUMENTS_PER_QUERY
        X = random.normal(size=(self.rows, len(RELEVANCE_WEIGHTS)))
        relevance = X @ RELEVANCE_WEIGHTS + random.normal(0, self.noise, self.rows)
        spreads = np.resize([4.0, 0.5], X.shape[1])
        shifts = random.normal(0, spreads, (queries[-1] + 1, X.shape[1]))
        grades = np.digitize(relevance, GRADE_THRESHOLDS)
        return _synthetic(Rows.of(X + shifts[queries], grades, queries + 1), Task.RANKING)


def _synthetic(rows: Rows, task: Task = Task.CLASSIFICATION) -> Data:
    return Data(rows, task=task, notes=("the data is synthetic",))


def _sentence(random: np.random.Generator, on_verb: bool) -> str:
    def word(tag: str) -> str:
        return f"({tag} {random.choice(WORDS[tag])})"

    def noun_phrase(*modifiers: str) -> str:
        adjectives = [word("A") for _ in range(random.integers(3))]
        return _node("NP", word("D"), *adjectives, word("N"), *modifiers)

    def phrase() -> str:
        return _node("PP", word("P"), noun_phrase())

    subject = noun_phrase(phrase()) if random.random() < 0.4 else noun_phrase()
    rest = (noun_phrase(), phrase()) if on_verb else (noun_phrase(phrase()),)
    return _node("S", subject, _node("VP", word("V"), *rest))


def _node(label: str, *children: str) -> str:
    return f"({label} {' '.join(children)})"
