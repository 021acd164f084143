"""Guessing what a column holds, and whether it is a feature."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import islice, product

import numpy as np

from svmlab.core.arrays import Indices, spread_over
from svmlab.core.errors import UserError
from svmlab.data import identifiers, limits
from svmlab.data.cells import CELLS_SAMPLED, NUMBER_GAPS, Cells
from svmlab.data.dates import COMPACT_DATE, DATE
from svmlab.data.encoders import WORD
from svmlab.data.numerals import MARKS, SYMBOLS, looks_numeric, read_numeral
from svmlab.data.schema import Column, Kind, Role
from svmlab.data.spellings import commonest_spellings
from svmlab.data.values import Values

FEWEST_WORDS_IN_TEXT = 4
FEWEST_RECURRENCES = 3
FEWEST_MEASUREMENTS = 10
COMPACT_DATES = (19000101, 20991231)
# With this many different words, and this share of them, a column holds codes, not stray words.
FEWEST_CODES, LEAST_SHARE_OF_CODES = 20, 0.1


def guess_kind(values: Values, name: str) -> Kind | None:
    """None if the column is empty."""
    cells = values.grid.columns[name]
    if cells.is_date:
        return Kind.DATE if cells.array.null_count < len(cells.array) else None
    if not cells.has_levels and (plain := cells.plain_numbers(values.mark)) is not None:
        if np.isnan(plain[0]) and np.isnan(plain).all():
            return Kind.CATEGORY if len(cells.coded.distinct) else None
        return Kind.DATE if _are_compact_dates(plain) else Kind.NUMBER
    if not (sample := cells.coded.sample()):
        return None
    if cells.has_levels:
        return Kind.CATEGORY
    filled = {text: n for text, n in sample.items() if text not in NUMBER_GAPS}
    if _mostly(filled, DATE.fullmatch):
        return Kind.DATE
    if (_mostly(filled, looks_numeric) or _are_numbers_but_one(filled)) and not _are_phrases(cells):
        return Kind.NUMBER
    n_words = sum(len(re.findall(WORD, text[:200])) * n for text, n in sample.items())
    is_wordy = n_words >= FEWEST_WORDS_IN_TEXT * sum(sample.values())
    varies = 4 * len(cells.coded.distinct) > cells.coded.counts.sum()
    return Kind.TEXT if is_wordy and varies else Kind.CATEGORY


def why_no_feature(
    values: Values, name: str, kind: Kind, labels: Indices | None, is_first: bool
) -> str | None:
    """The reason, if the column only identifies rows."""
    cells = values.grid.columns[name]
    if identifiers.is_id_by_name(name, cells):
        return identifiers.BY_NAME
    if kind is Kind.CATEGORY:
        return identifiers.id_in_text(cells.coded, labels)
    if kind is Kind.NUMBER:
        numbers = values.of(described(values, Column(name), as_typed=False), name)
        has_header = values.grid.has_header
        why = identifiers.id_in_numbers(name, numbers, is_first, has_header)
        return why or identifiers.subject_in_numbers(name, numbers, labels, has_header)
    return None


def described(values: Values, column: Column, as_typed: bool) -> Column:
    """The column with what its kind needs to be read again: a unit, a date order or spellings."""
    cells = values.grid.columns[column.name]
    if column.kind is Kind.NUMBER and cells.plain_numbers(values.mark) is None:
        units = _units(cells)
        # Some rows alone may show a currency, but a word after a few numbers is a stray one.
        symbols = [unit for unit in units if unit and unit in SYMBOLS]
        return replace(column, unit=max(symbols or units, key=units.__getitem__, default=""))
    if column.kind is Kind.DATE and not cells.is_date:
        return replace(column, dayfirst=values.dayfirst(column.name, None))
    if column.kind is not Kind.CATEGORY:
        return column
    coded = cells.coded
    if len(coded.distinct) > limits.MOST_CATEGORIES:
        remedy = (
            "dataset.ignore or dataset.text" if column.role is Role.FEATURE else "dataset.ignore"
        )
        raise UserError(
            f"{values.grid.source}, column {column.name!r}, has {len(coded.distinct):,} different "
            f"values, and the limit is {limits.MOST_CATEGORIES:,}. Name it in {remedy}."
        )
    if as_typed and cells.plain_numbers(None) is None:
        return column
    by_frequency = coded.distinct.take(np.argsort(-coded.counts, kind="stable")).tolist()
    return replace(column, spellings=commonest_spellings(by_frequency))


def has_leading_zeros(cells: Cells) -> bool:
    """Labels such as 01 and 02 are names, which would lose their spelling as numbers."""
    head = Cells(cells.head().text())
    return cells.is_text and any(
        re.fullmatch(r"0\d+", text) for text in head.coded.distinct.tolist()
    )


def _units(cells: Cells) -> Counter[str]:
    units: Counter[str] = Counter()
    for (text, n), mark in product(cells.coded.sample().items(), MARKS):
        value, unit = read_numeral(text, mark)
        units[unit] += n * (abs(value) > 0)
    return +units


def _are_phrases(cells: Cells) -> bool:
    """A few values that recur, such as `1 star` and `2 stars`, or `6 mo` and `1 yr`."""
    counts = cells.coded.counts
    if len(counts) > FEWEST_CODES or counts.sum() < FEWEST_RECURRENCES * len(counts):
        return False
    units = _units(cells)
    has_long_unit = any(
        text[0].isdigit() and not looks_numeric(text) for text in cells.coded.sample()
    )
    return bool(units) and "" not in units and (len(units) > 1 or has_long_unit)


def _mostly(sample: dict[str, int], test: Callable[[str], object]) -> bool:
    others = [n for text, n in sample.items() if not test(text)]
    total = sum(sample.values())
    are_codes = len(others) >= FEWEST_CODES and sum(others) >= LEAST_SHARE_OF_CODES * total
    return bool(total) and 2 * sum(others) <= total and not are_codes


def _are_numbers_but_one(sample: dict[str, int]) -> bool:
    """A word such as `unknown` may stand for the gaps, however many they are."""
    words = (text for text in sample if not looks_numeric(text))
    return len(sample) > FEWEST_MEASUREMENTS and len(list(islice(words, 2))) == 1


def _are_compact_dates(numbers: np.ndarray) -> bool:
    if (
        numbers[0] < COMPACT_DATES[0]
        or not COMPACT_DATES[0] <= np.nanmax(numbers) <= COMPACT_DATES[1]
    ):
        return False
    sample = numbers[spread_over(len(numbers), CELLS_SAMPLED)]
    return all(COMPACT_DATE.fullmatch(f"{x:.10g}") for x in sample[~np.isnan(sample)])
