"""The run folder. It appears whole or not at all, and never replaces another."""

import json
import math
import os
import re
import secrets
import shutil
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from svmlab.core.errors import UserError
from svmlab.data.schema import Role
from svmlab.storage.held_out import HELD_OUT, held_out_file
from svmlab.storage.spreadsheet import write_csv
from svmlab.storage.stored_run import DEFAULT_PARENT, FORMAT_VERSION, RESULT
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
    if is_taken:
        raise UserError(f"{folder} already exists, and is never overwritten. Name a new output=.")
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UserError(f"Cannot write {folder}: {nearest} is not a writable folder.")


def write_run(
    folder: Path, result: RunResult, origin: Mapping[str, Any], files: Mapping[str, bytes]
) -> None:
    """`origin` joins result.json. `files` are made elsewhere, and named by their paths in here."""
    folder = folder.resolve()
    draft = folder.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        draft.mkdir(parents=True)
        (draft / RESULT).write_text(_result_json(result, origin), "utf-8", "backslashreplace")
        for name, content in {**_figures(result), **files}.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_bytes(content)
        write_csv(_trial_table(result), draft / "trials.csv")
        write_csv(result.predictions, draft / "predictions.csv")
        write_csv(result.support_vectors, draft / "support_vectors.csv")
        if result.answer is not None:
            (draft / HELD_OUT).write_bytes(held_out_file(result.answer.responses))
        if result.finding is not None and result.finding.table is not None:
            write_csv(result.finding.table, draft / "analysis.csv")
        # A rename fails on a folder that holds anything, so a run that got there first is safe.
        draft.rename(folder)
    except OSError as error:
        raise UserError(f"Cannot write {folder}: {error.strerror}.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _figures(result: RunResult) -> dict[str, bytes]:
    figures = result.finding.figures if result.finding else {}
    return {f"figures/{as_file_name(name)}": content for name, content in figures.items()}


def _result_json(result: RunResult, origin: Mapping[str, Any]) -> str:
    content = {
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
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False, default=str) + "\n"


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
