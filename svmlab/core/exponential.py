"""A vectorised exponential. NumPy's has no AVX2 form in float64, and no way to subtract one."""

import math
from typing import Any

import numpy as np
from numba.core.types import Integer

from svmlab.core.arrays import Floats
from svmlab.core.compiled import compiled, inner, instruction

# Below these exponents the result is zero, which keeps slow subnormal numbers out of products.
LEAST_EXPONENT = {np.dtype(np.float32): -60.0, np.dtype(np.float64): -600.0}


def scaled_exp(values: Floats, factor: float, less: float, out: Floats) -> None:
    """out = exp(factor * values) - less. With `less` = 1, results near zero keep their digits."""
    real = values.dtype.type
    limit = float(np.finfo(real).max)
    _scaled_exp(values, real(max(factor, -limit)), real(less), out, *_CONSTANTS[values.dtype])


def _constants(real: Any, terms: int) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    info = np.finfo(real)
    # Adding this rounds to a whole number, and leaves it, biased, in the low bits.
    rounder = 1.5 * 2.0**info.nmant + info.maxexp - 1
    # ln 2 in two parts: the first has few digits, so its whole multiples are exact.
    ln2_high, ln2_low = 0.693359375, -2.1219444005469058277e-4
    scalars = (LEAST_EXPONENT[np.dtype(real)], 1 / math.log(2), rounder, ln2_high, ln2_low, 0)
    series = [1 / math.factorial(k) for k in range(terms, 0, -1)]
    return tuple(map(real, scalars)), tuple(map(real, series))


_CONSTANTS = {
    np.dtype(np.float32): _constants(np.float32, 7),
    np.dtype(np.float64): _constants(np.float64, 13),
}


@instruction
def _power_of_two(_: Any, rounded: Any) -> Any:
    """Shift the low bits of a float into its exponent."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = context.get_value_type(Integer.from_bitwidth(rounded.bitwidth))
        digits = whole(np.finfo(rounded.name).nmant)
        shifted = builder.shl(builder.bitcast(arguments[0], whole), digits)
        return builder.bitcast(shifted, arguments[0].type)

    return rounded(rounded), generate


@inner
def _exp_less(x: Any, less: Any, scalars: Any, series: Any) -> Any:
    least, log2_e, rounder, ln2_high, ln2_low, zero = scalars
    x = x if x > least else least
    rounded = x * log2_e + rounder
    whole = rounded - rounder
    rest = x - whole * ln2_high - whole * ln2_low
    growth = series[0]
    for k in range(1, len(series)):
        growth = growth * rest + series[k]
    power = _power_of_two(rounded) if x > least else zero
    return power * rest * growth + (power - less)


@compiled
def _scaled_exp(
    values: Floats, factor: Any, less: Any, out: Floats, scalars: Any, series: Any
) -> None:
    for row in range(len(values)):
        source, target = values[row], out[row]
        # Copy first: a loop between two arrays falls back to scalar code when they are one.
        for t in range(len(source) if source.ctypes.data != target.ctypes.data else 0):
            target[t] = source[t]
        for t in range(len(target)):
            target[t] = _exp_less(target[t] * factor, less, scalars, series)
