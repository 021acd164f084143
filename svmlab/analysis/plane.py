"""A model of one or two features, seen in the user's own units."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from svmlab.core.arrays import Floats
from svmlab.data.dataset import Rows
from svmlab.study.training import Trained

PADDING = 0.12


def coordinates(rows: Rows) -> Floats | None:
    """A line for each row, with NaN at gaps. None unless the features are one or two quantities."""
    features: Any = rows.features
    if features.shape[1] not in (1, 2):
        return None
    if sparse.issparse(features):
        return features.toarray().astype(float)
    if not all(map(pd.api.types.is_numeric_dtype, features.dtypes)):
        return None
    values = features.to_numpy(dtype=float)
    return values if np.isfinite(values).all(axis=1).any() else None


def width(rows: Rows) -> int:
    """1 or 2 where the rows can be drawn, and otherwise 0."""
    points = coordinates(rows)
    return 0 if points is None else points.shape[1]


def places(rows: Rows) -> Floats:
    """The coordinates of rows that are known to have them."""
    points = coordinates(rows)
    assert points is not None
    return points


def signed_values(trained: Trained, X: Any) -> Floats:
    """For a model of one or two classes, a value for each row whose sign decides."""
    estimator = trained.estimator
    if hasattr(estimator, "decision_function"):
        return np.ravel(estimator.decision_function(X))
    if hasattr(estimator, "predict_proba"):
        return 2 * estimator.predict_proba(X)[:, 1] - 1
    return np.where(estimator.predict(X) > 0, 1.0, -1.0)


@dataclass(frozen=True, eq=False)
class Plane:
    """A grid that covers some rows. `ticks` holds its positions along each feature."""

    rows: Rows
    ticks: tuple[Floats, ...]

    @classmethod
    def around(cls, rows: Rows, steps: int = 120) -> Self:
        points = places(rows)
        low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
        room = PADDING * np.where(high > low, high - low, np.maximum(np.abs(high), 1))
        steps = steps if len(low) == 2 else 4 * steps
        return cls(rows, tuple(np.linspace(low - room, high + room, steps).T))

    @property
    def names(self) -> list[str]:
        columns = getattr(self.rows.features, "columns", range(len(self.ticks)))
        unnamed = ["x1", "x2"] if len(columns) == 2 else ["x"]
        return [
            name if isinstance(name, str) else default
            for name, default in zip(columns, unnamed, strict=True)
        ]

    def matrix(self, trained: Trained) -> Any:
        """The grid, preprocessed as the model's own rows were."""
        grid = np.column_stack([each.ravel() for each in np.meshgrid(*self.ticks)])
        like = self.rows.features
        features = (
            sparse.csr_matrix(grid)
            if sparse.issparse(like)
            else pd.DataFrame(grid, columns=like.columns)
        )
        return trained.matrix(Rows.of(features))

    def decisions(self, trained: Trained) -> Floats:
        return self.shaped(signed_values(trained, self.matrix(trained)))

    def shaped(self, values: Any) -> Floats:
        """A value for each line of `matrix`, laid out as a contour plot takes them."""
        return np.reshape(values, [len(each) for each in reversed(self.ticks)])
