"""From rows as they were read to the matrix that a kernel takes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler

from svmlab.core.errors import UserError
from svmlab.data.dataset import Features

# Scaling holds the rows as read, their dense form and the scaled result at once.
BYTES_PER_SCALED_ENTRY = 3 * 8
LEAST_DENSE_SHARE = 0.05
LARGEST_SQUARABLE = 1e150


@dataclass(frozen=True)
class Preprocess:
    """`auto` standardises numeric columns, and leaves sparse data as it is."""

    scale: Literal["auto", "standard", "minmax", "none"] = "auto"

    def fit(self, features: Features, memory: int) -> TransformerMixin:
        """A transformer that has learnt its scales, fills and categories from these rows alone."""
        if not sparse.issparse(features):
            return self._for_table(features).fit(features)
        if self.scale in ("auto", "none"):
            return FunctionTransformer().fit(features)
        n_rows, n_columns = features.shape
        if BYTES_PER_SCALED_ENTRY * n_rows * n_columns > memory:
            raise UserError(
                f"preprocess.scale={self.scale} would make {n_rows:,} x {n_columns:,} sparse "
                "entries dense, beyond the memory budget. Use preprocess.scale=none."
            )
        densify = FunctionTransformer(sparse.csr_matrix.toarray)
        return make_pipeline(densify, self._scaler()).fit(features)

    def _for_table(self, table: pd.DataFrame) -> TransformerMixin:
        fill = SimpleImputer(strategy="median", keep_empty_features=True)
        quantities = make_pipeline(fill, self._scaler())
        is_quantity = table.columns.isin(table.select_dtypes(["number", "bool"]).columns)
        sizes = np.abs(table.loc[:, is_quantity].to_numpy(dtype=float))
        if (is_huge := (sizes > LARGEST_SQUARABLE).any(axis=0)).any():
            raise UserError(
                f"Column {table.columns[is_quantity][is_huge][0]!r} has values beyond "
                f"{LARGEST_SQUARABLE:g}, whose squares overflow. Rescale it, or leave it out."
            )
        if is_quantity.all():
            # scikit-learn checks a data frame column by column, and an array at once.
            return make_pipeline(FunctionTransformer(_as_array), quantities)
        categories = OneHotEncoder(handle_unknown="ignore")
        return ColumnTransformer(
            [("quantities", quantities, is_quantity), ("categories", categories, ~is_quantity)],
            sparse_threshold=LEAST_DENSE_SHARE,
        )

    def _scaler(self) -> TransformerMixin:
        if self.scale == "none":
            return FunctionTransformer()
        return MinMaxScaler((-1, 1)) if self.scale == "minmax" else StandardScaler()


def _as_array(table: pd.DataFrame) -> np.ndarray:
    return table.to_numpy(dtype=float)
