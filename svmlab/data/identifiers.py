"""Columns that only name their rows. In a sorted file, such a column would give the label away."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from svmlab.data.dataset import are_whole

# These are matched against a name's lower-case words, so that `paid` and `arrow` are safe.
ID_NAME = re.compile(r"\b(?:user|customer|client|patient|subject|sample|order|row|uu|gu)?id$|^id\b")
SUBJECT_NAME = re.compile(
    r"(?:user|customer|client|patient|subject|participant|person|speaker)(?: name| no| number)?"
)
SERIAL_NAME = re.compile(
    r"^(?:column 1|unnamed 0|)$|\b(?:no|nr|num|number|code|key|index|row|record|serial|account)$"
)
WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
BY_NAME, RECORD_NUMBER = "an id, by its name", "a record number"
ONE_LABEL_EACH = "names that each have one label"
# Rows that share a value in such a column are about one subject.
SUBJECT_REASONS = (BY_NAME, RECORD_NUMBER, ONE_LABEL_EACH)
FEWEST_ROWS_JUDGED = 8
MANY_VALUES = 20
LEAST_SERIAL_NUMBER = 10_000


def identifies_rows(
    name: str, column: pd.Series, labels: pd.Series | None, is_first: bool
) -> str | None:
    """Why the column is not a feature, or None if it is one."""
    values = column.dropna()
    n_rows, n_distinct = len(values), values.nunique()
    words = WORD_BREAK.sub(" ", name).strip().lower()
    if ID_NAME.search(words) and n_distinct > min(MANY_VALUES, n_rows / 2):
        return BY_NAME
    if SUBJECT_NAME.fullmatch(words) and n_distinct > MANY_VALUES:
        return BY_NAME
    if n_rows < FEWEST_ROWS_JUDGED:
        return None
    if not is_numeric_dtype(values):
        if labels is not None and _gives_label_away(values, labels):
            return ONE_LABEL_EACH
        distinct = n_distinct == n_rows or n_distinct > max(MANY_VALUES, n_rows / 2)
        return "text that differs in most rows" if distinct else None
    if not are_whole(values.to_numpy()) or n_distinct < 0.9 * n_rows:
        return None
    if n_distinct == n_rows == np.ptp(values) + 1:
        return "a counter"
    rises = values.is_monotonic_increasing and n_distinct == n_rows
    # A first column with no name is called `column 1`, and may as well be a measurement.
    looks_serial = name != "column 1" or values.median() >= LEAST_SERIAL_NUMBER
    if (is_first and rises) or (SERIAL_NAME.search(words) and looks_serial):
        return RECORD_NUMBER
    return None


def _gives_label_away(values: pd.Series, labels: pd.Series) -> bool:
    """Whether many values repeat, and always with their own label, as a subject's name does."""
    repeated = values[values.duplicated(keep=False)]
    labels = labels.reindex(repeated.index)
    if repeated.nunique() <= MANY_VALUES or labels.nunique() < 2:
        return False
    return bool(labels.groupby(repeated).nunique().max() == 1)
