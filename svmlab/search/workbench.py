"""Runs chains on one process's threads, so that they share tables, matrices and warm starts."""

from collections import defaultdict
from collections.abc import Hashable
from contextlib import nullcontext, suppress
from typing import Any

from sklearn import config_context, get_config

from svmlab.core.arrays import Floats
from svmlab.core.kernel import Kernel
from svmlab.core.resources import budget_share
from svmlab.core.streaming_gram import make_gram
from svmlab.core.workers import parallel_map, team_size, threads
from svmlab.search.batch import Batch, Group
from svmlab.search.cells import Cell, Finish, Outcomes, Search
from svmlab.search.chain import Chain, Leg
from svmlab.search.matrices import SharedMatrix
from svmlab.search.settings import Setting
from svmlab.search.table import Table

# Where shared work meets bad input, its cells are fitted alone, and fail as GridSearchCV's would.
BAD_INPUT = (ValueError, TypeError)


class Workbench:
    """Keeps the latest table, with its base matrix, problems and last kernel matrix, between calls.

    The plan is always for the whole batch. So a chain's outcomes depend neither on which other
    chains are wanted nor on what ran here before, and a journal or a Dask worker may skip any.

    A solver's path depends on its budget, which is a share of the search's whole `memory` wherever
    it runs. `room` is this process's own part, for matrices.
    """

    def __init__(
        self, search: Search, n_threads: int, memory: int, room: int | None = None
    ) -> None:
        self._search, self._n_threads = search, n_threads
        self._memory, self._room = memory, room or memory
        self._clear()

    def run_chains(self, batch: Batch, wanted: set[Cell], finish: Finish) -> None:
        """Run each chain whose first cell is wanted."""
        with threads(self._n_threads):
            for group in batch.groups:
                if not wanted.isdisjoint(group.cells):
                    self._prepare(group)
                    if self._chains:
                        self._run(wanted, finish)

    def _clear(self) -> None:
        self._table_key: Hashable = None
        self._group: Group | None = None
        self._chains: list[Chain] = []
        self._spare: list[Floats] = []
        self._kept: dict[Kernel, SharedMatrix] = {}
        vars(self).pop("_table", None)

    def _prepare(self, group: Group) -> None:
        if group is self._group:
            return
        self._chains = []
        self._let_go()
        with suppress(*BAD_INPUT):
            if group.key != self._table_key:
                self._clear()
                self._table = Table(self._search, group.settings[0], group.split)
                self._table_key = group.key
            self._chains = self._plan(group.settings)
        self._group = group

    def _plan(self, settings: list[Setting]) -> list[Chain]:
        """The chains, with those of each distinct matrix together."""
        table = self._table
        if shares_base := len(settings) > 1 and 3 * 8 * table.size**2 <= self._room:
            table.base.keep()
        chains: dict[Kernel, dict[int, Chain]] = defaultdict(dict)
        working: dict[Kernel, Kernel] = {}
        saturated: dict[type, Kernel] = {}
        for setting in settings:
            for fold in table.folds:
                with suppress(*BAD_INPUT):
                    posed, kernel = table.pose(setting, fold), table.resolved(setting.kernel, fold)
                    if kernel not in working:
                        working[kernel] = setting.working(kernel, table.points)
                        if shares_base and table.base.saturates(kernel):
                            working[kernel] = saturated.setdefault(type(kernel), kernel)
                    own = working[kernel]
                    chain = chains[own].setdefault(fold.split, Chain(fold, own))
                    leg = chain.legs.setdefault(
                        (posed, setting.solver, setting.vote_key), Leg(posed)
                    )
                    leg.settings.append((setting, kernel))
        return [chain for by_split in chains.values() for chain in by_split.values()]

    def _run(self, wanted: set[Cell], finish: Finish) -> None:
        table, config = self._table, get_config()
        n_matrices = (self._room - table.base.n_bytes) // (8 * table.size**2)
        share = budget_share(self._memory, len(self._chains))
        plan: dict[Kernel, list[Chain]] = defaultdict(list)
        for chain in self._chains:
            if chain.first_cell in wanted:
                plan[chain.working].append(chain)
        matrices = self._matrices(plan, share) if plan and n_matrices else {}

        def run(chain: Chain) -> None:
            outcomes: Outcomes = {}
            with suppress(*BAD_INPUT), config_context(**config):
                if matrices:
                    source: Any = matrices[chain.working].gram()
                else:
                    source = nullcontext(make_gram(chain.working, table.points, share))
                with source as gram:
                    chain.run(self._search, table, gram, outcomes)
            finish(outcomes)

        # Chains start in order, so no more matrices are in use than there are threads.
        by_matrix = list(plan.values())
        wave = n_matrices if 0 < n_matrices < team_size() else len(by_matrix) or 1
        for first in range(0, len(by_matrix), wave):
            chains = [chain for chains in by_matrix[first : first + wave] for chain in chains]
            parallel_map(run, chains, None if matrices else max(1, self._room // share))

    def _matrices(self, plan: dict[Kernel, list[Chain]], share: int) -> dict[Kernel, SharedMatrix]:
        """The last is kept, since a worker's next call may be for its other folds."""
        matrices = {}
        for place, (kernel, chains) in enumerate(plan.items()):
            kept = None if place else self._kept.get(kernel)
            matrices[kernel] = kept or SharedMatrix(self._table.base, kernel, self._spare, share)
            matrices[kernel].expect(len(chains) + (place == len(plan) - 1))
        self._let_go()
        self._kept = {kernel: matrices[kernel]}
        return matrices

    def _let_go(self) -> None:
        while self._kept:
            self._kept.popitem()[1].release()
