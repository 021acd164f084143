"""The arrays that the compiled loops work in. They cannot allocate any."""

import threading
from typing import Any, NamedTuple

import numpy as np

from svmlab.core.arrays import Flags, Floats, Indices

# SMO's block is a power of two: the low bits of a float32 score carry an index.
PAIR_BLOCK = 1024
EXACT_BLOCK = 2304
LANES = 32
LEVELS = 128


class Variables(NamedTuple):
    """Some of a problem's variables. `rows` index the matrix that comes with them."""

    rows: Indices
    beta: Floats
    lower: Floats
    upper: Floats
    residuals: Floats


class Scratch(NamedTuple):
    """Room for one block. Memory is only touched as far as blocks really grow."""

    chosen: Indices
    block: Variables
    moved_rows: Indices
    changes: Floats
    still_free: Flags
    counts: Indices
    single_matrix: Floats
    single_vectors: Floats
    single_bits: Indices
    matrix: Floats
    factor: Floats
    vectors: Floats
    integers: Indices


PROGRESS = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("step", "phase", "size", "n_moved", "exact", "rounds", "iterations"),
            *("strikes", "checks", "fresh", "verdict", "n_free"),
        )
    ]
    + [
        (name, np.float64)
        for name in (
            *("violation", "goal", "allowed", "mass", "offset", "second_offset", "squared_norm"),
            *("least_violation", "best_objective", "pair_work", "pair_allowance", "work", "error"),
        )
    ]
)

_per_thread = threading.local()


def thread_scratch() -> Scratch:
    """Kept between solves: a sweep makes thousands, and fresh pages cost more than most of them."""
    if not hasattr(_per_thread, "scratch"):
        _per_thread.scratch = _allocate()
    return _per_thread.scratch


def _allocate() -> Scratch:
    def integers(*shape: int) -> Any:
        return np.zeros(shape, np.int64)

    single_vectors = np.zeros((8, PAIR_BLOCK), np.float32)
    return Scratch(
        chosen=integers(EXACT_BLOCK),
        block=Variables(integers(EXACT_BLOCK), *np.zeros((4, EXACT_BLOCK))),
        moved_rows=integers(EXACT_BLOCK),
        changes=np.zeros(EXACT_BLOCK),
        still_free=np.zeros(EXACT_BLOCK, bool),
        counts=integers(2 * LEVELS),
        single_matrix=np.empty(PAIR_BLOCK**2, np.float32),
        single_vectors=single_vectors,
        single_bits=single_vectors.view(np.int32),
        matrix=np.empty(EXACT_BLOCK**2),
        factor=np.empty(EXACT_BLOCK**2),
        vectors=np.zeros((6, EXACT_BLOCK)),
        integers=integers(4, EXACT_BLOCK),
    )
