"""Rows of different lengths, laid end to end in one array."""

from typing import Any

import numpy as np

from svmlab.core.arrays import Indices, Rows


def starts_of(lengths: Any) -> Indices:
    """Where each run begins, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def taken(starts: Indices, rows: Indices | slice) -> tuple[Indices, Indices]:
    """The places of these runs' items, and their starts once they are laid end to end."""
    firsts, counts = starts[:-1][rows], np.diff(starts)[rows]
    own = starts_of(counts)
    return np.arange(own[-1]) + np.repeat(firsts - own[:-1], counts), own


def characters(texts: Rows) -> tuple[Indices, Indices]:
    """The code points of all the texts, and where each text starts."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    return codes, starts_of([len(text) for text in texts])
