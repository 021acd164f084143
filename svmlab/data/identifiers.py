"""Columns that only name their rows. In a sorted file, such a column would give the label away."""

import re

import numpy as np
import pandas as pd

from svmlab.core.arrays import Floats, Indices, spread_over
from svmlab.data.cells import Cells, Coded
from svmlab.data.dataset import are_whole

# These are matched against a name's lower-case words, so that `paid` and `arrow` are safe.
ID_NAME = re.compile(
    r"\b(?:user|customer|client|patient|subject|sample|order|row|uu|gu)?id$|^id\b|^index level \d$"
    r"|^(?:pid|uid|mrn)$"
)
SUBJECT_NAME = re.compile(
    r"(?:user|customer|client|patient|subject|participant|person|speaker)(?: name| no| number)?"
)
SERIAL_NAME = re.compile(
    r"^(?:column 1|unnamed 0|)$"
    r"|\b(?:no|nr|num|number|code|key|index|row|rec|record|serial|account|ref|reference)$"
)
WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
BY_NAME, RECORD_NUMBER = "an id, by its name", "a record number"
ONE_LABEL_EACH = "names that each have one label"
# Rows that share a value in such a column are about one subject.
SUBJECT_REASONS = (BY_NAME, RECORD_NUMBER, ONE_LABEL_EACH)
FEWEST_ROWS_JUDGED = 8
MANY_VALUES = 20
LEAST_SERIAL_NUMBER = 10_000
VALUES_SAMPLED = 1000


def is_named_as_id(name: str) -> bool:
    return bool(ID_NAME.search(_words(name)) or SUBJECT_NAME.fullmatch(_words(name)))


def is_id_by_name(name: str, cells: Cells) -> bool:
    """A `region_id` with few values is a category."""
    if not is_named_as_id(name):
        return False
    if name.startswith("__index_level_") or len(cells.head().coded.distinct) > MANY_VALUES:
        return True
    n_distinct, n_rows = len(cells.coded.distinct), cells.coded.counts.sum()
    least = min(MANY_VALUES, n_rows / 2) if ID_NAME.search(_words(name)) else MANY_VALUES
    return bool(n_distinct > least)


def id_in_text(coded: Coded, labels: Indices | None) -> str | None:
    """Why the column is not a feature, or None if it is one. `labels` are codes."""
    if coded.counts.sum() < FEWEST_ROWS_JUDGED:
        return None
    if labels is not None and _gives_label_away(coded.codes, labels):
        return ONE_LABEL_EACH
    return "text that differs in most rows" if mostly_differs(coded) else None


def mostly_differs(coded: Coded) -> bool:
    n_distinct, n_rows = len(coded.distinct), coded.counts.sum()
    return bool(n_distinct == n_rows or n_distinct > max(MANY_VALUES, n_rows / 2))


def id_in_numbers(name: str, values: Floats, is_first: bool, has_header: bool) -> str | None:
    """Why the column is not a feature, or None if it is one."""
    sample = values[spread_over(len(values), VALUES_SAMPLED)]
    sample = sample[~np.isnan(sample)]
    if not are_whole(sample) or len(np.unique(sample)) < 0.8 * len(sample):
        return None
    values = values[~np.isnan(values)]
    n_rows, steps = len(values), np.diff(values)
    if is_first and has_header and name == "column 1" and n_rows > 1 and (steps == 1).all():
        return "a counter"
    if n_rows < FEWEST_ROWS_JUDGED or not are_whole(values):
        return None
    is_ordered = _only_rise_or_fall(values)
    n_distinct = n_rows if is_ordered else len(pd.unique(values))
    # Some rows of a long count may have been deleted, or copied.
    is_long = n_rows > MANY_VALUES
    if n_distinct >= n_rows - is_long * n_rows / 20 and (
        np.ptp(values) < n_distinct + is_long * n_distinct / 2
    ):
        return "a counter"
    is_named = _is_named_as_serial(name, values, has_header) and n_distinct >= 0.9 * n_rows
    return RECORD_NUMBER if is_named or (is_ordered and (is_first or is_long)) else None


def subject_in_numbers(
    name: str, values: Floats, labels: Indices | None, has_header: bool
) -> str | None:
    """The same for numbers that recur, as those of subjects and of copied rows do.

    A measurement may fix the label too, so they must also be named as serial, or come in order.
    """
    first = pd.unique(values[:VALUES_SAMPLED])
    first = first[~np.isnan(first)]
    if labels is None or len(first) < FEWEST_ROWS_JUDGED or not are_whole(first):
        return None
    if not (_only_rise_or_fall(first) or _is_named_as_serial(name, first, has_header)):
        return None
    return ONE_LABEL_EACH if _gives_label_away(pd.factorize(values)[0], labels) else None


def _only_rise_or_fall(values: Floats) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def _is_named_as_serial(name: str, values: Floats, has_header: bool) -> bool:
    """A first column with no name is called `column 1`, and may as well be a measurement."""
    return bool(
        SERIAL_NAME.search(_words(name))
        and (has_header or np.median(values) >= LEAST_SERIAL_NUMBER)
    )


def _words(name: str) -> str:
    return WORD_BREAK.sub(" ", name).strip().lower()


def _gives_label_away(codes: Indices, labels: Indices) -> bool:
    """Whether many values repeat, and always with their own label, as a subject's name does."""
    # The first rows clear most columns, and spare them the pass over all.
    if not _has_one_label_each(codes[:VALUES_SAMPLED], labels[:VALUES_SAMPLED]):
        return False
    repeats = np.bincount(codes + 1)[1:] > 1
    if repeats.sum() <= MANY_VALUES:
        return False
    theirs = labels[np.append(repeats, False)[codes]]
    return _has_one_label_each(codes, labels) and bool((theirs != theirs[0]).any())


def _has_one_label_each(codes: Indices, labels: Indices) -> bool:
    label_of = np.empty(codes.max() + 2, dtype=labels.dtype)
    label_of[codes] = labels
    return bool(((label_of[codes] == labels) | (codes < 0)).all())
