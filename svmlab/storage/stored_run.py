"""Reading a run folder back."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, TypeAdapter, ValidationError

from svmlab.core.errors import UserError
from svmlab.storage import DEFAULT_PARENT

RESULT, CONFIG = "result.json", "config.yaml"
# Raise it when a file or a key changes its meaning. New files and keys need no new version.
FORMAT_VERSION = 1
# Where and how fast a run is made changes no result beyond the solver's tolerance.
PLACE_KEYS = ("output", "threads", "memory", "tracking", "backend")


@dataclass(frozen=True)
class Test:
    """What a run's held-out scores are scores of."""

    target: dict[str, Any]
    groups: list[str]
    scorer: str | None


@dataclass(frozen=True)
class StoredRun:
    """What result.json says. Keys that this release does not know are passed over."""

    folder: Path
    name: str
    run_id: str | None
    params: dict[str, Any]
    metrics: dict[str, float]
    stop_reason: str | None
    warnings: list[str]
    written: AwareDatetime
    data_sha256: str
    command: str
    sweep: str | None
    test: Test | None
    memory: int | None = None


@cache
def _validator() -> TypeAdapter[StoredRun]:
    return TypeAdapter(StoredRun)


def read_run(folder: Path) -> StoredRun:
    path = folder / RESULT
    try:
        content = json.loads(path.read_bytes())
        if (found := content["format_version"]) <= FORMAT_VERSION:
            return _validator().validate_python(content | {"folder": folder})
    except (FileNotFoundError, NotADirectoryError):
        raise UserError(f"{folder} is not a run folder: it has no {RESULT}.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        raise UserError(f"{path} is damaged at {problem['loc'][0]!r}: {problem['msg']}.") from None
    except (ValueError, TypeError, KeyError, RecursionError):
        raise UserError(f"{path} is damaged: it is not the JSON that svmlab writes.") from None
    raise UserError(
        f"{path} has format version {found}, which is newer than this svmlab reads "
        f"({FORMAT_VERSION}). Upgrade svmlab."
    )


def run_folders(parent: Path) -> list[Path]:
    """The runs directly in this folder. One whose name starts with a dot is not yet whole."""
    return sorted(path.parent for path in parent.glob(f"[!.]*/{RESULT}"))


def newest_run(in_multirun: bool) -> StoredRun | None:
    """The last run to finish under outputs/, or the last that was a job of a multirun."""
    runs = []
    for parent in (DEFAULT_PARENT, *DEFAULT_PARENT.glob("*/")):
        for folder in run_folders(parent):
            with suppress(UserError):
                runs.append(read_run(folder))
    runs = [run for run in runs if run.sweep or not in_multirun]
    return max(runs, key=lambda run: run.written, default=None)
