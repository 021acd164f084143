"""Rows as Markdown and as JSON."""

import math
import platform
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from benchmarks.options import Options
from benchmarks.rows import Feature, Figure, Race, Table, is_sound
from benchmarks.timing import Timing

PACKAGES = (
    "svmlab numpy scipy numba scikit-learn scikit-learn-intelex libsvm-official "
    "liblinear-official mlflow"
)
QUICK = "**Quick run on shrunken data: NOT A MEASUREMENT.**"
LEGEND = (
    "A cell is seconds, then in brackets the peak resident MiB of the contender's processes, with "
    "the interpreter and the data. A ratio is the fastest peer's time over svmlab's. `>`: stopped "
    "once it could not be the fastest. `~`: its fit was stopped, so it predicted with a smaller "
    "model, and the time is scaled by the number of support vectors."
)


def setting(options: Options) -> dict[str, str]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    versions = [f"Python {platform.python_version()}"]
    for package in PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{package} {metadata.version(package)}")
    memory = psutil.virtual_memory().total / 2**30
    return {
        "Hardware": f"{processor}, {psutil.cpu_count()} cores, {memory:.0f} GiB",
        "Versions": ", ".join(versions),
        "Run": f"{options.threads} thread(s), seed {options.seed}",
    }


def cells(row: Race | Figure) -> dict[str, str]:
    if isinstance(row, Feature):
        return _feature_cells(row)
    if isinstance(row, Race):
        times = {who: timing_cell(timing) for who, timing in row.timings.items()}
        return {"Row": row.name, **times, "Ratio": ratio_cell(row)}
    bound = "at most" if row.at_most else "at least"
    return {
        "Figure": row.name,
        "Value": _number(row.value) + (f" ({row.detail})" if row.detail else ""),
        "Target": "" if row.target is None else f"{bound} {_number(row.target)}",
        "Met": {None: "", True: "yes", False: "**no**"}[row.met],
    }


def _feature_cells(row: Feature) -> dict[str, str]:
    peer = row.timings[row.peer] if row.peer else None
    own = {route: timing_cell(timing) for route, timing in row.routes.items()}
    own["peer"] = timing_cell(peer) if peer else "-"
    own["ratio"] = f"{peer.mark} {ratio_cell(row)}".strip() if peer else "-"
    shown = {f"{row.size.title()}: {column}": text for column, text in own.items()}
    # The large input's come second, and so are the ones that stay.
    return {row.table.title: f"`{row.name}`", "Peer": row.peer or "-", **shown} | (
        {"Large: rows": f"{row.n_rows:,}"} if row.size == "large" else {}
    )


def timing_cell(timing: Timing) -> str:
    if timing.failed:
        return "failed"
    peak = f" ({timing.megabytes:.0f})" if timing.megabytes else ""
    return f"{timing.mark} {_number(timing.seconds)}{peak}".strip()


def ratio_cell(race: Race) -> str:
    """Bold where it misses the table's target for the worst row."""
    text = _number(race.ratio, digits=2)
    text = f"**{text}**" if race.ratio < (race.table.worst or 0) else text
    return text if race.verdict.agrees else f"{text} **DISAGREE**"


def line(row: Race | Figure) -> str:
    shown = cells(row) | ({"Answers": row.verdict.text} if isinstance(row, Race) else {})
    return f"[{row.table.title}] " + " | ".join(f"{k}: {v}" for k, v in shown.items() if v)


def section(table: Table, rows: Sequence[Race | Figure]) -> str:
    races = [row for row in rows if isinstance(row, Race)]
    figures = [row for row in rows if isinstance(row, Figure)]
    standing = " ".join(map(_sentence, table.standing(races)))
    lines: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for race in races:
        lines[race.name] |= cells(race)
    parts = [_grid(lines.values()), standing, _grid(map(cells, figures))]
    return "\n\n".join([f"## {table.title}", *filter(None, parts)])


def record(row: Race | Figure) -> dict[str, Any]:
    shared = {"table": row.table.title, "row": row.name, "sound": is_sound(row)}
    if isinstance(row, Figure):
        return shared | {"value": _finite(row.value), "target": row.target, "met": row.met}
    times = {
        who: {"seconds": _finite(t.seconds), "megabytes": t.megabytes or None, "mark": t.mark}
        for who, t in {**row.timings, **getattr(row, "routes", {})}.items()
    }
    if isinstance(row, Feature):
        shared |= {"size": row.size, "rows": row.n_rows}
    return shared | {"times": times, "ratio": _finite(row.ratio), "answers": row.verdict.text}


def _grid(rows: Iterable[dict[str, str]]) -> str:
    body = list(rows)
    names = list(dict.fromkeys(name for row in body for name, text in row.items() if text))
    names.sort(key="Ratio".__eq__)
    lines = [names, ["---"] * len(names), *([row.get(name, "") for name in names] for row in body)]
    return "\n".join(f"| {' | '.join(words)} |" for words in lines) if body else ""


def _sentence(figure: Figure) -> str:
    missed = "" if figure.met else ", **missed**"
    target = "" if figure.target is None else f" (target {figure.target:g}{missed})"
    return f"{figure.name}: {_number(figure.value, digits=2)}{target}."


def _number(value: float, digits: int = 3) -> str:
    if not math.isfinite(value):
        return "-"
    return format(value, ".0f" if value >= 10 ** (digits - 1) else f".{digits}g")


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
