"""Categories, labels and names that people typed in more than one way."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from svmlab.data.wording import some_of

MOST_SPELLINGS_SHOWN = 3
NEEDLESS_END = re.compile(r"(?<=\d)\.0+$|(?<=[^\W])\.$")


def essence(text: str) -> str:
    """What is left without case, extra spaces, a full stop, or a whole number's `.0`."""
    return NEEDLESS_END.sub("", " ".join(unicodedata.normalize("NFKC", text).casefold().split()))


def composed(text: str) -> str:
    """An accented letter can be one character or two."""
    return unicodedata.normalize("NFC", text)


def commonest_spellings(by_frequency: Iterable[str]) -> tuple[str, ...]:
    commonest: dict[str, str] = {}
    for text in by_frequency:
        commonest.setdefault(essence(text), composed(text))
    return tuple(commonest.values())


def respelt(texts: list[str], spellings: tuple[str, ...] | None) -> list[str]:
    if spellings is None:
        return [composed(text) for text in texts]
    known = _by_essence(spellings)
    return [known.get(essence(text)) or composed(text) for text in texts]


def describe_changes(name: str, texts: list[str], spellings: tuple[str, ...]) -> str | None:
    pairs = zip(texts, respelt(texts, spellings), strict=True)
    changes = [f"{old!r} as {new!r}" for old, new in pairs if composed(old) != new]
    if not changes:
        return None
    return (
        f"Column {name!r}: read {some_of(changes, MOST_SPELLINGS_SHOWN)}. "
        "To keep them apart, name the column in dataset.categorical."
    )


@lru_cache(maxsize=64)
def _by_essence(spellings: tuple[str, ...]) -> dict[str, str]:
    return {essence(text): text for text in spellings}
