"""The user's own data."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, final

from svmlab.core.errors import UserError
from svmlab.data.dataset import Data, Dataset, Task
from svmlab.data.libsvm import is_libsvm, read_libsvm
from svmlab.data.table import TableOptions, read_tables
from svmlab.data.text import read_text, require_file, user_path
from svmlab.registry import register


@register("file")
@final
@dataclass(frozen=True)
class File(Dataset, TableOptions):
    """A CSV or LIBSVM file, plain or compressed, and perhaps a test file in the same format."""

    path: str | None = None
    test_path: str | None = None
    task: Literal["classification", "regression"] | None = None

    @property
    def title(self) -> str:
        return self._paths()[0].name

    def check(self) -> None:
        for path in self._paths():
            require_file(path)

    def load(self, seed: int) -> Data:
        files = [(path, read_text(path)) for path in self._paths()]
        if is_libsvm(files[0][1]):
            self._refuse_table_options()
            data = read_libsvm(files)
        else:
            data = read_tables(files, self)
        return replace(data, task=Task(self.task) if self.task else None)

    def _paths(self) -> list[Path]:
        if not self.path:
            raise UserError("dataset=file needs dataset.path=FILE.")
        return [user_path(path) for path in (self.path, self.test_path) if path]

    def _refuse_table_options(self) -> None:
        for option, default in vars(TableOptions()).items():
            if getattr(self, option) != default:
                raise UserError(
                    f"dataset.{option} is for tables, and {self.path} is a LIBSVM file, whose "
                    "labels start its lines."
                )
