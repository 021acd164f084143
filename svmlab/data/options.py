"""The user's overrides, one for each guess that reading a file makes."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

NameOrNumber: TypeAlias = str | int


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
