"""What the rounding of a sum leaves just short of a bound is at the bound.

Otherwise it would count as free, and pin the bias to one end of its interval.
"""

from svmlab.core.arrays import EPSILON, Floats
from svmlab.core.compiled import compiled


@compiled
def snap(beta: Floats, lower: Floats, upper: Floats, largest: float, mass: float, n: int) -> None:
    """`beta` holds new values for some of n variables. The old ones were at most `largest` in
    size, and the sizes of all n added up to `mass`."""
    for value in beta:
        largest, mass = max(largest, abs(value)), mass + abs(value)
    for t in range(len(beta)):
        reach = min(largest, upper[t] - lower[t])
        slack = 4 * EPSILON * max(4 * reach, min(mass, n * reach))
        value = lower[t] if beta[t] - lower[t] <= slack else beta[t]
        beta[t] = upper[t] if upper[t] - value <= slack else value
