"""From a path, compressed or not, to its text."""

import bz2
import gzip
import lzma
import os
import unicodedata
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

from svmlab.core.errors import UserError, unknown

OPENERS: dict[str, Callable[..., IO[str] | gzip.GzipFile]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def user_path(text: str) -> Path:
    """Path.expanduser would raise on a name such as ~draft.csv."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def require_file(path: Path) -> None:
    try:
        _require_file(path)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def _require_file(path: Path) -> None:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file in it.")
    if path.exists():
        return
    if not path.parent.is_dir():
        raise UserError(f"There is no file {path}: the folder {path.parent} does not exist.")
    neighbours = sorted(entry.name for entry in path.parent.iterdir() if entry.is_file())
    raise UserError(f"There is no file {path}. {unknown('file', path.name, neighbours)}")


def read_text(path: Path) -> str:
    """The file's text, with plain newlines and each accent in its composed form."""
    opener = OPENERS.get(path.suffix.lower(), open)
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text = str(file.read())
    except UnicodeDecodeError as error:
        raise _not_text(path) from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise UserError(f"Cannot read {path}: {error}") from error
    if "\0" in text:
        raise _not_text(path)
    if not text.strip():
        raise UserError(f"{path} is empty.")
    return unicodedata.normalize("NFC", text)


def _not_text(path: Path) -> UserError:
    return UserError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8', or in the LIBSVM format.")
