"""Rows of a square matrix, kept within a budget. The one unused for longest makes room."""

import numpy as np
from numpy.typing import DTypeLike

from svmlab.core.arrays import Flags, Indices


class RowCache:
    """Memory is touched only as the slots fill."""

    def __init__(self, size: int, dtype: DTypeLike, budget: int) -> None:
        self._capacity = min(size, budget // (size * np.dtype(dtype).itemsize))
        self.values = np.empty((self._capacity, size), dtype)
        self._slot_of_row = np.full(size, -1)
        self._row_in_slot = np.full(self._capacity, -1)
        self._last_use = np.zeros(self._capacity, np.int64)
        self._clock = 0

    def find(self, rows: Indices) -> tuple[Flags, Indices]:
        """Which of these rows are held, and their slots. Those stay until the next `find`."""
        self._clock += 1
        slots = self._slot_of_row[rows]
        held = slots >= 0
        self._last_use[slots[held]] = self._clock
        return held, slots[held]

    def admit(self, rows: Indices) -> Indices:
        """Slots for as many of these rows as there is room for. The caller fills them."""
        slots = np.argsort(self._last_use, kind="stable")[: len(rows)]
        slots = slots[self._last_use[slots] < self._clock]
        evicted = self._row_in_slot[slots]
        self._slot_of_row[evicted[evicted >= 0]] = -1
        self._slot_of_row[rows[: len(slots)]] = slots
        self._row_in_slot[slots] = rows[: len(slots)]
        self._last_use[slots] = self._clock
        return slots
