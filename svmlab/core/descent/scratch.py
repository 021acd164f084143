"""Room for one block's work. The compiled loops cannot allocate any themselves."""

import threading
from typing import Any, NamedTuple

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.descent.state import LARGEST_BLOCK, Rules, Variables

# Rows of a pair block are padded to a multiple of this, so that no vector loop has a remainder.
LANES = 32
LEVELS = 128


class PairBlock(NamedTuple):
    """See `pair_block`. `rises` and `falls` are 1 where a variable can, a line for each sum."""

    shape: Any
    members: Indices
    rows: Indices
    places: Indices
    n_gathered: Indices
    lean: Floats
    values: Floats
    diagonal: Floats
    residuals: Floats
    rises: Floats
    falls: Floats


class Scratch(NamedTuple):
    """Memory is only touched as far as blocks really grow. The last four serve `active_set`."""

    chosen: Indices
    block: Variables
    moved: Indices
    changes: Floats
    counts: Indices
    pairs: PairBlock
    matrix: Floats
    factor: Floats
    vectors: Floats
    integers: Indices


_SHAPE = np.dtype(
    [("size", int), ("stride", int), ("n_rows", int), ("anchor", int), ("scale", float)]
)
_per_thread = threading.local()


def thread_scratch(rules: Rules) -> Scratch:
    """Kept between solves: a sweep makes thousands, and fresh pages cost more than most of them."""
    largest = getattr(_per_thread, "blocks", (0, 0))
    if rules.pair_block > largest[0] or rules.exact_block > largest[1]:
        _per_thread.blocks = rules.pair_block, rules.exact_block
        _per_thread.scratch = _allocate(*_per_thread.blocks)
    return _per_thread.scratch


def _zeros(dtype: Any, *shape: int) -> Any:
    """By default, one for each variable. They start on a cache line, as vector loads prefer."""
    shape = shape or (LARGEST_BLOCK + LANES,)
    count = int(np.prod(shape))
    spare = np.zeros(count + 64, dtype)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:count].reshape(shape)


def _allocate(pair_block: int, exact_block: int) -> Scratch:
    single, line, square = np.float32, LARGEST_BLOCK + LANES, (exact_block + LANES) ** 2
    return Scratch(
        chosen=_zeros(int),
        block=Variables(_zeros(int), _zeros(float), _zeros(float), _zeros(float), _zeros(float)),
        moved=_zeros(int),
        changes=_zeros(float),
        counts=_zeros(int, 3, 2 * LEVELS),
        pairs=PairBlock(
            shape=np.zeros(1, _SHAPE),
            members=_zeros(int),
            rows=_zeros(int),
            places=_zeros(int),
            n_gathered=_zeros(int),
            lean=_zeros(float),
            values=_zeros(single, (pair_block + LANES) ** 2),
            diagonal=_zeros(single),
            residuals=_zeros(single),
            rises=_zeros(single, 2, line),
            falls=_zeros(single, 2, line),
        ),
        matrix=_zeros(float, square),
        factor=_zeros(float, square),
        vectors=_zeros(float, 3, line),
        integers=_zeros(int, 3, line),
    )
