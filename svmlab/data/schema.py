"""How a training file was read. It is saved with the model, and new data is read the same way."""

import json
from dataclasses import asdict, dataclass
from enum import StrEnum, auto
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy import sparse

from svmlab.core.input_kinds import Input
from svmlab.data.limits import MOST_FEATURE_INDEX
from svmlab.data.options import NO_DELIMITER, is_delimiter
from svmlab.data.saved import damaged, validated

FREE_TEXT = pd.StringDtype("pyarrow")


class Kind(StrEnum):
    """What a column's cells are. A STRING reaches the kernel as it is."""

    NUMBER = auto()
    DATE = auto()
    CATEGORY = auto()
    TEXT = auto()
    STRING = auto()


class Role(StrEnum):
    FEATURE = auto()
    TARGET = auto()
    ID = auto()
    GROUP = auto()
    QUERY = auto()
    SET = auto()
    WEIGHT = auto()
    IGNORED = auto()
    EMPTY = auto()


@dataclass(frozen=True)
class Column:
    """`why` gives the reason for a guess, and its override.

    A category that differs from one of `spellings` only in case or spaces is read as that one.
    With None, categories are taken as typed. With `has_na`, NA is one of them, and no gap.
    """

    name: str
    role: Role = Role.FEATURE
    kind: Kind = Kind.NUMBER
    why: str = ""
    spellings: tuple[str, ...] | None = None
    unit: str = ""
    dayfirst: bool | None = None
    has_na: bool = False


@dataclass(frozen=True)
class Schema:
    """A table has `columns`, in the file's order. LIBSVM data has a `width` in their place."""

    columns: tuple[Column, ...] = ()
    form: Input = Input.VECTORS
    has_header: bool = True
    decimal: Literal[".", ","] | None = None
    width: int = 0
    index_base: Literal[0, 1] = 1
    is_sparse: bool = False
    delimiter: str | None = None
    code_page: str | None = None

    @classmethod
    def of(cls, features: Any, labels: Any) -> Self:
        """The schema of rows that came from no file."""
        if sparse.issparse(features):
            return cls(width=features.shape[1], is_sparse=True)
        has_header = not isinstance(features.columns, pd.RangeIndex)
        has_sets = features.shape[1] == 1 and isinstance(features.iloc[0, 0], np.ndarray)
        if has_sets:
            features, has_header = pd.DataFrame(features.iloc[0, 0]), False
        columns = [
            Column(str(name) if has_header else unnamed(place), kind=kind_of(dtype))
            for place, (name, dtype) in enumerate(features.dtypes.items())
        ]
        if has_sets:
            columns.insert(0, Column("set", Role.SET, Kind.STRING))
        if labels is not None and all(column.name != "label" for column in columns):
            columns.append(Column("label", Role.TARGET, kind_of(labels.dtype)))
        return cls(tuple(columns), Input.SETS if has_sets else Input.VECTORS, has_header)

    def having(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    @property
    def features(self) -> list[Column]:
        return self.having(Role.FEATURE)

    @property
    def target(self) -> Column | None:
        return next(iter(self.having(Role.TARGET)), None)

    def decimal_with(self, delimiter: str | None) -> Literal[".", ","] | None:
        """The mark to expect of a later file. One with another delimiter was saved another way."""
        return self.decimal if delimiter in (self.delimiter, NO_DELIMITER) else None

    def state(self) -> dict[str, Any]:
        """Plain JSON."""
        return json.loads(json.dumps(asdict(self)))

    @classmethod
    def from_state(cls, state: Any) -> Self:
        schema = validated(cls, state, "schema")
        if len({column.name for column in schema.columns}) < len(schema.columns):
            raise damaged("two columns have one name")
        if not (schema.features if schema.columns else 0 < schema.width <= MOST_FEATURE_INDEX + 1):
            raise damaged("its schema has no usable features")
        if schema.form is Input.SETS and not schema.having(Role.SET):
            raise damaged("no column names the sets")
        if schema.delimiter is not None and not is_delimiter(schema.delimiter):
            raise damaged("its delimiter is not one")
        kinds = [column.kind for column in schema.features]
        if schema.form in (Input.STRINGS, Input.TREES):
            is_sound = len(kinds) == 1 and kinds[0] not in (Kind.NUMBER, Kind.DATE)
        else:
            needs_numbers = schema.is_sparse or schema.form is not Input.VECTORS
            is_sound = not needs_numbers or set(kinds) <= {Kind.NUMBER}
        if not is_sound or (schema.is_sparse and schema.form is not Input.VECTORS):
            raise damaged("its columns do not suit its kernel")
        return schema


def unnamed(place: int) -> str:
    return f"column {place + 1}"


def kind_of(dtype: Any) -> Kind:
    """The kind of a column in a table of features."""
    if is_numeric_dtype(dtype):
        return Kind.NUMBER
    return Kind.TEXT if isinstance(dtype, pd.StringDtype) and dtype == FREE_TEXT else Kind.CATEGORY
