"""Dates in their usual spellings, as days since 1970."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from svmlab.core.arrays import Floats

_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_NTH = rf"{_DAY}(?:st|nd|rd|th|\.)?"
_TIME = r"(?:(?:,? +|T| at )\d\d?:\d\d[\d:.,]*(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[-+]\d\d:?\d?\d?))?)?"
_YEAR = r"(?:1[6-9]|2[01])\d\d"
DATE = re.compile(
    rf"(?:{_YEAR}[-/.]\d\d?[-/.]{_DAY}|{_YEAR}-(?:0[1-9]|1[0-2])"
    rf"|{_DAY}[-/.] ?{_DAY}[-/.] ?{_YEAR}|{_DAY}[-/]{_DAY}[-/]\d\d|[0-3]\d\.[0-3]\d\.\d\d"
    rf"|(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},? )?"
    rf"(?:(?:{_NTH}[- /]?{_MONTH}|{_MONTH}[- ]{_NTH},?[- ]),?[- /]?(?:{_YEAR}|\d\d)"
    rf"|{_MONTH}[- ]{_YEAR}|{_YEAR}[- ]{_MONTH}[- ]{_DAY})){_TIME}",
    re.IGNORECASE,
)
COMPACT_DATE = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")
YEAR_LAST = r"^(?P<a>\d\d?)(?P<by>[-/.]) ?(?P<b>\d\d?)[-/.] ?(?P<year>\d{4}|\d\d)\b"
# As in 3/15/, Mar 15, or 15-Mar-.
BEFORE_YEAR = r"^((?:\d\d?[-/.] ?|\pL\D*)\d\d?[a-z]*[-/., ]+|\D*\d\d?\D*\pL[-/., ]*)"
# Tables hold more births in the 1940s than plans for the 2040s.
SHORT_YEARS = {r"[4-9]\d": 19, r"[0-3]\d": 20}
MICROSECONDS_PER_DAY = 86_400e6


def day_order(texts: pa.Array) -> tuple[bool | None, int | None]:
    """Whether the day comes first; or else the place of a date that could be read both ways."""
    parts = pc.extract_regex(texts, YEAR_LAST)
    places = np.flatnonzero(parts.is_valid())
    if not len(places):
        return None, None
    a, by, b, _ = parts.drop_null().flatten()
    first, second = (part.cast(pa.int32()).to_numpy() for part in (a, b))
    if (first > 12).any() or (second > 12).any():
        return bool((first > 12).sum() >= (second > 12).sum()), None
    if by[0].as_py() == ".":
        return True, None
    doubtful = places[first != second]
    return None, int(doubtful[0]) if len(doubtful) else None


def days_of_stamps(stamps: pa.Array) -> Floats:
    zone = getattr(stamps.type, "tz", None)
    ticks = stamps.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64())
    return ticks.to_numpy(zero_copy_only=False) / MICROSECONDS_PER_DAY


def read_dates(texts: pa.Array, dayfirst: bool | None) -> Floats:
    """NaN where a text is no date. A time with no zone counts as UTC."""
    try:
        texts[:16].cast(pa.timestamp("us"))
        return days_of_stamps(texts)
    except pa.ArrowInvalid:
        pass
    # With the year first, no parser can swap the day and the month.
    order = r"\4-\3-\1" if dayfirst else r"\4-\1-\3"
    iso = texts
    for years, century in SHORT_YEARS.items():
        iso = pc.replace_substring_regex(iso, rf"{BEFORE_YEAR}({years})\b", rf"\1{century}\2")
    iso = pc.replace_substring_regex(iso, YEAR_LAST, order)
    days = np.full(len(texts), np.nan)
    left = np.array([bool(DATE.fullmatch(t) or COMPACT_DATE.fullmatch(t)) for t in texts.tolist()])
    for style in ("ISO8601", "mixed"):
        if not left.any():
            break
        with warnings.catch_warnings(action="ignore"):
            stamps = pd.to_datetime(
                iso.filter(left).tolist(), format=style, errors="coerce", utc=True
            )
        days[left] = days_of_stamps(pa.array(stamps))
        left &= np.isnan(days)
    return days
