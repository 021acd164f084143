"""The command. Markdown goes to standard output; each row also to standard error, when done."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import joblib

from benchmarks import report
from benchmarks.contenders import MODULES
from benchmarks.options import DEFAULT_DATA, Options
from benchmarks.rows import Figure, Race, is_sound
from benchmarks.timing import child_environment

# Each is a function in `jobs` that takes the options and yields rows. It is imported when it runs,
# so that no contender carries the imports of another job.
JOBS = {
    "sweep": "sweeps:sweep",
    "large-sweep": "sweeps:large_sweep",
    "family-sweep": "family_sweeps:family_sweep",
    "features": "features:features",
    "fit": "fits:fit",
    "sparse-fit": "fits:sparse_fit",
    "predict": "fits:predict",
    "family-fit": "families:family_fit",
    "family-predict": "families:family_predict",
    "linear": "linear:linear",
    "large-linear": "linear:large_linear",
    "small": "small:small",
    "command": "command:command",
    "nested": "command:nested",
    "threads": "resources:threads",
    "memory": "resources:memory",
    "growth": "fits:growth",
    "start-up": "start_up:start_up",
    "peak": "peak:peak",
    "untuned": "untuned:untuned",
    "accuracy": "accuracy:accuracy",
    "many-runs": "many_runs:many_runs",
    "predicting": "predicting:predicting",
    "qp": "qp:qp",
    "reading": "reading:reading",
    "scaling": "scaling:scaling",
    "strings": "strings:strings",
}


def parse(words: Sequence[str] | None) -> tuple[Options, Path | None]:
    peers = [who for who in MODULES if who != "svmlab"]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help=f"by default all of: {', '.join(JOBS)}")
    add("--only", nargs="+", default=[], metavar="NAME", help="rows: a9a, guide, 'usps decade'")
    add("--peers", nargs="+", default=peers, choices=[*peers, "none"])
    add("--threads", type=int, default=joblib.cpu_count(), metavar="N")
    add("--data", type=Path, default=DEFAULT_DATA, metavar="DIR", help="the folder above libsvm/")
    add("--json", type=Path, metavar="FILE", help="rewritten after every row")
    add("--seed", type=int, default=0, help="picks the subsamples and the folds")
    add("--quick", action="store_true", help="shrink every row: a check, not a measurement")
    given = parser.parse_args(words)
    if unknown := set(given.jobs) - JOBS.keys():
        parser.error(f"no job is called {', '.join(unknown)}. Choose from: {', '.join(JOBS)}")
    if given.threads < 1:
        parser.error("--threads must be at least 1")
    if not (given.data / "libsvm").is_dir():
        parser.error(f"{given.data} holds no libsvm folder. Set --data")
    wanted = [who for who in given.peers if who != "none"]
    present = tuple(who for who in wanted if find_spec(MODULES[who].partition(".")[0]))
    for who in sorted({*wanted} - {*present}):
        print(f"**{who} is not installed, and is skipped.**\n")
    jobs, only = tuple(given.jobs or JOBS), tuple(given.only)
    options = Options(jobs, only, present, given.threads, given.data, given.seed, given.quick)
    return options, given.json


def main(words: Sequence[str] | None = None) -> int:
    options, json_path = parse(words)
    os.environ.update(child_environment(options.threads))
    setting = report.setting(options)
    caution = [report.QUICK] * options.quick
    facts = "\n".join(f"- {name}: {text}" for name, text in setting.items())
    print("# Benchmarks", *caution, facts, report.LEGEND, sep="\n\n", flush=True)
    rows: list[Race | Figure] = []
    for job in options.jobs:
        first = len(rows)
        for row in resolve_name(f"benchmarks.jobs.{JOBS[job]}")(options):
            rows.append(row)
            print(report.line(row), file=sys.stderr, flush=True)
            if json_path:
                records = [report.record(each) for each in rows]
                whole = {**setting, "quick": options.quick, "rows": records}
                json_path.write_text(json.dumps(whole, indent=1))
        for table in dict.fromkeys(row.table for row in rows[first:]):
            own = [row for row in rows[first:] if row.table == table]
            print("\n" + report.section(table, own), *caution, sep="\n\n", flush=True)
    if not rows:
        print("\nNo row matches --only.")
    if faults := [f"- {report.line(row)}" for row in rows if not is_sound(row)]:
        print("\n## ANSWERS DISAGREE, OR A CONTENDER FAILED\n", *faults, sep="\n")
    return 1 if faults or not rows else 0


if __name__ == "__main__":
    sys.exit(main())
