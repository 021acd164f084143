"""The user's own data."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, final

from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Data, Dataset, Task
from svmlab.data.loading import load_files
from svmlab.data.options import TrainingOptions
from svmlab.data.paths import require_file, user_path
from svmlab.registry import register


@register("file")
@final
@dataclass(frozen=True)
class File(Dataset, TrainingOptions):
    """A CSV, Excel, Parquet, ARFF or LIBSVM file, plain or compressed, and perhaps a test file."""

    path: str | None = None
    test_path: str | None = None
    task: Literal["classification", "regression", "ranking"] | None = None

    @property
    def title(self) -> str:
        return self._paths()[0].name

    def check(self) -> None:
        for path in filter(None, self._paths()):
            require_file(path)

    def load(self, seed: int) -> Data:
        return self.load_for(seed, Input.VECTORS)

    def load_for(self, seed: int, form: Input) -> Data:
        data = load_files(*self._paths(), self, form)
        return replace(data, task=Task(self.task) if self.task else None)

    def _paths(self) -> tuple[Path, Path | None]:
        if not self.path:
            raise UserError("dataset=file needs dataset.path=FILE.")
        return user_path(self.path), user_path(self.test_path) if self.test_path else None
