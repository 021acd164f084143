"""Numbers and users' text, as the terminal and the page show them."""

import math
import re
from typing import Any

from svmlab.study.printable import printable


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
    text = f"{value:.{digits - 1}e}" if 0 < abs(value) < 1e-3 else f"{value:z.{digits}g}"
    return re.sub(r"(?:\.0+)?e\+?(-?)0?", r"e\1", text)
