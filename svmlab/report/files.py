"""The files that a run's folder gets for people to look at."""

from svmlab.analysis.boundary import boundary_png
from svmlab.report.page import report_page
from svmlab.study.result import RunResult


def report_files(result: RunResult, command: str) -> dict[str, bytes]:
    """Each file's content by its name. `command` is the shell line that repeats the run."""
    boundary = boundary_png(result.final, result.target)
    files = {"report.html": report_page(result, command, boundary).encode()}
    return files | ({} if boundary is None else {"figures/boundary.png": boundary})
