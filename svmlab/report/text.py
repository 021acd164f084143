"""Numbers and users' text, as the terminal and the page show them."""

import math
import re
from typing import Any

# Control codes, line breaks, changes of writing direction, and halves of a character.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """A label or a column name must not drive the terminal, nor reorder the text around it."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def clipped(value: Any, most: int) -> str:
    text = printable(str(value))
    return text if len(text) <= most else f"{text[: most - 3]}..."


def show(value: Any, digits: int = 6) -> str:
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)


def brief(value: float, digits: int = 3) -> str:
    """Short enough for a tick or a cell."""
    if math.isnan(value):
        return "-"
    if 10 ** (digits - 1) <= abs(value) < 1e6:
        return f"{value:,.0f}"
    return re.sub(r"e\+?(-?)0?", r"e\1", f"{value:z.{digits}g}")
