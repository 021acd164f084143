"""Paths as users type them."""

import os
from pathlib import Path

from svmlab.core.errors import UserError, unknown


def user_path(text: str) -> Path:
    """Path.expanduser would raise on a name such as ~draft.csv."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def require_file(path: Path) -> None:
    try:
        if path.is_dir():
            raise UserError(f"{path} is a folder. Name a file in it.")
        if path.exists():
            return
        if not path.parent.is_dir():
            raise UserError(f"There is no file {path}: the folder {path.parent} does not exist.")
        neighbours = sorted(entry.name for entry in path.parent.iterdir() if entry.is_file())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    raise UserError(f"There is no file {path}. {unknown('file', path.name, neighbours)}")
