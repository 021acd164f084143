"""The command, as a function."""

from collections.abc import Sequence

from svmlab.cli.overrides import expand
from svmlab.cli.runner import job_of, run_job
from svmlab.core.errors import UserError
from svmlab.storage.local_plugins import load_local_plugins
from svmlab.storage.run_folder import new_folder
from svmlab.study.result import RunResult


def run(overrides: Sequence[str] = ()) -> RunResult:
    """Make one run, such as run(["dataset=iris", "kernel=linear"]), and return its result.

    It writes the folder and logs to MLflow as the command does. Bad input raises UserError.
    """
    load_local_plugins()
    words = [overrides] if isinstance(overrides, str) else list(overrides)
    [parsed] = expand(words, multirun=False)
    if any(each.key == "resume" for each in parsed):
        raise UserError("resume= is for the command line: python -m svmlab resume=FOLDER.")
    job = job_of(parsed)
    plan = job.plan
    name = f"{plan.dataset.title} {plan.engine.kernel.name} {plan.engine.solver.name}"
    return run_job(job, name, job.output or new_folder(plan.dataset.title))
