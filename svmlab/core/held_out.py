"""Decision values of many models at rows of a whole matrix, in one pass over it."""

from functools import cache
from itertools import pairwise

import numpy as np

from svmlab.core.arrays import Flags, Floats, Indices, tiles
from svmlab.core.compiled import compiled
from svmlab.core.expansion import pair_numbers
from svmlab.core.gram import WholeGram
from svmlab.core.loops import add_rows

# A block of kernel values stays in cache while every model passes over it.
HEIGHT, WIDTH = 32, 512


def matrix_decisions(
    gram: WholeGram, at: Indices, rows: Indices, tables: Floats, edges: Indices, biases: Floats
) -> Floats:
    """A line for each model and output. `tables` are LIBSVM's, of coefficients for `rows`."""
    values = biases.reshape(-1, 1).repeat(len(at), axis=1)
    if tables.shape[1] == 1:
        dense = np.array([np.bincount(rows, line, gram.size) for line in tables[:, 0]])
        return values + _by_strips(gram.matrix, at, dense.T).T
    # Along a support vector's own row, a fold's columns lie together. Any other matrix may not
    # be symmetric, though.
    matrix = gram.matrix if gram.positive_semidefinite else gram.matrix.T
    outputs, used = _outputs(len(edges) - 1, tables.shape[1]), np.array(tables.any(axis=(0, 1)))
    room = np.empty((HEIGHT, WIDTH)), np.empty(HEIGHT), np.empty((2, HEIGHT), int)
    _add_terms(values, matrix, at, rows, used, tables, edges, outputs, room)
    return values


def _by_strips(matrix: Floats, at: Indices, coefficients: Floats) -> Floats:
    """matrix[at] @ coefficients. BLAS streams a few whole rows sooner than any can be gathered."""
    order = at.argsort()
    ordered, found = at[order], np.empty((len(at), coefficients.shape[1]))
    breaks = np.flatnonzero(np.diff(ordered) != 1) + 1
    for start, stop in pairwise([0, *breaks.tolist(), len(at)]):
        run = matrix[ordered[start] : ordered[stop - 1] + 1]
        for strip in tiles(stop - start, HEIGHT):
            np.matmul(run[strip], coefficients, out=found[start:stop][strip])
    return found[order.argsort()]


@cache
def _outputs(n_classes: int, n_lines: int) -> Indices:
    """The output that each class's coefficients on each line of the table enter."""
    if n_lines < n_classes:
        return pair_numbers(n_classes)[~np.eye(n_classes, dtype=bool)].reshape(n_classes, n_lines)
    return np.tile(np.arange(n_lines), (n_classes, 1))


@compiled
def _add_terms(
    values: Floats,
    matrix: Floats,
    at: Indices,
    rows: Indices,
    used: Flags,
    tables: Floats,
    edges: Indices,
    outputs: Indices,
    room: tuple[Floats, Floats, Indices],
) -> None:
    """With many classes, most coefficients are zero, and each pair has too few for BLAS."""
    block, weights, members, chosen = room[0], room[1], room[2][0], room[2][1]
    n_outputs = len(values) // len(tables)
    for start in range(0, len(at), WIDTH):
        columns, size, code = at[start : start + WIDTH], 0, 0
        for t in range(len(rows)):
            while t >= edges[code + 1]:
                code += 1
            if used[t]:
                source, target, members[size] = matrix[rows[t]], block[size], t
                for v in range(len(columns)):
                    target[v] = source[np.uint64(columns[v])]
                size += 1
            if size < HEIGHT and t + 1 < edges[code + 1]:
                continue
            for model in range(len(tables)):
                for line in range(tables.shape[1]):
                    count = 0
                    for u in range(size):
                        chosen[count], weights[count] = u, tables[model, line, members[u]]
                        count += weights[count] != 0
                    total = values[model * n_outputs + outputs[code, line]][start:]
                    add_rows(total, block, chosen[:count], weights, 0, len(columns))
            size = 0
