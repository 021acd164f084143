"""Vectorised functions from a base matrix to a kernel's values, which compiled code can call too.

NumPy's exponential has no AVX2 form in float64, and its power calls pow for each entry.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numba.core.types import Integer

from svmlab.core.arrays import Floats
from svmlab.core.compiled import compiled, inner, instruction

# Below these exponents the result is zero, which keeps slow subnormal numbers out of products.
LEAST_EXPONENT = {np.dtype(np.float32): -60.0, np.dtype(np.float64): -600.0}
# A power is by squaring, in a loop of fixed length, which vectorises.
POWER_BITS = 4


class _Shape(IntEnum):
    UNCHANGED, EXP, POWER, TANH = range(4)


class Curve(NamedTuple):
    """A function of each entry x."""

    shape: int
    scale: float
    shift: float
    degree: int = 0

    @classmethod
    def exp(cls, scale: float, less: float = 0.0) -> "Curve":
        """exp(scale x) - less. With `less` = 1, results near zero keep their digits."""
        return cls(_Shape.EXP.value, float(scale), float(less))

    @classmethod
    def power(cls, scale: float, shift: float, degree: int) -> "Curve | None":
        """(scale x + shift)^degree, unless the degree is too high."""
        curve = cls(_Shape.POWER.value, float(scale), float(shift), int(degree))
        return curve if degree < 2**POWER_BITS else None

    @classmethod
    def tanh(cls, scale: float, shift: float) -> "Curve":
        """tanh(scale x + shift)."""
        return cls(_Shape.TANH.value, float(scale), float(shift))

    def write(self, base: Floats, out: Floats) -> None:
        apply_curve(self, base, out, constants(base))


def _constants(real: Any, terms: int) -> tuple[tuple[Any, ...], ...]:
    info = np.finfo(real)
    # Adding this rounds to a whole number, and leaves it, biased, in the low bits.
    rounder = 1.5 * 2.0**info.nmant + info.maxexp - 1
    # ln 2 in two parts: the first has few digits, so its whole multiples are exact.
    ln2_high, ln2_low = 0.693359375, -2.1219444005469058277e-4
    scalars = (LEAST_EXPONENT[np.dtype(real)], 1 / math.log(2), rounder, ln2_high, ln2_low, 0)
    series = [1 / math.factorial(k) for k in range(terms, 0, -1)]
    return tuple(tuple(map(real, each)) for each in (scalars, series, (1, 2, info.max)))


SINGLE, DOUBLE = _constants(np.float32, 7), _constants(np.float64, 13)
UNCHANGED = Curve(_Shape.UNCHANGED.value, 1.0, 0.0)


def constants(values: Floats) -> Any:
    return SINGLE if values.dtype == np.float32 else DOUBLE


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
def apply_curve(curve: Curve, base: Floats, out: Floats, numbers: Any) -> None:
    """`numbers` are the `constants` for the arrays' precision."""
    scalars, series, (one, two, largest) = numbers
    real = out.dtype.type
    scale, shift = real(max(curve.scale, -largest)), real(curve.shift)
    for row in range(len(base)):
        source, target = base[row], out[row]
        # Copy first: a loop between two arrays falls back to scalar code when they are one.
        for t in range(len(source) if source.ctypes.data != target.ctypes.data else 0):
            target[t] = source[t]
        if curve.shape == _Shape.EXP:
            for t in range(len(target)):
                target[t] = _exp_less(target[t] * scale, shift, scalars, series)
        elif curve.shape == _Shape.TANH:
            for t in range(len(target)):
                x = target[t] * scale + shift
                drop = _exp_less(-two * abs(x), one, scalars, series)
                target[t] = (drop if x < 0 else -drop) / (two + drop)
        elif curve.shape == _Shape.POWER:
            for t in range(len(target)):
                x, power = target[t] * scale + shift, one
                for bit in range(POWER_BITS):
                    power, x = power * x if curve.degree >> bit & 1 else power, x * x
                target[t] = power
