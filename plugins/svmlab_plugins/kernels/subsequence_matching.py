"""The subsequence kernel's recurrence. It runs along a string, so it is vectorised across them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, final

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from svmlab.core.arrays import Floats, Indices, Rows, tiles
from svmlab.core.compiled import compiled, instruction
from svmlab.core.errors import RowError
from svmlab.core.points import Points
from svmlab.core.workers import checkpoint
from svmlab_plugins.kernels.runs import characters, taken

LANES = 16
FUSED = ("contract",)
MOST_CHARACTERS = 50_000
NO_CHARACTER = np.iinfo(np.uint32).max
CELLS_PER_CALL = 2**28


@final
@dataclass(frozen=True, eq=False)
class Texts(Points):
    """String i has the code points from starts[i] to starts[i + 1]."""

    k: int
    decay: float
    codes: Indices
    starts: Indices

    @classmethod
    def of(cls, k: int, decay: float, texts: Rows) -> Self:
        check_lengths(texts)
        codes, starts = characters(texts)
        return cls(k, decay, codes.copy(), starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def take(self, rows: Indices | slice) -> Self:
        places, starts = taken(self.starts, rows)
        return replace(self, codes=self.codes[places], starts=starts)

    def place(self, X: Rows) -> Self:
        return self.of(self.k, self.decay, X)

    def base(self, others: Self, columns: slice) -> Floats:
        bundles = others._bundles(columns)
        out = np.empty((len(self), sum(len(members) for members, _ in bundles)))
        for members, woven in bundles:
            out[:, members] = self._against(self.starts, woven)[:, : len(members)]
        return out

    def diagonal(self) -> Floats:
        pairs = ((self.starts[row : row + 2], self._woven([row])) for row in range(len(self)))
        return np.array([self._against(*pair)[0, 0] for pair in pairs])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.k, self.decay, self.codes, self.starts)

    def _against(self, starts: Indices, woven: Indices) -> Floats:
        """K between each of these strings and each column of `woven`."""
        out, tables = np.zeros((len(starts) - 1, LANES)), _aligned(woven.size * (self.k - 1))
        step, decays = max(1, CELLS_PER_CALL // (self.k * woven.size + 1)), (self.decay,) * self.k
        for first in range(starts[0], starts[-1], step):
            checkpoint()
            _advance(self.codes, starts, first, first + step, woven, decays, tables, out)
        return out * self.decay ** (2 * self.k)

    def _bundles(self, columns: slice) -> list[tuple[Indices, Indices]]:
        """Strings of like length: their places in these columns, and their codes side by side."""
        if (key := (columns.start, columns.stop)) not in self._bundled:
            order = np.argsort(np.diff(self.starts)[columns], kind="stable")
            groups = [order[some] for some in tiles(len(order), LANES)]
            self._bundled[key] = [(some, self._woven(some + (key[0] or 0))) for some in groups]
        return self._bundled[key]

    def _woven(self, rows: Any) -> Indices:
        """The last string is the longest."""
        strings = [self.codes[self.starts[row] : self.starts[row + 1]] for row in rows]
        woven = np.full((len(strings[-1]), LANES), NO_CHARACTER, np.uint32)
        for lane, own in enumerate(strings):
            woven[: len(own), lane] = own
        return woven

    @cached_property
    def _bundled(self) -> dict[tuple[int, int], list[tuple[Indices, Indices]]]:
        return {}


def check_lengths(texts: Rows) -> None:
    lengths = list(map(len, texts))
    if (longest := max(lengths)) > MOST_CHARACTERS:
        raise RowError(
            f"A string has {longest:,} characters, and kernel=subsequence takes at most "
            f"{MOST_CHARACTERS:,}: its time grows with their square. Use kernel=spectrum.",
            lengths.index(longest),
        )


def _aligned(size: int) -> Floats:
    """An empty array that begins on a cache line, so that no vector straddles two."""
    room = np.empty(size + 8)
    return room[-room.ctypes.data % 64 // 8 :][:size]


@instruction
def _extend(_: Any, woven: Any, code: Any, decays: Any, tables: Any, totals: Any) -> Any:
    """In compiled code, for each line j of `woven` and each level l, with the runs zero at first:

        gain[l] = where(woven[j] == code, the old tables[j - 1, l - 1], 0)
        run[l] = decay * run[l] + gain[l]
        tables[j, l] = decay * tables[j, l] + run[l]

    Below level 0 lie ones. The last level has no table, and its gains go to `totals`. The length
    of `decays` tells the compiler the levels, so that the runs stay in registers. As plain loops,
    this takes several times as long.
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

        def add(place: Any, gain: Any, decayed: bool = True) -> tuple[Any, Any]:
            old = builder.load(place, align=8)
            kept = builder.fmul(rate, old, flags=FUSED) if decayed else old
            builder.store(new := builder.fadd(kept, gain, flags=FUSED), place, align=8)
            return old, new

        decay, n_tables = builder.extract_value(given[2], 0), len(decays) - 1
        wanted, rate, ones = map(repeated, (given[1], decay, decay.type(1)))
        zeros, n_lines = rate.type(None), builder.extract_value(array(0).shape, 0)
        total, *held = (cgutils.alloca_once_value(builder, zeros) for _ in range(2 * n_tables + 1))
        with cgutils.for_range(builder, n_lines) as loop:
            j, below = loop.index, ones
            equal = builder.icmp_unsigned("==", builder.load(line(0, j), align=4), wanted)
            for level, (run, previous) in enumerate(zip(held[::2], held[1::2], strict=True)):
                _, gain = add(run, builder.select(equal, below, zeros))
                place = builder.add(builder.mul(j, j.type(n_tables)), j.type(level))
                below = builder.load(previous)
                builder.store(add(line(3, place), gain)[0], previous)
            add(total, builder.select(equal, below, zeros), decayed=False)
        add(line(4, n_lines.type(0)), builder.load(total), decayed=False)
        return context.get_dummy_value()

    return types.none(woven, code, decays, tables, totals), generate


@compiled
def _advance(
    codes: Indices,
    starts: Indices,
    first: int,
    stop: int,
    woven: Indices,
    decays: tuple[float, ...],
    tables: Floats,
    out: Floats,
) -> None:
    """Read the codes from `first` to `stop`, against the strings that are the columns of `woven`.

    tables[j, l] sums the common subsequences of l + 1 characters that end by line j, times `decay`
    for each character skipped in either string. In `out`, those after the end cost nothing.
    """
    for row in range(len(out)):
        for at in range(max(first, starts[row]), min(stop, starts[row + 1])):
            if at == starts[row]:
                for t in range(len(tables)):
                    tables[t] = 0.0
            _extend(woven, codes[at], decays, tables, out[row])
