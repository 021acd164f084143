"""A folder whose work is not done. Its unfinished/ holds what `resume=` needs to finish it."""

import json
import secrets
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from svmlab.core.errors import UserError
from svmlab.storage import DEFAULT_PARENT, LATEST, UNFINISHED
from svmlab.storage.pending import forget_pending
from svmlab.storage.stored_run import RESULT

PLAN = "plan.json"


@dataclass(frozen=True)
class Unfinished:
    """`plan` is whatever the work's owner needs to take it up again."""

    folder: Path
    plan: dict[str, Any]

    @property
    def journal(self) -> Path:
        return self.folder / UNFINISHED / "journal"

    def note(self, name: str, content: Any) -> None:
        with writing(self.folder):
            write_whole(self.folder / UNFINISHED / name, json.dumps(content).encode())

    def noted(self, name: str) -> Any:
        return _read(self.folder / UNFINISHED / name)

    def publish(self, files: Mapping[str, bytes]) -> None:
        """Each file or subfolder appears whole. result.json is last, and marks the end."""
        draft = self.folder / UNFINISHED / "draft"
        with writing(self.folder):
            shutil.rmtree(draft, ignore_errors=True)
            try:
                write_files(draft, files)
                for path in sorted(draft.iterdir(), key=lambda path: path.name == RESULT):
                    shutil.rmtree(self.folder / path.name, ignore_errors=True)
                    path.replace(self.folder / path.name)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
        self.drop_journal()

    def drop_journal(self) -> None:
        shutil.rmtree(self.journal, ignore_errors=True)

    def finish(self) -> None:
        (self.folder / UNFINISHED / PLAN).unlink(missing_ok=True)
        shutil.rmtree(self.folder / UNFINISHED, ignore_errors=True)


@contextmanager
def begun(folder: Path, plan: dict[str, Any], files: Mapping[str, bytes]) -> Iterator[Unfinished]:
    """Make the folder. If its work is refused before there is any to keep, nothing is left."""
    final = folder.resolve()
    made = [parent for parent in final.parents if not parent.exists()]
    draft = final.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with writing(folder):
            write_files(draft, {**files, f"{UNFINISHED}/{PLAN}": json.dumps(plan).encode()})
            # A rename fails on a folder that holds anything, so a run that got there first is safe.
            draft.rename(final)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    forget_pending(folder)
    if folder.parent == DEFAULT_PARENT:
        forget_pending(Path(LATEST))
    try:
        with taken_up(folder) as work:
            yield work
    except UserError:
        own = {UNFINISHED, *files}
        is_bare = all(path.name in own for path in final.iterdir())
        if is_bare and not any(final.glob(f"{UNFINISHED}/journal/*")):
            shutil.rmtree(final, ignore_errors=True)
            with suppress(OSError):
                for parent in made:
                    parent.rmdir()
        raise


@contextmanager
def taken_up(folder: Path) -> Iterator[Unfinished]:
    """The system drops the lock when its process ends, however that happens."""
    lock = FileLock(folder / UNFINISHED / "lock", blocking=False)
    try:
        with writing(folder):
            lock.acquire()
    except UserError as error:
        if isinstance(error.__cause__, Timeout):
            raise UserError(f"Another process is still working on {folder}.") from None
        raise
    try:
        yield Unfinished(folder, _read(folder / UNFINISHED / PLAN))
    finally:
        lock.release()


def is_unfinished(folder: Path) -> bool:
    return (folder / UNFINISHED / PLAN).is_file()


def newest_unfinished() -> Path | None:
    """The last run or multirun to begin under outputs/, of those that have not ended."""
    plans = DEFAULT_PARENT.glob(f"[!.]*/{UNFINISHED}/{PLAN}")
    newest = max(plans, key=lambda plan: plan.stat().st_mtime, default=None)
    return None if newest is None else newest.parents[1]


def resume_command(folder: Path) -> str:
    return f"svmlab {shlex.quote(f'resume={folder}')}"


def write_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.partial")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot write {folder}: {error.strerror}.") from error


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        raise UserError(f"{path} is missing or damaged. Make the run again.") from None
