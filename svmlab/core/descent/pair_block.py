"""The float32 block that pair steps work on. It lasts from round to round, and along C.

Successive rounds choose nearly the same variables, and gathering their block again would cost as
much as solving it. So newcomers are appended, and each row is gathered, or extended, at first use.

Entry (u, v) is (K[u, v] - lean[u] - lean[v]) * scale. That moves the feature space's origin to
the block's shortest vector, which changes no step, and leaves float32's digits to the differences.
"""

import numpy as np

from svmlab.core.arrays import Indices
from svmlab.core.compiled import inlined, inner
from svmlab.core.descent.scratch import LANES, PairBlock
from svmlab.core.descent.selection import TAKEN, list_taken
from svmlab.core.descent.state import State
from svmlab.core.held import HeldRows, entry


@inner
def arrange(block: PairBlock, state: State, held: HeldRows, n_taken: int, largest: int) -> int:
    """Make the block hold every variable that is TAKEN in `levels`. Returns its size."""
    levels, shape, rows = state.levels, block.shape[0], state.variables.rows
    old = shape.size if state.progress[0].block_kept else 0
    newcomers = n_taken
    for u in range(old):
        newcomers -= levels[block.members[u]] == TAKEN
    if old and old + newcomers <= min(shape.stride, n_taken + n_taken // 3 + 96):
        for u in range(old):
            levels[block.members[u]] = 0
    else:
        room = min(len(levels), largest, n_taken + n_taken // 3 + 96)
        old, shape.stride, shape.n_rows = 0, -(-room // LANES) * LANES, 0
    shape.size = old + list_taken(levels, block.members[old:])
    state.progress[0].block_kept = True
    if not old:
        _choose_origin(block, rows, held)
    for u in range(old, shape.size):
        row = block.rows[u] = rows[block.members[u]]
        block.lean[u] = entry(held, held.slots[shape.anchor], row) - held.diagonal[shape.anchor] / 2
        block.diagonal[u] = (held.diagonal[row] - 2 * block.lean[u]) * shape.scale
        block.n_gathered[u] = 0
    for u in range(shape.size, shape.stride):
        block.diagonal[u] = 0
    return shape.size


@inlined
def _choose_origin(block: PairBlock, rows: Indices, held: HeldRows) -> None:
    shape, diagonal = block.shape[0], held.diagonal
    anchor, longest = rows[block.members[0]], 1e-300
    for member in block.members[: shape.size]:
        anchor = rows[member] if abs(diagonal[rows[member]]) < abs(diagonal[anchor]) else anchor
    for member in block.members[: shape.size]:
        row = rows[member]
        moved = diagonal[row] - 2 * entry(held, held.slots[anchor], row) + diagonal[anchor]
        longest = max(longest, abs(moved))
    shape.anchor, shape.scale = anchor, 1 / power_of_two(longest if longest > 1e-300 else 1.0)


@inlined
def power_of_two(least: float) -> float:
    """The next one up: a scale that adds no rounding of its own."""
    return np.exp2(np.ceil(np.log2(least)))


@inlined
def gather_row(block: PairBlock, held: HeldRows, u: int, width: int) -> int:
    """Complete row u, padded with zeros to `width`. Returns where it starts in `values`."""
    shape, first = block.shape[0], block.n_gathered[u]
    if first == 0:
        block.places[u] = shape.n_rows * shape.stride
        shape.n_rows += 1
    row = block.values[block.places[u] : block.places[u] + width]
    if first < shape.size:
        slot, own, scale = held.slots[block.rows[u]], block.lean[u], shape.scale
        out, columns, lean = row[first:], block.rows[first : shape.size], block.lean[first:]
        for v in range(len(columns)):
            out[v] = (entry(held, slot, columns[v]) - lean[v] - own) * scale
        for v in range(len(columns), len(out)):
            out[v] = 0
        block.n_gathered[u] = shape.size
    return block.places[u]
