"""The user's overrides, one for each guess that reading a file makes."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from svmlab.core.errors import UserError, unknown

NameOrNumber: TypeAlias = str | int

MOST_SKIPPED = 10_000

# Stands for the delimiter of a file with one column.
NO_DELIMITER = "\x1f"


@dataclass(frozen=True)
class FileOptions:
    """How a file was saved. `skip_rows` counts the lines above the header or the first row."""

    header: bool | None = None
    skip_rows: int | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    dayfirst: bool | None = None
    encoding: str | None = None
    sheet: NameOrNumber | None = None

    def __post_init__(self) -> None:
        if self.skip_rows is not None and not 0 <= self.skip_rows <= MOST_SKIPPED:
            raise UserError(f"dataset.skip_rows must be 0 to {MOST_SKIPPED}, not {self.skip_rows}.")
        try:
            b"a".decode(self.encoding or "ascii", errors="ignore")
        except (LookupError, ValueError):
            choices = ["utf-8", "utf-16", "cp1250"]
            raise unknown("dataset.encoding", self.encoding, choices) from None


@dataclass(frozen=True)
class ColumnOptions:
    """What the columns are for. A column is given by its name, or by its number from 1."""

    target: NameOrNumber | None = None
    groups: tuple[NameOrNumber, ...] | NameOrNumber = ()
    query: NameOrNumber | None = None
    sets: NameOrNumber | None = None
    weights: NameOrNumber | None = None
    ignore: tuple[NameOrNumber, ...] = ()
    keep: tuple[NameOrNumber, ...] = ()
    categorical: tuple[NameOrNumber, ...] = ()
    numeric: tuple[NameOrNumber, ...] = ()
    text: tuple[NameOrNumber, ...] = ()


@dataclass(frozen=True)
class TrainingOptions(ColumnOptions, FileOptions):
    """`index_base` is the index of a LIBSVM file's first feature."""

    index_base: Literal[0, 1] | None = None


def is_delimiter(text: str) -> bool:
    return len(text) == 1 and text.isascii() and text not in '"\n\r\0'
