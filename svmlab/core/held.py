"""Rows of a kernel matrix in memory, as compiled code reads them."""

from typing import NamedTuple

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.compiled import inlined, merged
from svmlab.core.loops import add_rows
from svmlab.core.recipe import NO_RECIPE, Recipe, write_rows
from svmlab.core.sparse_rows import NO_ROWS, SparseRows

_NO_DOUBLES, _NO_SINGLES = np.zeros((0, 0)), np.zeros((0, 0), np.float32)


class HeldRows(NamedTuple):
    """Row i is in slots[i], or is missing where that is -1. `n_held[0]` slots are in use.

    The rows are `doubles` or `singles`, and the other array is empty: one type for both precisions
    means one compilation. With a `recipe`, compiled code can add missing rows itself. A nearly
    diagonal matrix may offer its `neighbours`: the only entries that a sum needs.
    """

    doubles: Floats
    singles: Floats
    slots: Indices
    n_held: Indices
    diagonal: Floats
    recipe: Recipe = NO_RECIPE
    neighbours: SparseRows = NO_ROWS

    @classmethod
    def whole(cls, matrix: Floats) -> "HeldRows":
        size = len(matrix)
        return cls(matrix, _NO_SINGLES, np.arange(size), np.array([size]), matrix.diagonal().copy())

    @classmethod
    def empty(cls, room: Floats, recipe: Recipe = NO_RECIPE) -> "HeldRows":
        doubles, singles = (_NO_DOUBLES, room) if room.dtype == np.float32 else (room, _NO_SINGLES)
        size = room.shape[1]
        return cls(doubles, singles, np.full(size, -1), np.zeros(1, int), np.zeros(size), recipe)


NOTHING_HELD = HeldRows.whole(_NO_DOUBLES)


@inlined
def entry(held: HeldRows, slot: int, column: int) -> float:
    # Unsigned indices spare the test for a negative one.
    at = np.uint64(slot), np.uint64(column)
    return held.singles[at] if len(held.singles) else held.doubles[at]


@merged
def add_held_rows(
    total: Floats, held: HeldRows, slots: Indices, weights: Floats, start: int, stop: int
) -> None:
    if len(held.singles):
        add_rows(total, held.singles, slots, weights, start, stop)
    else:
        add_rows(total, held.doubles, slots, weights, start, stop)


@merged
def fetch(held: HeldRows, rows: Indices, chosen: Indices, missing: Indices) -> int:
    """Hold rows[chosen]. Returns how many were missing, or -1 if there is no recipe for them."""
    first, found = held.n_held[0], 0
    for t in chosen:
        if held.slots[rows[t]] < 0:
            if len(held.recipe.left) == 0:
                return -1
            held.slots[rows[t]], missing[found] = first + found, rows[t]
            found += 1
    write_rows(held.recipe, missing[:found], held.singles[first:])
    for u in range(found):
        held.diagonal[missing[u]] = held.singles[first + u, missing[u]]
    held.n_held[0] += found
    return found
