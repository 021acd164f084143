"""Users' text, made safe to show."""

import re

# Control codes, line breaks, changes of writing direction, and halves of a character.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """A label or a column name must not drive the terminal, nor reorder the text around it."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
