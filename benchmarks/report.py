"""Rows as Markdown and as JSON."""

import math
import platform
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from benchmarks.options import Options
from benchmarks.rows import Figure, Race, Table, is_sound
from benchmarks.timing import Timing

PACKAGES = (
    "svmlab numpy scipy numba scikit-learn scikit-learn-intelex libsvm-official "
    "liblinear-official mlflow"
)
QUICK = "**Quick run on shrunken data: NOT A MEASUREMENT.**"
LEGEND = (
    "Times are in seconds. A ratio is the fastest peer's time over svmlab's. `>`: stopped once it "
    "could not be the fastest. `~`: its fit was stopped, so it predicted with a smaller model, "
    "and the time is scaled by the number of support vectors."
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
    if isinstance(row, Race):
        times = {who: _seconds(timing) for who, timing in row.timings.items()}
        alarm = "" if row.verdict.agrees else "**DISAGREE:** "
        answers = alarm + row.verdict.text
        return {"Row": row.name, **times, "Ratio": _number(row.ratio), "Answers": answers}
    bound = "at most" if row.at_most else "at least"
    return {
        "Figure": row.name,
        "Value": _number(row.value) + (f" ({row.detail})" if row.detail else ""),
        "Target": "" if row.target is None else f"{bound} {_number(row.target)}",
        "Met": {None: "", True: "yes", False: "**no**"}[row.met],
    }


def line(row: Race | Figure) -> str:
    return f"[{row.table.title}] " + " | ".join(f"{k}: {v}" for k, v in cells(row).items() if v)


def section(table: Table, rows: Sequence[Race | Figure]) -> str:
    races = [row for row in rows if isinstance(row, Race)]
    figures = [*table.standing(races), *(row for row in rows if isinstance(row, Figure))]
    return "\n\n".join([f"## {table.title}", *(_grid(part) for part in (races, figures) if part)])


def record(row: Race | Figure) -> dict[str, Any]:
    shared = {"table": row.table.title, "row": row.name, "sound": is_sound(row)}
    if isinstance(row, Figure):
        return shared | {"value": _finite(row.value), "target": row.target, "met": row.met}
    times = {who: {"seconds": _finite(t.seconds), "mark": t.mark} for who, t in row.timings.items()}
    return shared | {"times": times, "ratio": _finite(row.ratio), "answers": row.verdict.text}


def _grid(rows: Iterable[Race | Figure]) -> str:
    body = [cells(row) for row in rows]
    names = list(dict.fromkeys(name for row in body for name in row))
    lines = [names, ["---"] * len(names), *([row.get(name, "") for name in names] for row in body)]
    return "\n".join(f"| {' | '.join(words)} |" for words in lines)


def _seconds(timing: Timing) -> str:
    return "failed" if timing.failed else f"{timing.mark} {_number(timing.seconds)}".strip()


def _number(value: float) -> str:
    return format(value, ".0f" if value >= 100 else ".3g") if math.isfinite(value) else "-"


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
