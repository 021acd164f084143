"""report.html: one page, with no script, that loads nothing. The template escapes all text."""

from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined

from svmlab.data.dataset import Task
from svmlab.report import answer_charts, tables
from svmlab.report.certificate import certificate_table, stop_sentence
from svmlab.report.search_charts import search_charts, varied
from svmlab.report.text import brief, clipped
from svmlab.search.strategy import winner
from svmlab.study import breakdown
from svmlab.study.answer import Answer, classes_of
from svmlab.study.printable import printable
from svmlab.study.result import RunResult
from svmlab.study.verdict import show_ends, show_score, title_of

MOST_CLASSES_IN_MATRIX, MOST_CLASSES_LISTED = 26, 40
MOST_TABLE_ROWS, LONGEST_LABEL = 200, 24


def report_page(result: RunResult, command: str, boundary: bytes | None = None) -> str:
    """`boundary` is a PNG picture of the model."""
    finding, answer, schema = result.finding, result.answer, result.data.file_schema
    certificate = getattr(result.final.estimator, "certificate_", None)
    has_table = finding is not None and finding.table is not None
    return (
        _templates()
        .get_template("page.html")
        .render(
            result=result,
            command=command,
            target_name=schema and schema.target and schema.target.name,
            settings={name: _setting(value) for name, value in result.params.items()},
            answer=answer and _answer(result, answer),
            figures={k: _data_uri(k, v) for k, v in (finding.figures if finding else {}).items()},
            finding_table=finding and has_table and tables.of_frame(finding.table, MOST_TABLE_ROWS),
            boundary=boundary and _data_uri("boundary.png", boundary),
            search=_search(result),
            stopped=stop_sentence(result.stop_reason),
            certificate=certificate_table(result.metrics),
            path=answer_charts.path_charts(getattr(certificate, "path", None) or {}),
            columns=_columns(result),
        )
    )


@cache
def _templates() -> Environment:
    return Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        bytecode_cache=FileSystemBytecodeCache(),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )


def _setting(value: Any) -> str:
    return brief(value, 4) if isinstance(value, float) else str(value)


def _as_text(value: Any) -> Any:
    return printable(value) if type(value) is str else value


def _answer(result: RunResult, answer: Answer) -> dict[str, Any]:
    metric, said, target = answer.metric, answer.responses, result.target
    interval, everyone = answer.intervals[metric], (answer, *answer.rivals)
    shown = {
        "figure": show_score(metric, interval.value),
        "metric": title_of(metric),
        "ends": show_ends(metric, interval) if interval.is_known else "",
        "standings": tables.standings(answer),
        "bars": answer_charts.interval_bars([each.intervals.get(metric) for each in everyone]),
        "hardest": tables.hardest(result, answer),
        "charts": answer_charts.residual_charts(said) if target.task is Task.REGRESSION else [],
        "classes": None,
    }
    if (classes := classes_of(target)) is not None:
        matrix = breakdown.confusion(said, target)
        counts, fits = matrix.to_numpy(), len(matrix) <= MOST_CLASSES_IN_MATRIX
        shown["classes"] = {
            "labels": [clipped(label, LONGEST_LABEL) for label in matrix.index],
            "matrix": fits and tables.confusion(matrix, LONGEST_LABEL),
            "shares": fits and (counts / counts.sum(axis=1, keepdims=True).clip(1)).tolist(),
            "mistakes": tables.mistakes(matrix),
            "figures": tables.by_class(breakdown.per_class(said, target), MOST_CLASSES_LISTED),
        }
        if len(classes) == 2:
            shown["charts"] = answer_charts.two_class_charts(said, classes[1])
    return shown


def _search(result: RunResult) -> dict[str, Any] | None:
    search = result.final.search
    if not search.stages:
        return None
    first, *later = search.stages
    chosen = winner([], first.trials).params if later else search.point
    names = varied(first.trials)
    return {
        "first": first,
        "charts": search_charts(first.trials, search.metric, chosen),
        "is_curve": len(names) == 1,
        "hidden": names[1:-1],
        "later": [
            (stage, tables.points(stage.trials, search.metric, search.point)) for stage in later
        ],
        "chosen": ", ".join(f"{name} = {_setting(value)}" for name, value in search.point.items()),
    }


def _columns(result: RunResult) -> tables.Table:
    columns = result.data.schema.columns
    rows = [
        [clipped(each.name, tables.LONGEST_TEXT), str(each.role), str(each.kind), each.why]
        for each in columns[:MOST_TABLE_ROWS]
    ]
    caption = f"The first {len(rows)} of {len(columns):,}" if len(rows) < len(columns) else ""
    return tables.Table(["column", "used as", "read as", "why"], rows, 4, caption)


def _data_uri(name: str, picture: bytes) -> str:
    kind = "gif" if name.endswith(".gif") else "png"
    return f"data:image/{kind};base64,{b64encode(picture).decode()}"
