"""The files that a run's folder gets for people to look at."""

from svmlab.study.result import RunResult


def report_files(result: RunResult, command: str) -> dict[str, bytes]:
    """Each file's content by its name. `command` is the shell line that repeats the run."""
    return {}
