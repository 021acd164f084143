"""The `compare` command."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from svmlab.cli.locate import Locator
from svmlab.cli.overrides import is_setting
from svmlab.cli.schema import build, sections_of
from svmlab.core.errors import UserError
from svmlab.data.paths import user_path
from svmlab.storage.comparison import COLUMNS, Comparison, compare_runs
from svmlab.storage.held_out import HELD_OUT
from svmlab.storage.replacing import replacing
from svmlab.storage.spreadsheet import csv_file
from svmlab.storage.stored_run import RESULT, read_run, run_folders
from svmlab.storage.unfinished import is_unfinished, resume_command
from svmlab.study.printable import printable
from svmlab.tracking.settings import Tracking

LEGEND = """\
A gap is how far a run is behind the best one, paired row by row. It is noise where its 95% interval
holds zero, and real where it stands up to a test of every pair of runs."""


@dataclass(frozen=True)
class Request:
    output: str = "comparison.csv"
    runs: Literal["all"] | None = None


def compare(words: list[str]) -> None:
    """A word that is no setting names a run, or a folder of runs."""
    own, tracking = sections_of([word for word in words if is_setting(word)], "tracking")
    request = build(Request, own, "", "compare")
    output = user_path(request.output)
    named = [word for word in words if not is_setting(word)]
    if named and request.runs:
        raise UserError("Give runs=all or name the runs, not both.")
    with Locator(build(Tracking, tracking, "tracking."), [RESULT, HELD_OUT]) as locator:
        unnamed = locator.whole_experiment if request.runs else locator.last_multirun
        folders = [locator.folder(run) for run in named] or unnamed()
        inner = (run_folders(each) or [each] for each in folders)
        runs = [read_run(f) for f in {f.resolve(): f for each in inner for f in each}.values()]
        if len(runs) < 2:
            raise UserError("compare needs two runs or more. Name them, or make them with -m.")
        comparison = compare_runs(runs)
    with replacing(output, "output", lambda header: header == COLUMNS) as file:
        file.write(csv_file(comparison.table))
    print(*map(printable, _lines(comparison)), LEGEND, sep="\n")
    print(printable(f"The table is in {output}."))
    for run in comparison.untested:
        print(printable(f"Warning: {run.name} held no rows out, and is left out."), file=sys.stderr)
    for folder in filter(is_unfinished, folders):
        advice = f"Warning: {folder} is not finished. To finish it: {resume_command(folder)}"
        print(printable(advice), file=sys.stderr)


def _lines(comparison: Comparison) -> Iterator[str]:
    blocks = comparison.table.groupby("data", sort=False)
    for data, block in blocks:
        yield f"{data}, by {block['metric'].iloc[0]}"
        header = ["rank", "run", "score", "95% interval", "gap", "95% interval", "the gap is"]
        yield from _aligned([header, *map(_cells, block.itertuples())])
        yield ""
    if len(ranks := comparison.mean_ranks()):
        yield f"Mean rank over the {len(blocks)} tables above"
        yield from _aligned([[f"{rank:.2f}", str(run)] for run, rank in ranks.items()])
        if missing := sorted(set(comparison.table["run"]) - set(ranks.index)):
            yield f"  Left out, for lack of exactly one run on each: {'; '.join(missing)}"
        yield ""
    elif len(blocks) > 1:
        yield "Runs under different headings were tested on different rows, and are not ranked."


def _cells(row: Any) -> list[str]:
    score = [f"{row.rank:g}", row.run, f"{row.score:.4g}", _span(row.score_low, row.score_high)]
    if row.gap_is == "best":
        return [*score, "", "", ""]
    return [*score, f"{row.gap:.3g}", _span(row.gap_low, row.gap_high), row.gap_is]


def _span(low: float, high: float) -> str:
    return "" if pd.isna(low) else f"{low:.4g} to {high:.4g}"


def _aligned(table: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ("  " + "  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table)
