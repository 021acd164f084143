"""Preprocessing once it is fitted: from rows as they were read to what a kernel takes."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from svmlab.core.arrays import Flags, Floats
from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Features
from svmlab.data.encoders import Categories, Quantities, Words
from svmlab.data.lift import lift, lifted_width
from svmlab.data.limits import HIGHEST_DEGREE, MOST_LIFTED_FEATURES
from svmlab.data.saved import damaged, validated
from svmlab.data.schema import Kind, Schema

AS_TEXT = (Input.STRINGS, Input.TREES)


@dataclass(frozen=True, eq=False)
class Surprises:
    """Where new rows are unlike the training rows. The counts are of rows, by column."""

    far: Flags
    far_columns: dict[str, int]
    unseen: dict[str, int]


@dataclass(frozen=True)
class Layout:
    """Which of the `n_columns` go where. The matrix has `numbers`, `categories`, then `texts`.

    With `numbers` None, the rows are a matrix that stays as it is, with entries up to `largest`.
    """

    form: Input
    n_columns: int
    numbers: tuple[int, ...] | None = None
    categories: tuple[Categories, ...] = ()
    texts: tuple[Words, ...] = ()
    is_sparse: bool = False
    largest: float = 0.0
    degree: int = 1

    @property
    def encoded(self) -> tuple[Categories | Words, ...]:
        return (*self.categories, *self.texts)

    @property
    def width(self) -> int:
        """Before any lift."""
        if self.numbers is None:
            return self.n_columns
        return len(self.numbers) + sum(len(each.values) for each in self.encoded)


@dataclass(frozen=True, eq=False)
class Preprocessor:
    layout: Layout
    quantities: Quantities

    @property
    def width(self) -> int:
        """The columns of the matrix, or of each set's matrix."""
        return lifted_width(self.layout.width, self.layout.degree)

    def transform(self, features: Features) -> Any:
        """A matrix; or for strings, trees and sets, an array with an object for each row."""
        layout = self.layout
        if layout.form in AS_TEXT:
            return features.iloc[:, 0].astype(object).fillna("").to_numpy(dtype=object)
        if layout.form is Input.SETS:
            vectors, starts = stacked(features)
            sets = np.split(self._matrix(vectors), starts[1:])
            return np.fromiter(sets, dtype=object, count=len(sets))
        return self._matrix(features)

    def surprises(self, features: Features) -> Surprises:
        layout, n_rows = self.layout, features.shape[0]
        if layout.form not in (Input.VECTORS, Input.SETS):
            return Surprises(np.zeros(n_rows, dtype=bool), {}, {})
        if layout.numbers is None:
            X = sparse.coo_matrix(features)
            far_rows = X.row[np.abs(X.data) > 2 * layout.largest]
            return Surprises(np.bincount(far_rows, minlength=n_rows) > 0, {}, {})
        if layout.form is Input.SETS:
            vectors, starts = stacked(features)
            is_far = self.quantities.far(vectors.to_numpy()).any(axis=1)
            return Surprises(np.logical_or.reduceat(is_far, starts), {}, {})
        far = self.quantities.far(numbers_of(features, layout.numbers))
        names = getattr(features, "columns", range(1, layout.n_columns + 1))
        far_counts = dict(zip(layout.numbers, far.sum(axis=0), strict=True))
        unseen_counts = {
            each.place: ((each.codes(column) < 0) & column.notna().to_numpy()).sum()
            for each in layout.categories
            for column in [features.iloc[:, each.place]]
        }
        far_columns, unseen = (
            {str(names[place]): int(n) for place, n in counts.items() if n}
            for counts in (far_counts, unseen_counts)
        )
        return Surprises(np.asarray(far.any(axis=1)), far_columns, unseen)

    def _matrix(self, features: Features) -> Any:
        layout = self.layout
        if layout.numbers is None:
            X = features if layout.is_sparse else numbers_of(features)
        else:
            X = self.quantities.transform(numbers_of(features, layout.numbers))
        if layout.is_sparse and layout.encoded:
            blocks = [each.transform(features.iloc[:, each.place]) for each in layout.encoded]
            X = sparse.hstack([sparse.csr_matrix(X), *blocks], format="csr")
        elif layout.encoded:
            X = self._with_encoded(X, features)
        X = X if sparse.issparse(X) else np.ascontiguousarray(X)
        return X if layout.degree == 1 else lift(X, layout.degree)

    def _with_encoded(self, numbers: Floats, table: pd.DataFrame) -> Floats:
        X = np.zeros((len(table), self.layout.width))
        start = numbers.shape[1]
        X[:, :start] = numbers
        for each in self.layout.encoded:
            column = table.iloc[:, each.place]
            if isinstance(each, Categories):
                rows = np.flatnonzero((codes := each.codes(column)) >= 0)
                X.put(rows * X.shape[1] + start + codes[rows], 1.0)
            else:
                block = each.transform(column).tocoo()
                X[block.row, start + block.col] = block.data
            start += len(each.values)
        return X

    def check_suits(self, schema: Schema) -> None:
        """Refuse a saved schema whose rows this saved preprocessing could not take."""
        layout, kinds = self.layout, [column.kind for column in schema.features]
        suits = layout.form is schema.form or not schema.columns
        n_columns = schema.width if not kinds else len(kinds) + (layout.form is Input.SIMILARITIES)
        if layout.form in AS_TEXT:
            suits = not {Kind.NUMBER, Kind.DATE}.intersection(kinds or [Kind.NUMBER])
        elif layout.numbers is None:
            suits &= layout.is_sparse == schema.is_sparse
        elif layout.encoded or kinds:
            due = dict.fromkeys(layout.numbers, Kind.NUMBER)
            due |= {each.place: Kind.CATEGORY for each in layout.categories}
            due |= {each.place: Kind.TEXT for each in layout.texts}
            suits &= due == {p: Kind.NUMBER if k is Kind.DATE else k for p, k in enumerate(kinds)}
        if not suits or n_columns != layout.n_columns:
            raise damaged("its preprocessing does not suit its columns")

    def state(self) -> tuple[dict[str, Any], dict[str, Floats]]:
        """Plain JSON, and arrays of floats."""
        return json.loads(json.dumps(asdict(self.layout))), dict(vars(self.quantities))

    @classmethod
    def from_state(cls, plain: Any, arrays: Mapping[str, Any]) -> Self:
        layout = validated(Layout, plain, "preprocessing")
        _check(layout)
        names = [field.name for field in fields(Quantities)]
        for name in names:
            array: Any = arrays.get(name)
            is_floats = isinstance(array, np.ndarray) and array.dtype == np.float64
            shape = (len(layout.numbers or ()),)
            if not (is_floats and array.shape == shape and np.isfinite(array).all()):
                raise damaged(f"the array {name!r} of its preprocessing is wrong")
        if not (arrays["spread"] > 0).all():
            raise damaged("a column's spread is not positive")
        return cls(layout, Quantities(*(arrays[name] for name in names)))


def numbers_of(features: Features, places: tuple[int, ...] | None = None) -> Floats:
    if sparse.issparse(features):
        return features.toarray().astype(float, copy=False)
    if places is not None and len(places) < features.shape[1]:
        features = features.iloc[:, list(places)]
    return features.to_numpy(dtype=float, na_value=np.nan)


def stacked(features: pd.DataFrame) -> tuple[pd.DataFrame, Any]:
    """The vectors of all the sets as one table, and where each set starts in it."""
    sets = features.iloc[:, 0].tolist()
    return pd.DataFrame(np.vstack(sets)), np.cumsum([0, *map(len, sets[:-1])])


def _check(layout: Layout) -> None:
    places = [*(layout.numbers or ()), *(each.place for each in layout.encoded)]
    is_whole = len(places) == layout.n_columns and sorted(places) == list(range(len(places)))
    if layout.n_columns < 1 or (places if layout.numbers is None else not is_whole):
        raise damaged("its preprocessing does not cover the columns")
    if any(not 0 < len(set(each.values)) == len(each.values) for each in layout.encoded):
        raise damaged("a column's categories or words are missing or repeated")
    for words in layout.texts:
        counts = words.texts_with
        if len(counts) != len(words.values) or not 0 <= min(counts) <= max(counts) <= words.n_texts:
            raise damaged("its word counts are wrong")
    if not 1 <= layout.degree <= HIGHEST_DEGREE or (
        layout.degree > 1 and lifted_width(layout.width, layout.degree) > MOST_LIFTED_FEATURES
    ):
        raise damaged("its polynomial degree is out of range")
