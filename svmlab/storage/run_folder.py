"""The run folder: where it goes, and what it holds. It never replaces another."""

import json
import math
import os
import re
import secrets
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from svmlab.core.errors import UserError
from svmlab.data.schema import Role
from svmlab.storage import DEFAULT_PARENT
from svmlab.storage.held_out import HELD_OUT, held_out_file
from svmlab.storage.spreadsheet import csv_file
from svmlab.storage.stored_run import FORMAT_VERSION, RESULT
from svmlab.storage.unfinished import is_unfinished, write_whole, writing
from svmlab.study.result import TRIAL_METRICS, RunResult, trial_metrics

LONGEST_NAME = 60


def new_folder(title: str) -> Path:
    """A path under outputs/ that sorts by time, and that no other run will choose."""
    stamp = f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
    return DEFAULT_PARENT / f"{stamp}_{as_file_name(title)}_{secrets.token_hex(2)}"


def as_file_name(title: str) -> str:
    return re.sub(r"[^\w.-]+", "-", title)[:LONGEST_NAME]


def require_free(folder: Path) -> None:
    """Refuse, before the work, a folder that could not be written after it."""
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        is_taken = nearest == folder and (
            not folder.is_dir() or any(folder.iterdir()) or folder.samefile(Path.cwd())
        )
    except OSError as error:
        raise UserError(f"Cannot write {folder}: {error.strerror}.") from error
    if is_taken and is_unfinished(folder):
        raise UserError(f"{folder} holds an unfinished run. Use resume={folder}, or a new output=.")
    if is_taken:
        raise UserError(f"{folder} already exists, and is never overwritten. Name a new output=.")
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UserError(f"Cannot write {folder}: {nearest} is not a writable folder.")


def run_files(result: RunResult, origin: Mapping[str, Any]) -> dict[str, bytes]:
    """Each file's content by its path in the folder. `origin` joins result.json."""
    tables = {
        "trials.csv": _trial_table(result),
        "predictions.csv": result.predictions,
        "support_vectors.csv": result.support_vectors,
        "analysis.csv": result.finding.table if result.finding else None,
    }
    files = {name: csv_file(table) for name, table in tables.items() if table is not None}
    if result.answer is not None:
        files[HELD_OUT] = held_out_file(result.answer.responses)
    return files | _figures(result) | {RESULT: _as_json(_result(result, origin))}


def set_run_id(folder: Path, run_id: str | None) -> None:
    with writing(folder):
        content = json.loads((folder / RESULT).read_bytes())
        write_whole(folder / RESULT, _as_json(content | {"run_id": run_id}))


def _figures(result: RunResult) -> dict[str, bytes]:
    figures = result.finding.figures if result.finding else {}
    return {f"figures/{as_file_name(name)}": content for name, content in figures.items()}


def _result(result: RunResult, origin: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "run_id": result.run_id,
        "params": {name: _strict(value) for name, value in result.params.items()},
        "metrics": result.metrics,
        "stop_reason": result.stop_reason,
        "verdict": result.verdict,
        "warnings": result.warnings,
        "notes": result.notes,
        "finding": result.finding.lines if result.finding else [],
        "test": _test(result),
        **origin,
        "written": datetime.now(UTC).isoformat(),
    }


def _as_json(content: Mapping[str, Any]) -> bytes:
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False, default=str)
    return f"{text}\n".encode(errors="backslashreplace")


def _test(result: RunResult) -> dict[str, Any] | None:
    """What the held-out scores are scores of."""
    if result.answer is None:
        return None
    groups = [column.name for column in result.data.schema.having(Role.GROUP)]
    return {"target": result.target.state(), "groups": groups, "scorer": result.plan.tuning.metric}


def _strict(value: Any) -> Any:
    """JSON has no infinity, so a hard margin's C is the text "inf"."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _trial_table(result: RunResult) -> pd.DataFrame:
    rows = [trial.params | trial_metrics(trial) for trial in result.trials]
    return pd.DataFrame(rows, columns=None if rows else TRIAL_METRICS)
