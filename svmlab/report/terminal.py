"""What a person sees when a run ends. Users' text is never read as markup."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import starmap
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from svmlab.report import tables
from svmlab.report.text import show
from svmlab.study import breakdown
from svmlab.study.answer import classes_of
from svmlab.study.printable import printable
from svmlab.study.result import RunResult

PLUGIN_PARAMS = ("model", "kernel", "solver", "tuning", "analysis")
CONTEXT_PARAMS = ("dataset", "evaluation", "scale", "seed", *PLUGIN_PARAMS)
METRIC_LINES = {
    "Held out": ("test_",),
    "Seen": ("cv_", "train_"),
    "Support": ("n_support",),
    "Solution": ("margin", "geometric_margin", "bias", "dual_objective", "relative_gap"),
    "Slack": ("functional_margin", "n_beyond_", "n_on_", "n_inside_", "n_misclassified"),
    "Bounds": ("loo_bound", "radius"),
    "Time": ("tuning_seconds", "fit_seconds"),
}
HEADLINES = (
    "test_accuracy",
    "test_rmse",
    "test_ndcg",
    "cv_accuracy",
    "cv_rmse",
    "n_support",
    "margin",
)
MOST_CLASSES, LONGEST_LABEL = 12, 16


def print_summary(result: RunResult) -> None:
    params = result.params
    settings = {name: value for name, value in params.items() if name not in CONTEXT_PARAMS}
    plugins = {name: value for name, value in params.items() if name in PLUGIN_PARAMS}
    lines = [f"{params['dataset']}: {_pairs(plugins)}", *(f"  {note}" for note in result.notes)]
    blocks = [lines, *_answer_blocks(result), result.finding.lines if result.finding else []]
    rows = {"Settings": _pairs(settings)}
    metrics = {k: v for k, v in result.metrics.items() if not k.endswith(("_low", "_high"))}
    for label, prefixes in METRIC_LINES.items():
        rows[label] = _pairs({k: v for k, v in metrics.items() if k.startswith(prefixes)})
    rows |= {
        "Stopped": result.stop_reason or "",
        "Folder": f"{result.folder} (open report.html)",
        "MLflow": f"run {result.run_id} (svmlab ui)",
    }
    blocks.append([f"{label:<10}{text}" for label, text in rows.items() if text])
    print("\n\n".join("\n".join(map(printable, block)) for block in blocks if block), flush=True)
    print_warnings(result)


def _answer_blocks(result: RunResult) -> Iterator[list[str]]:
    if (answer := result.answer) is None:
        return
    yield result.verdict
    yield _aligned(tables.standings(answer), "  ")
    if classes_of(result.target) is not None:
        matrix = breakdown.confusion(answer.responses, result.target)
        fits = len(matrix) <= MOST_CLASSES
        mixed = tables.confusion(matrix, LONGEST_LABEL) if fits else tables.mistakes(matrix)
        yield _aligned(mixed, "  ")
        figures = breakdown.per_class(answer.responses, result.target)
        yield _aligned(tables.by_class(figures, MOST_CLASSES), "  ")


def print_warnings(result: RunResult) -> None:
    for warning in result.warnings:
        print(printable(f"Warning: {warning}"), file=sys.stderr)


def print_jobs(jobs: Sequence[tuple[str, Mapping[str, Any]]], folder: Path) -> None:
    """A line for each job of a multirun, in the order they ran."""
    columns = [name for name in (*HEADLINES, "stop_reason") if any(name in row for _, row in jobs)]
    rows = [[printable(job), *(show(row.get(name, "")) for name in columns)] for job, row in jobs]
    lines = _aligned(tables.Table(["job", *columns], rows, 1 + len(columns)))
    print("", *lines, "", printable(f"Runs are in {folder}, and in MLflow (svmlab ui)."), sep="\n")


def _aligned(table: tables.Table, indent: str = "") -> list[str]:
    """Widths are in terminal cells, of which a Chinese character takes two."""
    if not table.rows:
        return []
    rows = [table.header, *table.rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(place: int, cell: str) -> str:
        gap = " " * (widths[place] - cell_len(cell))
        return cell + gap if place < table.n_names else gap + cell

    lines = ["  ".join(starmap(padded, enumerate(row))).rstrip() for row in rows]
    return [indent + line for line in (table.caption, *lines) if line]


def _pairs(values: Mapping[str, Any]) -> str:
    return "  ".join(f"{name}={show(value)}" for name, value in values.items())
