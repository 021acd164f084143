"""Making or finishing runs, as the terminal shows it."""

from pathlib import Path

from svmlab.cli.api import run
from svmlab.cli.multirun import LAUNCHER, multirun, resume_multirun, words_again
from svmlab.cli.overrides import as_typed
from svmlab.cli.resume import RESUME, resume_run
from svmlab.core.errors import UserError
from svmlab.data.paths import user_path
from svmlab.report.terminal import print_summary
from svmlab.storage import DEFAULT_PARENT, LATEST
from svmlab.storage.local_plugins import load_local_plugins
from svmlab.storage.pending import note_pending, pending_words
from svmlab.storage.stored_run import CONFIG, read_run, run_folders
from svmlab.storage.unfinished import is_unfinished, newest_unfinished
from svmlab.study.printable import printable


def make_runs(words: list[str], is_multirun: bool) -> None:
    if resumed := [word for word in words if word.startswith(f"{RESUME}=")]:
        _resume(resumed[-1], [word for word in words if word not in resumed])
    elif is_multirun:
        load_local_plugins()
        multirun(words)
    elif any(word.startswith(LAUNCHER) for word in words):
        raise UserError("A launcher runs the jobs of a multirun. Add -m.")
    else:
        print_summary(run(words))


def _resume(word: str, others: list[str]) -> None:
    load_local_plugins()
    if not (named := as_typed(word).literal_value()):
        raise UserError(f"{RESUME} needs a run's folder, or {LATEST}.")
    folder = user_path(named)
    if folder == Path(LATEST) and not folder.exists() and not pending_words(folder):
        if (newest := newest_unfinished()) is None:
            raise UserError(f"No run in {DEFAULT_PARENT} is unfinished. Name the folder to resume.")
        folder = newest
    if is_unfinished(folder) and not (folder / CONFIG).exists():
        resume_multirun(folder, others)
    elif not any(folder.glob("*")) and (noted := pending_words(folder)):
        _begin_again(folder, noted, others)
    elif jobs := run_folders(folder):
        if stopped := [each for each in sorted(folder.iterdir()) if is_unfinished(each)]:
            raise UserError(f"{folder} holds several runs. Name one, such as {stopped[0]}.")
        print(printable(f"The {len(jobs)} runs in {folder} are finished."))
    elif result := resume_run(folder, list(map(as_typed, others))):
        print_summary(result)
    else:
        print(printable(f"{folder} is finished, and is MLflow run {read_run(folder).run_id}."))


def _begin_again(folder: Path, noted: list[str], others: list[str]) -> None:
    overrides = [each for each in noted if not each.startswith("-")]
    before = newest_unfinished()
    try:
        make_runs(words_again(overrides, others), is_multirun=overrides != noted)
    except UserError:
        # With no folder to resume, as when the store is down, the next try needs the words too.
        if not folder.exists() and newest_unfinished() == before:
            note_pending(folder, noted)
        raise
