"""A command's words, kept from its first instant until its folder exists.

Loading the libraries and reading the data come before the folder, and a kill may come then too.
Commands that name no folder share one note, under the name `latest`.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path


@contextmanager
def pending(folder: Path, words: list[str]) -> Iterator[None]:
    """Only a kill or Ctrl-C leaves the note behind."""
    note_pending(folder, words)
    try:
        yield
    except Exception:
        forget_pending(folder)
        raise
    forget_pending(folder)


def note_pending(folder: Path, words: list[str]) -> None:
    # A run in a read-only working directory does without.
    with suppress(OSError):
        _note(folder).write_text(json.dumps(words))


def pending_words(folder: Path) -> list[str] | None:
    with suppress(OSError, ValueError):
        return list(json.loads(_note(folder).read_bytes()))
    return None


def forget_pending(folder: Path) -> None:
    with suppress(OSError):
        _note(folder).unlink()


def _note(folder: Path) -> Path:
    """In the working directory, since the folder's parents may not exist yet."""
    return Path(f".svmlab-{sha256(os.fsencode(folder.absolute())).hexdigest()[:16]}.pending")
