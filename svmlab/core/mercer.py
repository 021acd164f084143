"""Mercer's condition on some rows: is the kernel's matrix symmetric and positive semidefinite?"""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Self

import numpy as np
from scipy.linalg import eigvalsh

from svmlab.core.arrays import EPSILON, Floats

# How far, as a share of the largest entry, an entry that is computed in float64 may be out.
ROUNDING = 4096 * EPSILON


class Verdict(StrEnum):
    POSITIVE_SEMIDEFINITE = auto()
    INDEFINITE = auto()
    NOT_SYMMETRIC = auto()


@dataclass(frozen=True, eq=False)
class MercerReport:
    """`eigenvalues` ascend, and are those of (K + K') / 2. `asymmetry` is the largest |K - K'|.

    Errors of `entry_error` in the entries can move an eigenvalue by about `tolerance`.
    """

    eigenvalues: Floats
    asymmetry: float
    entry_error: float

    @classmethod
    def of(cls, matrix: Floats, rounding: float = ROUNDING) -> Self:
        """`rounding` is how far an entry may be out, as a share of the largest."""
        asymmetry, magnitude = np.abs(matrix - matrix.T).max(), np.abs(matrix).max()
        halves = matrix / 2
        return cls(eigvalsh(halves + halves.T), float(asymmetry), rounding * float(magnitude))

    @property
    def n_rows(self) -> int:
        return len(self.eigenvalues)

    @property
    def least_eigenvalue(self) -> float:
        return float(self.eigenvalues[0])

    @property
    def tolerance(self) -> float:
        largest = float(np.abs(self.eigenvalues).max())
        return self.n_rows**0.5 * (self.entry_error + 16 * EPSILON * largest)

    @property
    def n_negative(self) -> int:
        """How many eigenvalues are further below zero than rounding explains."""
        return int(np.count_nonzero(self.eigenvalues < -self.tolerance))

    @property
    def symmetric(self) -> bool:
        return self.asymmetry <= 2 * self.entry_error

    @property
    def verdict(self) -> Verdict:
        if not self.symmetric:
            return Verdict.NOT_SYMMETRIC
        return Verdict.INDEFINITE if self.n_negative else Verdict.POSITIVE_SEMIDEFINITE

    def __str__(self) -> str:
        least, rows = f"{self.least_eigenvalue:.3g}", f"these {self.n_rows:,} rows"
        if not self.symmetric:
            return f"Not a kernel: on {rows}, K(x, z) and K(z, x) differ by {self.asymmetry:.3g}."
        if self.n_negative:
            return (
                f"Not a Mercer kernel: on {rows}, K is symmetric but indefinite, with "
                f"{self.n_negative:,} negative eigenvalue(s). The least is {least}."
            )
        return (
            f"A Mercer kernel on {rows}: K is symmetric and positive semidefinite. Its least "
            f"eigenvalue is {least}" + (", within rounding of 0." if least[0] == "-" else ".")
        )
