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

GAPS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>", "NaT", r"\N"}
)
# These may be categories, but in a column of numbers or dates they can only be gaps.
NUMBER_GAPS = GAPS | {"-", "--", "\u2013", "\u2014", ".", "na", "n.a.", "None", "none", "Null"}
GAP_ARRAY, NUMBER_GAP_ARRAY = pa.array(sorted(GAPS)), pa.array(sorted(NUMBER_GAPS))
# It is also North America and Namibia.
NA = "NA"
CODE = "^[A-Z]{2,5}$"
ANSWERS = {"YES", "NO", "TRUE", "FALSE"}
BLANKS = " \t\n\r\xa0\u202f\u200b\ufeff\u3000"
CELLS_SAMPLED = 300
CELLS_TRIED = 16
NO_TEXT = pa.scalar(None, pa.string())


@dataclass(frozen=True, eq=False)
class Coded:
    """Each cell as a place in `distinct`, which is trimmed text, or as -1 for a gap."""

    codes: Indices
    distinct: pa.Array
    counts: Indices

    @classmethod
    def of(cls, array: pa.DictionaryArray, gaps: pa.Array) -> Self:
        texts, indices = _trimmed(array.dictionary), array.indices.cast(pa.int32())
        codes = (indices.fill_null(len(texts)) if indices.null_count else indices).to_numpy()
        counts = np.bincount(codes, minlength=len(texts) + 1)
        is_dropped = np.asarray(pc.is_in(texts, gaps)) | (counts[:-1] == 0)
        if not (is_dropped.any() or counts[-1]) and texts.equals(array.dictionary):
            return cls(codes, texts, counts[:-1])
        again = pc.if_else(is_dropped, NO_TEXT, texts).dictionary_encode()
        places = np.append(again.indices.fill_null(-1).to_numpy(), np.int32(-1))
        merged = np.bincount(places + 1, counts)[1:].astype(int)
        return cls(places.take(codes), again.dictionary, merged)

    def spread(self, values: Any, gap: Any) -> Any:
        """From a value for each distinct text to a value for each cell."""
        return np.append(values, gap).take(self.codes)

    def sample(self) -> dict[str, int]:
        """Texts with their counts: all of them, or those of some evenly spaced cells."""
        if len(self.distinct) <= CELLS_SAMPLED:
            return dict(zip(self.distinct.tolist(), self.counts.tolist(), strict=True))
        filled = self.codes[self.codes >= 0]
        codes, counts = np.unique(
            filled[spread_over(len(filled), CELLS_SAMPLED)], return_counts=True
        )
        return dict(zip(self.distinct.take(codes).tolist(), counts.tolist(), strict=True))


class Cells:
    """Each reading is made once. The array may be a function, where it is costly to hold.

    `has_levels` says that the file's format declares the column to hold categories.
    """

    def __init__(self, array: Any | Callable[[], Any], has_levels: bool = False) -> None:
        self._array, self.has_levels = array, has_levels
        self._plain: dict[bool, Floats | None] = {}

    @cached_property
    def array(self) -> Any:
        return self._array() if callable(self._array) else self._array

    @property
    def is_packed(self) -> bool:
        """Whether each distinct cell is stored once."""
        return bool(pa.types.is_dictionary(self.array.type))

    @property
    def is_text(self) -> bool:
        return self.is_packed or self.array.type in (pa.string(), pa.large_string())

    @property
    def is_number(self) -> bool:
        tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal)
        return any(test(self.array.type) for test in tests)

    @property
    def is_date(self) -> bool:
        return bool(pa.types.is_timestamp(self.array.type) or pa.types.is_date(self.array.type))

    def take(self, rows: Indices) -> Self:
        return type(self)(lambda: self.array.take(rows), self.has_levels)

    def head(self) -> Self:
        return type(self)(self.array[:CELLS_SAMPLED])

    def text(self) -> Any:
        """The cells as typed, less the blanks around them. A null is empty."""
        return _trimmed(self.array)

    def at(self, row: int) -> str:
        return str(_trimmed(self.array[row : row + 1])[0])

    def equals(self, text: str, rows: Indices | None) -> Flags:
        array = self.array if rows is None else self.array.take(rows)
        if self.is_number and not text:
            return np.asarray(array.is_null())
        if self.is_number and not text[-1].isdigit():
            return np.zeros(len(array), dtype=bool)
        if self.is_packed and len(array) and not array.null_count:
            stored = pa.concat_arrays(
                [each.dictionary for each in getattr(array, "chunks", [array])]
            )
            if text not in _trimmed(stored).tolist():
                return np.zeros(len(array), dtype=bool)
        return np.asarray(pc.equal(_trimmed(array), text))

    @cached_property
    def coded(self) -> Coded:
        return self._coded(GAP_ARRAY)

    @cached_property
    def coded_with_na(self) -> Coded:
        return self._coded(pa.array(GAPS - {NA}))

    def code_like_na(self) -> str | None:
        """A text such as EU or APAC, beside which NA need not be a gap."""
        texts = self.coded.distinct
        codes = texts.filter(pc.match_substring_regex(texts, CODE)).tolist()
        return next((code for code in codes if code not in ANSWERS), None)

    def _coded(self, gaps: pa.Array) -> Coded:
        texts = self.array if self.is_text else self.text()
        return Coded.of(_in_one_piece(texts.dictionary_encode()), gaps)

    def plain_numbers(self, mark: Mark | None) -> Floats | None:
        """The values, if every cell is a gap (NaN) or a bare, finite number. This is fast."""
        comma = mark == ","
        if comma not in self._plain:
            values = self._cast(comma)
            self._plain[comma] = None if values is None or np.isinf(values).any() else values
        return self._plain[comma]

    def _cast(self, comma: bool) -> Floats | None:
        if self.is_number or pa.types.is_null(self.array.type):
            return np.asarray(_in_one_piece(self.array.cast(pa.float64(), safe=False)))
        if not self.is_text:
            return None
        if self.is_packed:
            values = Cells(self.coded.distinct)._cast(comma)
            return None if values is None else self.coded.spread(values, np.nan)
        # A cast that fails is slow, so each is tried on a few cells first.
        for prepare in [_with_points] if comma else [lambda array: array, _with_nulls]:
            try:
                prepare(self.array[:CELLS_TRIED]).cast(pa.float64())
                return np.asarray(prepare(self.array).cast(pa.float64()))
            except pa.ArrowInvalid:
                continue
        return None


def _in_one_piece(array: Any) -> pa.Array:
    if not isinstance(array, pa.ChunkedArray):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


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
