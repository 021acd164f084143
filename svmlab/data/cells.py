"""What a cell's text means: a gap, a number, or a word."""

import re

import numpy as np
import pandas as pd

GAPS = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"})
NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"

# Digits dressed for people: grouped, in brackets, or with a currency, a percent sign or a unit.
_DRESS = r"[-+\u2212\u2013(<>~'$€£¥\s]*"
DRESSED_NUMBER = re.compile(
    rf"(?:[A-Z]{{3}}\s)?{_DRESS}[.,]?\d[\d.,'\u2019\s]*(?:[eE][-+]?\d+)?[-)%$€£¥]*(?:\s\S{{1,4}})?"
)
DOTTED_DATE = re.compile(r"\d{1,4}\.\d\d?\.\d{1,4}")
DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?")
THOUSANDS_COMMA = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
SWAP_MARKS = str.maketrans(",.", ".,")


def present(cells: pd.Series) -> pd.Series:
    return cells[~cells.isin(GAPS)]


def to_numbers(cells: pd.Series, decimal_comma: bool = False) -> pd.Series:
    """Each cell's value, or NaN where it is not a plain, finite number."""
    codes, distinct = pd.factorize(cells)
    if decimal_comma:
        distinct = distinct.str.translate(SWAP_MARKS)
    values = np.asarray(pd.to_numeric(distinct, errors="coerce"), dtype=float)[codes]
    return pd.Series(np.where(np.isfinite(values), values, np.nan), index=cells.index)


def look_numeric(cells: pd.Series) -> pd.Series:
    """Which cells a person would call numbers, whether or not they can be read as such."""
    numeric = to_numbers(cells).notna()
    dressed = [
        cell
        for cell in cells[~numeric].unique()
        if DRESSED_NUMBER.fullmatch(cell) and not DOTTED_DATE.fullmatch(cell)
    ]
    return numeric | cells.isin(dressed)


def mostly_numeric(cells: pd.Series) -> bool:
    filled = present(cells)
    return not filled.empty and look_numeric(filled).mean() >= 0.5


def shows_decimal_commas(cells: pd.Series) -> bool:
    """Whether the column has a number such as 1,5, whose comma cannot be grouping thousands."""
    return any(
        "," in cell and DECIMAL_COMMA.fullmatch(cell) and not THOUSANDS_COMMA.fullmatch(cell)
        for cell in cells.unique()
    ) and mostly_numeric(cells)
