"""The subsequence kernel's recurrence. It runs along a string, so it is vectorised across them."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from svmlab.core.arrays import Floats, Indices
from svmlab.core.compiled import compiled, instruction

LANES = 16
FUSED = ("contract",)


def aligned(shape: tuple[int, ...]) -> Floats:
    """An empty array that begins on a cache line, so that no vector straddles two."""
    room = np.empty(math.prod(shape) + 8)
    return room[-room.ctypes.data % 64 // 8 :][: len(room) - 8].reshape(shape)


@instruction
def _extend(_: Any, woven: Any, code: Any, decay: Any, shorter: Any, out: Any) -> Any:
    """In compiled code, for each line j of `woven`, with `run` zero at first:

        run = decay * run + where(woven[j] == code, shorter[j], 0)
        out[j + 1] = decay * out[j + 1] + run

    None for `shorter` stands for ones. An `out` of one dimension just gains the last `run`.
    As a plain loop, `run` would live in memory, which takes several times as long.
    """

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        def array(argument: int) -> Any:
            return context.make_array(signature.args[argument])(context, builder, given[argument])

        def line(argument: int, number: Any) -> Any:
            data = array(argument).data
            lanes = ir.VectorType(data.type.pointee, LANES)
            return builder.gep(builder.bitcast(data, lanes.as_pointer()), [number])

        def repeated(value: Any) -> Any:
            lanes = ir.VectorType(value.type, LANES)(None)
            first = builder.insert_element(lanes, value, ir.IntType(32)(0))
            return builder.shuffle_vector(first, lanes, ir.VectorType(ir.IntType(32), LANES)(None))

        def decay_and_add(place: Any, gain: Any) -> Any:
            old = builder.fmul(rate, builder.load(place, align=8), flags=FUSED)
            builder.store(new := builder.fadd(old, gain, flags=FUSED), place, align=8)
            return new

        wanted, rate, ones = map(repeated, (given[1], given[2], ir.DoubleType()(1)))
        run, n_lines = cgutils.alloca_once_value(builder, rate.type(None)), array(0).shape
        with cgutils.for_range(builder, builder.extract_value(n_lines, 0)) as loop:
            j = loop.index
            equal = builder.icmp_unsigned("==", builder.load(line(0, j), align=4), wanted)
            before = ones if shorter == types.none else builder.load(line(3, j), align=8)
            total = decay_and_add(run, builder.select(equal, before, rate.type(None)))
            if out.ndim == 2:
                decay_and_add(line(4, builder.add(j, j.type(1))), total)
        if out.ndim == 1:
            decay_and_add(line(4, j.type(0)), builder.load(run))
        return context.get_dummy_value()

    return types.none(woven, code, decay, shorter, out), generate


@compiled
def advance(text: Indices, woven: Indices, decay: float, tables: Floats, totals: Floats) -> None:
    """Read more of one text, against the strings that are the columns of `woven`.

    tables[l, j] sums the common subsequences of l + 1 characters that end before line j, times
    `decay` for each character skipped in either string. `totals` sum those one longer than the
    last table's, for which characters after the end cost nothing.
    """
    for code in text:
        if len(tables):
            _extend(woven, code, 1.0, tables[-1], totals)
            for level in range(len(tables) - 1, 0, -1):
                _extend(woven, code, decay, tables[level - 1], tables[level])
            _extend(woven, code, decay, None, tables[0])
        else:
            _extend(woven, code, 1.0, None, totals)
