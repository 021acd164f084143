"""What the rounding of a sum leaves just short of a bound is at the bound.

Otherwise it would count as free, and pin the bias to one end of its interval.
"""

from svmlab.core.arrays import EPSILON, Floats
from svmlab.core.compiled import compiled

# Heavy rows may leave a light one a remainder, but it never moves by more than this of its range.
MOST_SHARE = 1e-8


@compiled
def snap(beta: Floats, lower: Floats, upper: Floats, largest: float, mass: float, n: int) -> None:
    """`beta` holds new values for some of n variables. The old ones were at most `largest` in
    size, and the sizes of all n added up to `mass`."""
    for value in beta:
        largest, mass = max(largest, abs(value)), mass + abs(value)
    for t in range(len(beta)):
        reach = min(largest, upper[t] - lower[t])
        slack = min(4 * EPSILON * max(4 * reach, mass), max(4 * EPSILON * n, MOST_SHARE) * reach)
        value = lower[t] if beta[t] - lower[t] <= slack else beta[t]
        beta[t] = upper[t] if upper[t] - value <= slack else value
