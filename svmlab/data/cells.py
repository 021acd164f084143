"""One column's cells, as text or as a format typed them, and what they mean."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from svmlab.core.arrays import Flags, Floats, Indices, spread_over
from svmlab.data.numerals import Mark
from svmlab.data.schema import Kind

GAPS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "NaT", r"\N"}
)
# These may be categories, but in a column of numbers or dates they can only be gaps.
NUMBER_GAPS = GAPS | {"-", "--", "\u2013", "\u2014", ".", "na", "n.a.", "None", "none", "Null"}
GAP_ARRAY, NUMBER_GAP_ARRAY = pa.array(sorted(GAPS)), pa.array(sorted(NUMBER_GAPS))
BLANKS = " \t\n\r\xa0\u202f\u200b\ufeff\u3000"
CELLS_SAMPLED = 300
CELLS_TRIED = 16
NO_TEXT = pa.scalar(None, pa.string())


@dataclass(frozen=True, eq=False)
class Coded:
    """Each cell as a place in `distinct`, which is trimmed text, or as -1 for a gap."""

    codes: Indices
    distinct: pa.Array

    def spread(self, values: Any, gap: Any) -> Any:
        """From a value for each distinct text to a value for each cell."""
        return np.append(values, gap)[self.codes]

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.codes + 1, minlength=len(self.distinct) + 1)[1:]

    def sample(self) -> dict[str, int]:
        """The texts of some evenly spaced cells that are not gaps, and how often each came."""
        filled = self.codes if self.codes.min(initial=0) >= 0 else self.codes[self.codes >= 0]
        codes, counts = np.unique(
            filled[spread_over(len(filled), CELLS_SAMPLED)], return_counts=True
        )
        return dict(zip(self.distinct.take(codes).tolist(), counts.tolist(), strict=True))


class Cells:
    """Each reading is made once. The array may be a function, where it is costly to hold."""

    def __init__(self, array: Any | Callable[[], Any], declared: Kind | None = None) -> None:
        self._array, self._declared = array, declared
        self._plain: dict[bool, Floats | None] = {}

    @cached_property
    def array(self) -> Any:
        return self._array() if callable(self._array) else self._array

    @cached_property
    def declared(self) -> Kind | None:
        """The kind that the file's format gives these cells, if it does."""
        if self._declared is not None or self.is_text:
            return self._declared
        type_ = self.array.type
        if pa.types.is_timestamp(type_) or pa.types.is_date(type_):
            return Kind.DATE
        return Kind.CATEGORY if pa.types.is_dictionary(type_) else None

    @property
    def is_text(self) -> bool:
        return self.array.type in (pa.string(), pa.large_string())

    @property
    def is_number(self) -> bool:
        tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal)
        return any(test(self.array.type) for test in tests)

    def take(self, rows: Indices) -> Self:
        return type(self)(lambda: self.array.take(rows), self._declared)

    def text(self) -> Any:
        """The cells as typed, less the blanks around them. A null is empty."""
        return _trimmed(self.array)

    def at(self, row: int) -> str:
        return str(_trimmed(self.array[row : row + 1])[0])

    def equals(self, text: str, rows: Indices | None) -> Flags:
        array = self.array if rows is None else self.array.take(rows)
        if self.is_number and not text:
            return np.asarray(pc.is_null(array, nan_is_null=True))
        return np.asarray(pc.equal(_trimmed(array), text))

    @cached_property
    def coded(self) -> Coded:
        first = self.array.dictionary_encode() if self.is_text else self.array
        if not pa.types.is_dictionary(first.type):
            first = _trimmed(first).dictionary_encode()
        first = first.combine_chunks() if isinstance(first, pa.ChunkedArray) else first
        texts, indices = _trimmed(first.dictionary), first.indices
        codes = (
            indices.cast(pa.int32()).fill_null(-1) if indices.null_count else indices
        ).to_numpy()
        is_gap = pc.is_in(texts, GAP_ARRAY)
        if not pc.any(is_gap).as_py() and texts.equals(first.dictionary):
            return Coded(codes, texts)
        second = pc.if_else(is_gap, NO_TEXT, texts).dictionary_encode()
        places = np.append(second.indices.fill_null(-1).to_numpy(), np.int32(-1))
        return Coded(places[codes], second.dictionary)

    def plain_numbers(self, mark: Mark | None) -> Floats | None:
        """The values, if every cell is a gap (NaN) or a bare, finite number. This is fast."""
        comma = mark == ","
        if comma not in self._plain:
            values = self._cast(comma)
            self._plain[comma] = None if values is None or np.isinf(values).any() else values
        return self._plain[comma]

    def _cast(self, comma: bool) -> Floats | None:
        if self.is_number or pa.types.is_null(self.array.type):
            return np.asarray(self.array.cast(pa.float64(), safe=False))
        if not self.is_text:
            return None
        # A cast that fails is slow, so each is tried on a few cells first.
        for prepare in [_with_points] if comma else [lambda array: array, _with_nulls]:
            try:
                prepare(self.array[:CELLS_TRIED]).cast(pa.float64())
                return np.asarray(prepare(self.array).cast(pa.float64()))
            except pa.ArrowInvalid:
                continue
        return None


def _trimmed(array: Any) -> Any:
    if pa.types.is_boolean(array.type):
        array = pc.if_else(array, "True", "False")
    if array.type != pa.large_string():
        array = array.cast(pa.string())
    return pc.utf8_trim(array.fill_null("") if array.null_count else array, BLANKS)


def _with_nulls(array: Any) -> Any:
    texts = pc.ascii_trim_whitespace(array)
    return pc.if_else(pc.is_in(texts, NUMBER_GAP_ARRAY), NO_TEXT, texts)


def _with_points(array: Any) -> Any:
    """A point may be grouping thousands here, so it is made to fail the cast."""
    return pc.replace_substring(pc.replace_substring(_with_nulls(array), ".", "!"), ",", ".")
