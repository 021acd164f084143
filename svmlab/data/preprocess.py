"""The settings of preprocessing, and fitting it to training rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Features
from svmlab.data.encoders import LARGEST_SQUARABLE, Categories, Quantities, Scale, Words
from svmlab.data.lift import lifted_width
from svmlab.data.limits import HIGHEST_DEGREE, MOST_LIFTED_FEATURES
from svmlab.data.preprocessor import AS_TEXT, Layout, Preprocessor, numbers_of, stacked
from svmlab.data.schema import Kind, kind_of

# Scaling or lifting holds the rows as read, their dense form and the result at once.
BYTES_PER_DENSE_ENTRY = 3 * 8
# Encoded rows with a smaller share of entries are kept sparse.
LEAST_FILLED_SHARE = 0.05
NO_QUANTITIES = Quantities(*np.empty((5, 0)))


@dataclass(frozen=True)
class Preprocess:
    """`auto` standardises numeric columns, and leaves sparse data as it is.

    `degree` then adds the products of up to that many columns.
    """

    scale: Scale = "auto"
    degree: int = 1

    def __post_init__(self) -> None:
        if not 1 <= self.degree <= HIGHEST_DEGREE:
            raise UserError(f"preprocess.degree must be 1 to {HIGHEST_DEGREE}, not {self.degree}.")

    def fit(self, features: Features, memory: int, form: Input = Input.VECTORS) -> Preprocessor:
        """Learn scales, fills, categories and words from these rows alone."""
        self._check_form(features, form)
        if form in AS_TEXT or form is Input.SIMILARITIES:
            return Preprocessor(Layout(form, features.shape[1]), NO_QUANTITIES)
        if form is Input.SETS:
            features = stacked(features)[0]
        if sparse.issparse(features):
            fitted = self._for_sparse(features, memory)
        else:
            fitted = self._for_table(features)
        if self.degree > 1:
            self._check_lift(features, fitted, memory)
        return replace(fitted, layout=replace(fitted.layout, form=form, degree=self.degree))

    def _for_sparse(self, X: sparse.csr_matrix, memory: int) -> Preprocessor:
        n_rows, n_columns = X.shape
        largest = float(np.abs(X.data).max(initial=0))
        if largest > LARGEST_SQUARABLE:
            raise _too_large("The data")
        if self.scale in ("auto", "none"):
            layout = Layout(Input.VECTORS, n_columns, is_sparse=True, largest=largest)
            return Preprocessor(layout, NO_QUANTITIES)
        if BYTES_PER_DENSE_ENTRY * n_rows * n_columns > memory:
            raise UserError(
                f"preprocess.scale={self.scale} would make {n_rows:,} x {n_columns:,} sparse "
                "entries dense, beyond the memory budget. Use preprocess.scale=none."
            )
        return self._for_table(pd.DataFrame(X.toarray()))

    def _for_table(self, table: pd.DataFrame) -> Preprocessor:
        kinds = list(enumerate(map(kind_of, table.dtypes)))
        numbers = tuple(place for place, kind in kinds if kind is Kind.NUMBER)
        X = numbers_of(table, numbers)
        if (is_huge := (np.abs(X) > LARGEST_SQUARABLE).any(axis=0)).any():
            raise _too_large(f"Column {table.columns[numbers[is_huge.argmax()]]!r}")
        categories = [Categories.fit(p, table.iloc[:, p]) for p, k in kinds if k is Kind.CATEGORY]
        texts = [Words.fit(p, table.iloc[:, p]) for p, k in kinds if k is Kind.TEXT]
        layout = Layout(Input.VECTORS, len(kinds), numbers, tuple(categories), tuple(texts))
        per_row = len(numbers) + len(categories) + sum(sum(t.texts_with) for t in texts) / len(X)
        layout = replace(layout, is_sparse=per_row < LEAST_FILLED_SHARE * layout.width)
        return Preprocessor(layout, Quantities.fit(X, self.scale))

    def _check_form(self, features: Features, form: Input) -> None:
        is_lone = not sparse.issparse(features) and features.shape[1] == 1
        first = features.iloc[:, 0].dropna().head(1).tolist() if is_lone else []
        holds_sets = any(isinstance(cell, np.ndarray) for cell in first)
        holds_text = is_lone and all(isinstance(cell, str) for cell in first)
        if holds_sets and form is not Input.SETS:
            raise UserError("The rows are sets of vectors. Use a kernel for them: kernel=pyramid.")
        if (form is Input.SETS and not holds_sets) or (form in AS_TEXT and not holds_text):
            raise UserError(
                f"This kernel compares {form}, and the data set has none. Give a file of {form} "
                "with dataset.path, or use another kernel, such as kernel=rbf."
            )
        asks = self.degree > 1 or self.scale not in ("auto", "none")
        if asks and form not in (Input.VECTORS, Input.SETS):
            raise UserError(f"preprocess.scale and preprocess.degree do not apply to {form}.")

    def _check_lift(self, features: Features, fitted: Preprocessor, memory: int) -> None:
        layout = fitted.layout
        width = lifted_width(layout.width, self.degree)
        n_entries = features.shape[0] * width
        if layout.is_sparse and width <= MOST_LIFTED_FEATURES:
            stored = fitted.transform(features).getnnz(axis=1).tolist()
            n_entries = sum(lifted_width(n, self.degree) for n in stored)
        if width > MOST_LIFTED_FEATURES or BYTES_PER_DENSE_ENTRY * n_entries > memory:
            raise UserError(
                f"preprocess.degree={self.degree} would make {width:,} features of "
                f"{layout.width:,}, beyond the memory budget or the limit of "
                f"{MOST_LIFTED_FEATURES:,}. kernel=polynomial kernel.degree={self.degree} gives "
                "the same model without them."
            )


def _too_large(what: str) -> UserError:
    return UserError(
        f"{what} has values beyond {LARGEST_SQUARABLE:g}, whose squares overflow. "
        "Rescale it, or leave it out."
    )
