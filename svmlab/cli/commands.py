"""A single run and a multirun, as the terminal shows them."""

import sys
from typing import Any

from svmlab.cli.api import run
from svmlab.cli.job import Job
from svmlab.cli.overrides import Override, expand
from svmlab.cli.runner import job_of, run_job
from svmlab.core.errors import UserError
from svmlab.report.terminal import print_jobs, print_summary, print_warnings
from svmlab.storage.local_plugins import load_local_plugins
from svmlab.storage.run_folder import as_file_name, new_folder, require_free
from svmlab.tracking.settings import TrackingError


def single_run(words: list[str]) -> None:
    print_summary(run(words))


def multirun(words: list[str]) -> None:
    """Check every job, then run each into a folder of its own. One that fails loses no other."""
    load_local_plugins()
    combinations = expand(words, multirun=True)
    shared = set(combinations[0]).intersection(*combinations)
    names = [" ".join(str(o) for o in each if o not in shared) or "run" for each in combinations]
    jobs = [_checked(name, each) for name, each in zip(names, combinations, strict=True)]
    sweep = new_folder("multirun")
    parent = jobs[0].output or sweep
    require_free(parent)

    n_failed = 0
    rows: list[tuple[str, dict[str, Any]]] = []
    for index, (name, job) in enumerate(zip(names, jobs, strict=True)):
        print(f"[{index + 1}/{len(jobs)}] {name}", flush=True)
        folder = parent / f"{index:0{len(str(len(jobs) - 1))}}_{as_file_name(name)}"
        try:
            result = run_job(job, name, folder, sweep.name)
        except TrackingError:
            raise  # The store never opened, and every other job would find the same.
        except UserError as error:
            print(f"Error: {error}", file=sys.stderr)
            rows.append((name, {"stop_reason": "failed"}))
            n_failed += 1
        else:
            print_warnings(result)
            rows.append((name, {**result.metrics, "stop_reason": result.stop_reason}))
    print_jobs(rows, parent)
    if n_failed:
        raise UserError(f"{n_failed} of {len(jobs)} jobs failed.")


def _checked(name: str, overrides: list[Override]) -> Job:
    try:
        return job_of(overrides)
    except UserError as error:
        raise UserError(f"In the job {name}: {error} No job was run.") from error
