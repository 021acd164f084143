"""From scikit-learn's kernel parameters to a Kernel."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, final

import numpy as np
from sklearn.utils.validation import _num_samples

from svmlab.core.arrays import Floats, Rows
from svmlab.core.kernel import Kernel
from svmlab.core.points import Points, Tabulated, checked_block
from svmlab.registry import lookup


@final
@dataclass(frozen=True)
class GivenMatrix(Kernel):
    """A matrix that the user gives whole: as X itself, or from a function of two sets of rows."""

    function: Callable[[Rows, Rows], Any] | None = None

    def block(self, A: Rows, B: Rows) -> Floats:
        if self.function is None:
            return A
        return checked_block(self.function(A, B), _num_samples(A), _num_samples(B))

    def points(self, X: Rows, balanced: bool) -> Points:
        return Tabulated(self.block(X, X), np.arange(_num_samples(X)))


def kernel_from(kernel: Any, **settings: Any) -> Kernel:
    """A kernel that is named takes those of gamma, degree and coef0 that it has."""
    if isinstance(kernel, Kernel):
        return kernel
    if callable(kernel):
        return GivenMatrix(kernel)
    if kernel == "precomputed":
        return GivenMatrix()
    plugin: Any = lookup(Kernel, "polynomial" if kernel == "poly" else kernel)
    return plugin(**{f.name: settings[f.name] for f in fields(plugin) if f.name in settings})
