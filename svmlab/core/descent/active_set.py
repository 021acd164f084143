"""An exact active-set method on a block, in float64, for where SMO would crawl.

Each sum has a pivot variable, which takes up whatever the others of that sum change by. The
members are free variables whose reduced Hessian H has the Cholesky factor R. A Newton step levels
their residuals. Then the worst violator moves, with the members following so as to stay level,
until it is level too and joins them, or some variable meets a bound and leaves. A variable joins
only where it adds curvature, so singular and indefinite matrices need no special case.
"""

import math
from typing import NamedTuple

from svmlab.core.arrays import EPSILON, Floats, Indices
from svmlab.core.compiled import inlined, inner
from svmlab.core.descent.cholesky import drop_column, solve, solve_transposed
from svmlab.core.descent.scratch import Scratch
from svmlab.core.descent.state import Variables
from svmlab.core.held import HeldRows, entry
from svmlab.core.loops import add_rows, dot

UNBOUNDED = -1
OUTSIDE, INSIDE, HOPELESS = 0, 1, 2
# The share of its own curvature that a variable must add in order to join.
CLEAR_CURVATURE, ANY_CURVATURE = 1e-11, 8 * EPSILON


class Basis(NamedTuple):
    """`members` has room after the last one, for the entering variable and the pivots."""

    K: Floats
    R: Floats
    members: Indices
    pivots: Indices
    status: Indices
    cut: int


@inlined
def _pivot(basis: Basis, variable: int) -> int:
    return basis.pivots[1 if variable >= basis.cut else 0]


@inner
def _project(basis: Basis, size: int, variable: int, out: Floats) -> float:
    """Put inverse(R') H[members, variable] in `out`, and return H[variable, variable]."""
    pivot = _pivot(basis, variable)
    own, other = basis.K[variable], basis.K[pivot]
    for k in range(size):
        member = basis.members[k]
        partner = _pivot(basis, member)
        out[k] = (own[member] - other[member]) - (own[partner] - other[partner])
    solve_transposed(basis.R, size, out)
    return (own[variable] - other[variable]) - (own[pivot] - other[pivot])


@inner
def _join(basis: Basis, size: int, variable: int, column: Floats, own: float, share: float) -> int:
    """Make a projected variable a member, if it adds curvature. Returns the new size."""
    added = own - dot(column[:size], column[:size])
    if not added > share * abs(own):
        return size
    for k in range(size):
        basis.R[k, size] = column[k]
    basis.R[size, size] = math.sqrt(added)
    basis.members[size], basis.status[variable] = variable, INSIDE
    return size + 1


@inner
def _leave(basis: Basis, size: int, variable: int, entering: int, spare: Floats) -> int:
    """Take out a member, or a pivot, whose place the first of its sum takes. Returns the size."""
    members, group = basis.members, 1 if variable >= basis.cut else 0
    is_pivot, at = variable == basis.pivots[group], 0
    while at < size and (_pivot(basis, members[at]) if is_pivot else members[at]) != variable:
        at += 1
    basis.status[variable] = OUTSIDE
    if at == size:
        basis.pivots[group], basis.status[entering] = entering, INSIDE
        return size
    if is_pivot:
        for later in range(at + 1, size):
            if _pivot(basis, members[later]) == variable:
                for k in range(at + 1):
                    basis.R[k, later] -= basis.R[k, at]
        basis.pivots[group] = members[at]
    drop_column(basis.R, size, at, spare)
    for k in range(at, size - 1):
        members[k] = members[k + 1]
    return size - 1


@inner
def _open(basis: Basis, block: Variables, column: Floats) -> int:
    """Choose the pivots, and let in every free variable that adds curvature. Returns the size."""
    _, beta, lower, upper, _ = block
    K, pivots = basis.K, basis.pivots
    pivots[0], pivots[1] = 0, len(beta) - 1
    for t in range(len(beta)):
        basis.status[t], pivot = OUTSIDE, _pivot(basis, t)
        # The shortest vector, since a pivot's rounding error enters all of H.
        better = (
            abs(K[t, t]) < abs(K[pivot, pivot]) or not lower[pivot] < beta[pivot] < upper[pivot]
        )
        if better and lower[t] < beta[t] < upper[t]:
            pivots[1 if t >= basis.cut else 0] = t
    size = 0
    for t in range(len(beta)):
        if t == _pivot(basis, t):
            basis.status[t] = INSIDE
        elif lower[t] < beta[t] < upper[t]:
            size = _join(basis, size, t, column, _project(basis, size, t, column), CLEAR_CURVATURE)
    return size


@inner
def _worst_outsider(basis: Basis, block: Variables, least: float) -> int:
    _, beta, lower, upper, residuals = block
    worst = -1
    for t in range(len(beta)):
        pull = residuals[t] - residuals[_pivot(basis, t)]
        movable = beta[t] < upper[t] if pull > 0 else beta[t] > lower[t]
        if abs(pull) > least and movable and basis.status[t] == OUTSIDE:
            worst, least = t, abs(pull)
    return worst


@inner
def _step(basis: Basis, block: Variables, count: int, direction: Floats, effect: Floats) -> int:
    """Go along the direction for the first `count` members, to the minimum or the first bound.

    Returns the variable that met a bound, len(beta) for none, or UNBOUNDED. Where the direction
    does not descend, it returns len(beta) + 1.
    """
    _, beta, lower, upper, residuals = block
    moving = basis.members[: count + (2 if basis.cut < len(beta) else 1)]
    direction[count] = direction[count + 1] = slope = 0.0
    for k in range(count):
        direction[count + (moving[k] >= basis.cut)] -= direction[k]
        slope += direction[k] * (residuals[moving[k]] - residuals[_pivot(basis, moving[k])])
    if not slope > 0:
        return len(beta) + 1
    for k in range(count, len(moving)):
        moving[k] = basis.pivots[k - count]
    for t in range(len(beta)):
        effect[t] = 0.0
    add_rows(effect, basis.K, moving, direction, 0, len(beta))
    curvature, noise, length, blocker = 0.0, 0.0, math.inf, len(beta)
    for k in range(len(moving)):
        t = moving[k]
        curvature += direction[k] * effect[t]
        noise += EPSILON * direction[k] ** 2 * abs(basis.K[t, t] - basis.K[t, moving[-1]])
        room = ((upper[t] if direction[k] > 0 else lower[t]) - beta[t]) / direction[k]
        if direction[k] != 0 and room < length:
            length, blocker, bound = room, t, upper[t] if direction[k] > 0 else lower[t]
    if math.isinf(length) and curvature <= 4 * noise:
        return UNBOUNDED
    if curvature * length > slope:
        length, blocker = slope / curvature, len(beta)
    for k in range(len(moving)):
        t = moving[k]
        moved = min(upper[t], max(lower[t], beta[t] + length * direction[k]))
        beta[t] = bound if t == blocker else moved
    for t in range(len(beta)):
        residuals[t] -= length * effect[t]
    return blocker


@inner
def exact_steps(
    held: HeldRows, block: Variables, cut: int, goal: float, most_steps: int, scratch: Scratch
) -> int:
    """Improve the block until its violation is under `goal`. Returns the steps, or UNBOUNDED."""
    rows, residuals, n = block.rows, block.residuals, len(block.rows)
    # An odd number of cache lines, so that a column does not crowd into a few of the cache's sets.
    width = (n + 7 & ~7) | 8
    K = scratch.matrix[: n * width].reshape(n, width)
    R = scratch.factor[: n * width].reshape(n, width)
    for u in range(n):
        slot = held.slots[rows[u]]
        for v in range(n):
            K[u, v] = entry(held, slot, rows[v])
    basis = Basis(K, R, scratch.integers[0], scratch.integers[1], scratch.integers[2], cut)
    column, direction, effect = scratch.vectors[0], scratch.vectors[1], scratch.vectors[2]
    size = _open(basis, block, column)
    steps, level, entering = 0, size == 0, -1
    while steps < most_steps:
        if not level:
            for k in range(size):
                member = basis.members[k]
                direction[k] = residuals[member] - residuals[_pivot(basis, member)]
            solve_transposed(R, size, direction)
        else:
            if entering < 0 or basis.status[entering] != OUTSIDE:
                entering = _worst_outsider(basis, block, goal / 2)
            if entering < 0:
                break
            sign = 1.0 if residuals[entering] > residuals[_pivot(basis, entering)] else -1.0
            own = _project(basis, size, entering, column)
            for k in range(size):
                direction[k] = -sign * column[k]
            basis.members[size], direction[size] = entering, sign
        solve(R, size, direction)
        blocker = _step(basis, block, size + level, direction, effect)
        steps += 1
        if blocker == UNBOUNDED:
            return UNBOUNDED
        if blocker >= n and not level:
            level = True
        elif blocker >= n:
            basis.status[entering] = HOPELESS
            size = (
                _join(basis, size, entering, column, own, ANY_CURVATURE) if blocker == n else size
            )
        elif blocker == entering:
            entering = -1
        else:
            size = _leave(basis, size, blocker, entering if level else blocker, effect)
    return steps
