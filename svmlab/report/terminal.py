"""What a person sees while a run works, and when it ends. Users' text is never read as markup."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from svmlab.study.result import RunResult
from svmlab.study.study import OnStage

PLUGIN_PARAMS = ("model", "kernel", "solver", "tuning")
CONTEXT_PARAMS = ("dataset", "evaluation", "scale", "seed", *PLUGIN_PARAMS)
METRIC_LINES = {
    "Held out": ("test_",),
    "Seen": ("cv_", "train_"),
    "Support": ("n_support",),
    "Solution": ("margin", "geometric_margin", "bias", "dual_objective", "relative_gap"),
    "Time": ("tuning_seconds", "fit_seconds"),
}
HEADLINES = ("test_accuracy", "test_rmse", "cv_accuracy", "cv_rmse", "n_support", "margin")


@contextmanager
def progress_bar(title: str) -> Iterator[OnStage]:
    """A bar on a terminal, which leaves no trace; nothing elsewhere."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    if not console.is_terminal:
        yield lambda stage, done, total: None
        return
    with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(printable(title), total=None)
        yield lambda stage, done, total: bar.update(
            task, description=printable(f"{title}: {stage}"), completed=done, total=total or None
        )


def print_summary(result: RunResult) -> None:
    params = result.params
    settings = {name: value for name, value in params.items() if name not in CONTEXT_PARAMS}
    plugins = {name: value for name, value in params.items() if name in PLUGIN_PARAMS}
    lines = [f"{params['dataset']}: {_pairs(plugins)}"]
    lines += [f"  {note}" for note in result.notes]
    rows = {"Settings": _pairs(settings)}
    for label, prefixes in METRIC_LINES.items():
        rows[label] = _pairs({k: v for k, v in result.metrics.items() if k.startswith(prefixes)})
    rows |= {
        "Stopped": result.stop_reason or "",
        "Folder": str(result.folder),
        "MLflow": f"run {result.run_id} (svmlab ui)",
    }
    lines += [f"{label:<10}{text}" for label, text in rows.items() if text]
    print("\n".join(map(printable, lines)), flush=True)
    print_warnings(result)


def print_warnings(result: RunResult) -> None:
    for warning in result.warnings:
        print(printable(f"Warning: {warning}"), file=sys.stderr)


def print_jobs(jobs: Sequence[tuple[str, Mapping[str, Any]]], folder: Path) -> None:
    """A line for each job of a multirun, in the order they ran."""
    columns = [name for name in (*HEADLINES, "stop_reason") if any(name in row for _, row in jobs)]
    table = [["job", *columns]]
    table += [
        [printable(job), *(_show(row.get(name, "")) for name in columns)] for job, row in jobs
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
    print("", *lines, "", printable(f"Runs are in {folder}, and in MLflow (svmlab ui)."), sep="\n")


def _pairs(values: Mapping[str, Any]) -> str:
    return "  ".join(f"{name}={_show(value)}" for name, value in values.items())


def _show(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def printable(text: str) -> str:
    """Control characters in a label or a column name must not drive the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
