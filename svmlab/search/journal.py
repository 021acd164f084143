"""Finished chains on disk, so that a search that is run again repeats none of them.

Each batch has a file, named after all that decides its outcomes. Each chain is one appended line
with its own checksum: a line that was cut short counts for nothing, and harms no other.
"""

import json
import pickle
import warnings
import zlib
from functools import cache, cached_property
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from svmlab.core.solution import StopReason
from svmlab.search.batch import Batch
from svmlab.search.cells import Outcomes, Search
from svmlab.search.fingerprint import fingerprint
from svmlab.search.sources import local_plugins

FORMAT = 1
# A full disk, or a value that has no fingerprint or no JSON, costs the journal and not the search.
MISHAPS = (OSError, TypeError, ValueError, RecursionError, pickle.PicklingError)


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("svmlab", "scikit-learn")}


class Journal:
    """With no folder, it finds nothing and keeps nothing."""

    def __init__(self, folder: str | PathLike[str] | None, search: Search) -> None:
        self._folder = None if folder is None else Path(folder)
        self._search = search
        self._page: Path | None = None
        self._mishap: Exception | None = None

    def turn_to(self, batch: Batch) -> Outcomes:
        """What is already known of this batch. From now on, `write` adds to it."""
        self._page, lines = None, []
        if self._folder is not None:
            # A kernel or a solver that is given by its name has code too.
            settings = [each for group in batch.groups for each in group.settings]
            code = dict.fromkeys(type(part) for s in settings for part in (s.kernel, s.solver))
            try:
                key = fingerprint((self._search_key, batch.candidates, list(code)))
                self._page = self._folder / f"{key}.jsonl"
                if self._page.exists():
                    lines = self._page.read_bytes().splitlines()
                else:
                    self._folder.mkdir(parents=True, exist_ok=True)
            except MISHAPS as error:
                self._mishap = error
        return {cell: outcome for line in lines for cell, outcome in _read(line).items()}

    def write(self, outcomes: Outcomes) -> None:
        if self._page is None:
            return
        # A fit that failed is tried again: the cause may have been the machine's.
        cells = [(*cell, each) for cell, each in outcomes.items() if each["fit_error"] is None]
        if cells:
            try:
                line = _line(_encode(cells).encode())
                with self._page.open("ab", buffering=0) as file:
                    # The break comes first, and so ends any torn line before this one.
                    if file.write(b"\n" + line) <= len(line):
                        raise OSError("the disk is full")
            except MISHAPS as error:
                self._mishap = error

    def warn_of_gaps(self) -> None:
        if self._mishap is not None:
            message = f"The journal in {self._folder} is incomplete: {self._mishap}"
            warnings.warn(message, stacklevel=3)

    @cached_property
    def _search_key(self) -> str:
        # The scorer is made from `scoring`, and is far longer to describe.
        parts = {name: part for name, part in vars(self._search).items() if name != "scorer"}
        return fingerprint((FORMAT, versions(), local_plugins(), parts))


def _number(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a {type(value).__name__} is not a number")
    return value.tolist()


_encode = json.JSONEncoder(separators=(",", ":"), default=_number, check_circular=False).encode


def _line(body: bytes) -> bytes:
    return b'["%08x",%b]' % (zlib.crc32(body), body)


def _read(line: bytes) -> Outcomes:
    body = line.partition(b",")[2][:-1]
    if line != _line(body):
        return {}
    return {
        (number, split): each | {"stop_reason": (why := each["stop_reason"]) and StopReason(why)}
        for number, split, each in json.loads(body)
    }
