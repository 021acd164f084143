"""What preprocessing learns about each kind of column, and the numbers that it makes of one."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from svmlab.core.arrays import Flags, Floats, Indices

Scale: TypeAlias = Literal["auto", "standard", "minmax", "none"]

LARGEST_SQUARABLE = 1e150
MOST_WORDS = 200_000
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
WORD = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]{2,}"
GAP = ""


@dataclass(frozen=True, eq=False)
class Quantities:
    """A gap becomes `fill`, and then x becomes (x - centre) / spread. Each has a value a column."""

    fill: Floats
    centre: Floats
    spread: Floats
    low: Floats
    high: Floats

    @classmethod
    def fit(cls, X: Floats, scale: Scale) -> Self:
        gaps = np.isnan(X)
        X = np.where(gaps.all(axis=0), 0.0, X)
        fill = np.nanmedian(X, axis=0) if gaps.any() else np.median(X, axis=0)
        X = np.where(gaps, fill, X)
        low, high = X.min(axis=0), X.max(axis=0)
        if scale == "none":
            return cls(fill, np.zeros_like(low), np.ones_like(low), low, high)
        if scale == "minmax":
            centre, spread = (high + low) / 2, (high - low) / 2
        else:
            centre, spread = X.mean(axis=0), X.std(axis=0)
        # A column that differs only by rounding is constant, and must not be magnified.
        varies = (high - low > 16 * np.spacing(np.abs(centre))) & (spread > 0)
        return cls(fill, centre, np.where(varies, spread, 1.0), low, high)

    def transform(self, X: Floats) -> Floats:
        """In the layout of X: a table's columns are long runs, which NumPy is quickest on."""
        out = np.where(np.isnan(X), self.fill, X)
        with np.errstate(over="ignore"):
            out -= self.centre
            out /= self.spread
        return out.clip(-LARGEST_SQUARABLE, LARGEST_SQUARABLE, out=out)

    def far(self, X: Floats) -> Flags:
        """Which entries miss the training range by more than its own length."""
        length = self.high - self.low
        return (self.low - length > X) | (self.high + length < X)


@dataclass(frozen=True)
class Categories:
    """One-hot. A gap is a category of its own, and an unseen value is all zeros."""

    place: int
    values: tuple[str, ...]

    @classmethod
    def fit(cls, place: int, column: pd.Series) -> Self:
        codes, distinct = _distinct(column)
        return cls(place, tuple(sorted({distinct[code] for code in pd.unique(codes)})))

    def codes(self, column: pd.Series) -> Indices:
        """Each cell's place in `values`, or -1."""
        codes, distinct = _distinct(column)
        return np.array([self._places.get(each, -1) for each in distinct], dtype=np.intp)[codes]

    def transform(self, column: pd.Series) -> sparse.csr_matrix:
        codes = self.codes(column)
        seen = codes >= 0
        starts = np.concatenate([[0], np.cumsum(seen)])
        shape = len(codes), len(self.values)
        return sparse.csr_matrix((np.ones(starts[-1]), codes[seen], starts), shape=shape)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {value: place for place, value in enumerate(self.values)}


@dataclass(frozen=True)
class Words:
    """TF-IDF: (1 + log count) * (1 + log((1 + n_texts) / (1 + texts_with))), at length 1."""

    place: int
    values: tuple[str, ...]
    texts_with: tuple[int, ...]
    n_texts: int

    @classmethod
    def fit(cls, place: int, column: pd.Series) -> Self:
        counter, texts = _counter(max_features=MOST_WORDS), _texts(column)
        # The counter refuses an empty vocabulary.
        stand_in = [] if any(re.search(WORD, text) for text in texts) else ["none"]
        counts = counter.fit_transform(texts + stand_in)[: len(texts)]
        words = tuple(counter.get_feature_names_out())
        return cls(place, words, tuple(counts.getnnz(axis=0).tolist()), len(texts))

    def transform(self, column: pd.Series) -> sparse.csr_matrix:
        X = sparse.csr_matrix(self._counter.transform(_texts(column)))
        rarity = 1 + np.log((1 + self.n_texts) / (1 + np.array(self.texts_with)))
        X.data = (1 + np.log(X.data)) * rarity[X.indices]
        rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
        X.data /= np.sqrt(np.bincount(rows, X.data**2))[rows]
        return X

    @cached_property
    def _counter(self) -> Any:
        return _counter(vocabulary=self.values)


def _counter(**settings: Any) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(token_pattern=WORD, dtype=np.float64, **settings)


def _texts(column: pd.Series) -> list[str]:
    return column.fillna(GAP).tolist()


def _distinct(column: pd.Series) -> tuple[Indices, list[str]]:
    if isinstance(cells := column.array, pd.Categorical):
        # A gap has the code -1, and so is last. Some of these may be in no cell.
        return cells.codes, [*map(str, cells.categories), GAP]
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    values = np.asarray(distinct, dtype=object)
    return codes, [str(value) for value in np.where(pd.isna(values), GAP, values)]
