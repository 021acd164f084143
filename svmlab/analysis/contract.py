"""The Analysis contract."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from svmlab.core.plugin import Plugin
from svmlab.study.finding import Finding
from svmlab.study.result import RunResult
from svmlab.study.study import Study


@dataclass(frozen=True)
class Analysis(Plugin, ABC):
    """Subclass this and write `examine`. It follows the run's own fit, and changes none of it."""

    kind: ClassVar[str] = "analysis"
    entry_point_group: ClassVar[str] = "svmlab.analyses"

    def check(self, study: Study) -> None:
        """Raise UserError, before any fit, if the data or the plugins do not suit the question."""

    @abstractmethod
    def examine(self, study: Study, result: RunResult) -> Finding:
        """Make whatever further fits the question needs, and say what they show."""
