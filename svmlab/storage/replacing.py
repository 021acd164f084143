"""Writing a CSV file that the user named: whole or not at all, and never over a file of theirs."""

import csv
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from svmlab.core.errors import UserError

OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".parquet", ".json", ".tsv", ".gz", ".bz2", ".xz", ".zip"}
LONGEST_HEADER = 2**20


@contextmanager
def replacing(path: Path, key: str, is_ours: Callable[[list[str]], bool]) -> Iterator[BinaryIO]:
    """`key` named the path. A file that is there is replaced only if its header `is_ours`."""
    if path.suffix.lower() in OTHER_FORMATS:
        raise UserError(f"The output is plain CSV. Give {key}={path.with_suffix('.csv')}.")
    try:
        final = path.resolve()
        _require_replaceable(path, key, is_ours)
        final.parent.mkdir(parents=True, exist_ok=True)
        draft = final.with_name(f".{secrets.token_hex(8)}.partial")
        # An earlier file may have been made private.
        draft.touch(final.stat().st_mode & 0o777 if final.exists() else 0o666)
        try:
            with draft.open("wb") as file:
                yield file
            _require_replaceable(path, key, is_ours)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error


def header_names(line: str) -> list[str]:
    try:
        return next(csv.reader([line]), [])
    except csv.Error:
        return []


def _require_replaceable(path: Path, key: str, is_ours: Callable[[list[str]], bool]) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise UserError(f"{key}={path} is not a file. Name one, such as out.csv.")
    with path.open(encoding="utf-8", errors="replace") as file:
        header = file.readline(LONGEST_HEADER)
    if header and not is_ours(header_names(header)):
        raise UserError(
            f"{path} already exists, and is not this command's own output, so it is left alone. "
            f"Name a new {key}=."
        )
