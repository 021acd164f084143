"""Categories and labels that people typed in more than one way."""

import unicodedata

import pandas as pd

MOST_SPELLINGS_SHOWN = 3


def _essence(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().rstrip(".").split())


def merge_spellings(tables: list[pd.DataFrame], name: str) -> str | None:
    """In this column, respell what differs only in case, spaces or a full stop. Say what changed.

    The first table's commonest spelling wins.
    """
    commonest: dict[str, str] = {}
    spellings = {
        text: commonest.setdefault(_essence(text), text)
        for table in tables
        for text in table[name].value_counts().index
    }
    changes = [f"{old!r} as {new!r}" for old, new in spellings.items() if old != new]
    if not changes:
        return None
    for table in tables:
        table[name] = table[name].map(spellings).astype(object)
    more = ", ..." if len(changes) > MOST_SPELLINGS_SHOWN else ""
    return (
        f"Column {name!r}: read {', '.join(changes[:MOST_SPELLINGS_SHOWN])}{more}. "
        "To keep them apart, name the column in dataset.categorical."
    )
