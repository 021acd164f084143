"""From a column's cells to its values, once its kind is known. A cell that has none is named."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from svmlab.core.arrays import Flags, Floats
from svmlab.core.errors import UserError
from svmlab.data.cells import NUMBER_GAP_ARRAY, NUMBER_GAPS, Coded
from svmlab.data.dates import day_order, days_of_stamps, read_dates
from svmlab.data.grid import Grid
from svmlab.data.numerals import Mark, either_way, looks_numeric, read_numeral, shown_mark
from svmlab.data.options import FileOptions
from svmlab.data.schema import FREE_TEXT, Column, Kind, Role
from svmlab.data.spellings import respelt

LONGEST_SHOWN = 40
LOWEST_HEADER = 20
HEADING_HINT = " If the row is a heading, give dataset.header or dataset.skip_rows."
TRUTHS = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True, eq=False)
class Values:
    """Reads the columns of a grid. `mark` is the decimal mark of a column that proves none."""

    grid: Grid
    options: FileOptions
    mark: Mark | None

    def of(self, column: Column, name: str) -> Any:
        """The values of the grid's column `name`, read as `column` was in training."""
        cells = self.grid.columns[name]
        match column.kind:
            case Kind.NUMBER:
                return self._numbers(column, name)
            case Kind.DATE:
                return self._dates(column, name)
            case Kind.CATEGORY:
                coded = cells.coded_with_na if column.has_na else cells.coded
                texts = respelt(coded.distinct.tolist(), column.spellings)
                places, distinct = pd.factorize(np.array(texts, dtype=object))
                are_merged = len(distinct) < len(texts)
                codes = coded.spread(places, -1) if are_merged else coded.codes
                return pd.Categorical.from_codes(codes, pd.Index(distinct, object), validate=False)
            case Kind.TEXT:
                return pd.array(pc.utf8_normalize(cells.text(), "NFKC"), dtype=FREE_TEXT)
        return pd.Series(np.asarray(cells.text()), dtype=object, copy=False)

    def _numbers(self, column: Column, name: str) -> Floats:
        cells = self.grid.columns[name]
        if (plain := cells.plain_numbers(self.mark)) is not None:
            return plain
        coded = cells.coded
        texts = coded.distinct.tolist()
        mark = self.options.decimal or shown_mark(coded.distinct) or self.mark
        read = [read_numeral(text, mark or ".") for text in texts]
        values = np.array([value for value, _ in read], dtype=float)
        if pa.types.is_boolean(cells.array.type):
            return coded.spread([TRUTHS[text.lower()] for text in texts], np.nan)
        unread = np.isnan(values) & np.array([text not in NUMBER_GAPS for text in texts], bool)
        if unread.any() and looks_numeric(texts[unread.argmax()]):
            self._refuse(
                name,
                coded,
                unread,
                f"does not have the decimal mark {mark or '.'!r}. Mend it, or give dataset.decimal",
            )
        self._refuse(name, coded, unread, f"is no number, in a column of numbers. {_mend(column)}")
        doubtful = (p for p, text in enumerate(texts) if mark is None and text.count(",") == 1)
        if (place := next(doubtful, None)) is not None:
            self._refuse(name, coded, np.arange(len(texts)) == place, either_way(texts[place]))
        # A bare 5 among percentages could be 5% or 500%.
        units = {column.unit} if column.unit == "%" else {column.unit, ""}
        is_odd = np.array([unit not in units for _, unit in read], bool) & (np.abs(values) > 0)
        usual = f"is in {column.unit!r}" if column.unit else "has no unit"
        self._refuse(name, coded, is_odd, f"is unlike its column, which {usual}. {_mend(column)}")
        return coded.spread(values, np.nan)

    def _dates(self, column: Column, name: str) -> Floats:
        cells = self.grid.columns[name]
        if cells.is_date:
            return days_of_stamps(cells.array)
        coded = cells.coded
        dayfirst = self.dayfirst(name, column.dayfirst)
        days = read_dates(coded.distinct, dayfirst)
        unread = np.isnan(days) & ~np.asarray(pc.is_in(coded.distinct, NUMBER_GAP_ARRAY))
        self._refuse(name, coded, unread, f"is no date, in a column of dates. {_mend(column)}")
        return coded.spread(days, np.nan)

    def dayfirst(self, name: str, before: bool | None) -> bool | None:
        """The user's word; or else the order seen `before`; or else the one that the dates show."""
        if self.options.dayfirst is not None or before is not None:
            return before if self.options.dayfirst is None else self.options.dayfirst
        coded = self.grid.columns[name].coded
        dayfirst, doubtful = day_order(coded.distinct)
        self._refuse(
            name,
            coded,
            np.arange(len(coded.distinct)) == doubtful,
            "may have the day or the month first. Say which with dataset.dayfirst=true or false",
        )
        return dayfirst

    def _refuse(self, name: str, coded: Coded, is_bad: Flags, complaint: str) -> None:
        if is_bad.any():
            row = int(coded.spread(is_bad, False).argmax())
            text = self.grid.columns[name].at(row)[:LONGEST_SHOWN]
            is_top = row == 0 and self.grid.numbers[0] < LOWEST_HEADER and text[:1].isalpha()
            hint = HEADING_HINT if is_top else ""
            raise UserError(f"{self.grid.place(row, name)}: {text!r} {complaint}.{hint}")


def _mend(column: Column) -> str:
    options = {
        Role.FEATURE: "dataset.categorical or dataset.ignore",
        Role.TARGET: "dataset.categorical",
    }
    otherwise = (
        f", or train with the column in {options[column.role]}" if column.role in options else ""
    )
    return f"Mend that cell or leave it empty{otherwise}"
