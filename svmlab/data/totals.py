"""Rows of totals, known by their arithmetic, whatever they are called."""

import math

import numpy as np

from svmlab.core.arrays import Floats

LONGEST_FOOTER = 10
FEWEST_ROWS_SUMMED = 5
DWARFING = 2
# A sheet sums its numbers before it rounds them.
ROUNDING = 1e-3


def total_rows(labels: Floats) -> list[int]:
    """The places of labels that sum those above, and so dwarf them."""
    sizes = np.abs(labels)
    # The first label that is not zero is no total, and this spares most files the search.
    if len(labels) <= FEWEST_ROWS_SUMMED or sizes.max() <= DWARFING * sizes[(sizes > 0).argmax()]:
        return []
    for totals in (_grand_total(labels), _subtotals(labels)):
        reaches_the_end = totals and totals[-1] >= len(labels) - LONGEST_FOOTER
        if reaches_the_end and sizes[totals].max() > DWARFING * np.delete(sizes, totals).max():
            return totals
    return []


def _grand_total(labels: Floats) -> list[int]:
    place = int(np.abs(labels).argmax())
    is_sum = math.isclose(labels[place], labels[:place].sum(), rel_tol=ROUNDING)
    return [place] if is_sum and place >= FEWEST_ROWS_SUMMED else []


def _subtotals(labels: Floats) -> list[int]:
    """Each sums the rows since the one before, and a last one may sum them all."""
    totals: list[int] = []
    beyond_any = np.abs(labels).max() * (1 + ROUNDING)
    running = overall = largest = 0.0
    for place in map(int, np.flatnonzero(labels)):
        label = labels[place]
        due = overall if totals and totals[-1] == place - 1 else running
        if abs(label) > largest and math.isclose(label, due, rel_tol=ROUNDING):
            totals.append(place)
            overall, running, largest = overall + running, 0.0, 0.0
            continue
        running, largest = running + label, max(largest, abs(label))
        if abs(running) > beyond_any:
            break
    return totals if len(totals) > 1 else []
