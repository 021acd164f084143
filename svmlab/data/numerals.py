"""Numbers as people write them: grouped, with a decimal comma, a currency or a unit."""

import math
import re
from typing import Literal, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

Mark: TypeAlias = Literal[".", ","]

MARKS: tuple[Mark, Mark] = (".", ",")
OTHER_MARK = {".": ",", ",": "."}
LONGEST_NUMERAL = 64
_SIGN, _MONEY, _SPACERS = "[-+\u2212\u2013]", "$€£¥₹", "'\u2019 \xa0\u202f\u2009"
SYMBOLS = f"%{_MONEY}"
NUMERAL = re.compile(
    rf"(?P<bracket>\()?(?P<sign>{_SIGN})?\s?(?P<before>[{_MONEY}]|[A-Z]{{3}}(?=\s))?\s*"
    rf"(?P<late_sign>{_SIGN})?(?P<digits>[.,]?\d(?:[\d.,{_SPACERS}]*[\d.])?)"
    r"(?P<power>[eE][-+]?\d+)?"
    rf"(?P<after>\s?[%{_MONEY}]|\s[^\s\d]\S{{0,3}})?(?P<minus>-)?(?(bracket)\))"
)
# Groups of two come from India: 12,34,567.
DIGITS = {
    mark: re.compile(
        rf"(?:[1-9]\d{{0,2}}(?:[{other}{_SPACERS}]\d{{2,3}})*[{other}{_SPACERS}]\d{{3}}|\d*)"
        rf"(?:[{mark}]\d*)?"
    )
    for mark, other in OTHER_MARK.items()
}
# A numeral whose mark cannot be grouping thousands.
PROOF_OF_MARK = {
    mark: rf"^[\s({_MONEY}]*{_SIGN}?[\s{_MONEY}]*"
    rf"(?:[\d{other}{_SPACERS}]*[{mark}](?:\d\d?|\d{{4,}})"
    rf"|(?:0?|\d{{4,}}|\d+[{other}{_SPACERS}][\d{other}{_SPACERS}]+)[{mark}]\d{{3}})"
    r"(?:[eE][-+]?\d+)?(?:[^\d.,]{1,5})?$"
    for mark, other in OTHER_MARK.items()
}


def read_numeral(text: str, mark: Mark) -> tuple[float, str]:
    """The value and its unit. The value is NaN if this is no finite number."""
    text = text.removeprefix("=").strip("'\"")  # How spreadsheets keep a number as text.
    found = NUMERAL.fullmatch(text) if len(text) <= LONGEST_NUMERAL else None
    if found is None or not DIGITS[mark].fullmatch(found["digits"]):
        return math.nan, ""
    digits = re.sub(rf"[^\d{mark}]", "", found["digits"]).replace(mark, ".")
    value = float(digits + (found["power"] or ""))
    signs = [found[name] for name in ("bracket", "sign", "late_sign", "minus") if found[name]]
    unit = (found["before"] or "") + (found["after"] or "").strip()
    if len(signs) > 1 or not math.isfinite(value):
        return math.nan, ""
    return (-value if signs not in ([], ["+"]) else value) / (100 if unit == "%" else 1), unit


def looks_numeric(text: str) -> bool:
    return any(not math.isnan(read_numeral(text, mark)[0]) for mark in MARKS)


def either_way(text: str) -> str:
    """What to tell the user about a numeral such as 1,200."""
    point, comma = (f"{read_numeral(text.strip(), mark)[0]:.15g}" for mark in MARKS)
    return (
        f"may have a decimal {'comma' if ',' in text else 'point'}, or one that groups thousands. "
        f"Give dataset.decimal=. if it means {point}, or dataset.decimal=, if it means {comma}"
    )


def shown_mark(texts: pa.Array) -> Mark | None:
    """The decimal mark that most of these cells prove, if any does."""
    point, comma = (
        pc.sum(pc.match_substring_regex(texts, PROOF_OF_MARK[mark])).as_py() or 0 for mark in MARKS
    )
    return None if point == comma == 0 else "," if comma > point else "."
