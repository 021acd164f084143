"""The candidates that a search proposes together, sorted by the table that they need."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from svmlab.search.cells import Cell, Search
from svmlab.search.settings import Setting, shareable_settings


@dataclass(frozen=True, eq=False)
class Group:
    """Settings that share a table: that of one `split`, or with None of them all."""

    key: Hashable
    split: int | None
    settings: list[Setting]
    splits: range

    @cached_property
    def cells(self) -> set[Cell]:
        return {(n, split) for each in self.settings for n in each.Cs for split in self.splits}


@dataclass(frozen=True, eq=False)
class Batch:
    search: Search
    candidates: list[dict[str, Any]]

    @cached_property
    def cells(self) -> list[Cell]:
        splits = range(len(self.search.splits))
        return [(number, split) for number in range(len(self.candidates)) for split in splits]

    @cached_property
    def groups(self) -> list[Group]:
        """A cell that is in no group must be fitted alone."""
        every = range(len(self.search.splits))
        by_table = defaultdict(list)
        for setting in shareable_settings(self.search, self.candidates):
            for split in every if setting.needs_a_table_for_each_split else [None]:
                kind = type(setting.svm), setting.kernel.family(), setting.solver.optimises
                by_table[split, (setting.preparation, kind)].append(setting)
        return [
            Group((k, key), k, settings, every if k is None else every[k : k + 1])
            for (k, key), settings in by_table.items()
        ]
