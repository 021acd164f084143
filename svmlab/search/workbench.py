"""Runs chains on one process's threads, so that they share tables, matrices and warm starts."""

from collections import defaultdict, deque
from collections.abc import Hashable
from contextlib import nullcontext, suppress
from typing import Any, NamedTuple

from sklearn import config_context, get_config

from svmlab.core.arrays import Floats
from svmlab.core.kernel import Kernel
from svmlab.core.resources import budget_share
from svmlab.core.streaming_gram import make_gram
from svmlab.core.workers import parallel_map, team_size, threads
from svmlab.search.batch import Batch, Group
from svmlab.search.cells import BAD_INPUT, Cell, Finish, Outcomes, Search
from svmlab.search.chain import Chain
from svmlab.search.matrices import SharedMatrix
from svmlab.search.plan import plan_chains
from svmlab.search.table import Table

# With this many chains for each further thread, little time goes on waiting for the last.
ENOUGH_CHAINS = 32

Lanes = dict[tuple[Table, Kernel], list[Chain]]
"""The chains on each matrix."""


class Plan(NamedTuple):
    group: Group
    table: Table
    chains: list[Chain]


class Workbench:
    """Keeps the latest tables, with their problems, and the last kernel matrix, between calls.

    A plan is always for the whole batch. So a chain's outcomes depend neither on which other
    chains are wanted nor on what ran here before, and a journal or a Dask worker may skip any.

    A solver's path depends on its budget, which is a share of the search's whole `memory` wherever
    it runs. `room` is this process's own part, for matrices.
    """

    def __init__(
        self, search: Search, n_threads: int, memory: int, room: int | None = None
    ) -> None:
        self._search, self._n_threads = search, n_threads
        self._memory, self._room = memory, room or memory
        self._plans: dict[Hashable, Plan] = {}
        self._spare: list[Floats] = []
        self._kept: dict[tuple[Table, Kernel], SharedMatrix] = {}

    def run_chains(self, batch: Batch, wanted: set[Cell], finish: Finish) -> None:
        """Run each chain whose first cell is wanted."""
        groups = deque(group for group in batch.groups if not wanted.isdisjoint(group.cells))
        with threads(self._n_threads):
            while groups:
                self._run(self._next_lanes(groups, wanted), finish)

    def _next_lanes(self, groups: deque[Group], wanted: set[Cell]) -> Lanes:
        """Take one group, and more while threads would lack work and their tables fit."""
        if groups[0].key not in self._plans:
            self._let_go()
            self._plans.clear()
            self._spare.clear()
        lanes: Lanes = defaultdict(list)
        while True:
            with suppress(*BAD_INPUT):
                for chain in self._plan(groups.popleft()).chains:
                    if chain.first_cell in wanted:
                        lanes[chain.table, chain.working].append(chain)
            enough = sum(map(len, lanes.values())) >= ENOUGH_CHAINS * (team_size() - 1)
            if not groups or enough or not self._has_room():
                return lanes

    def _has_room(self) -> bool:
        """For one more table, beside a kernel matrix for each thread."""
        tables = [plan.table for plan in self._plans.values()]
        sizes = [table.base.n_bytes + 16 * table.size * table.points.width for table in tables]
        return sum(sizes) + (team_size() + 2) * max(sizes, default=0) <= self._room

    def _plan(self, group: Group) -> Plan:
        plan = self._plans.get(group.key)
        if plan is None or plan.group is not group:
            self._let_go()
            table = plan.table if plan else Table(self._search, group.settings[0], group.split)
            plan = Plan(group, table, plan_chains(table, group.settings, self._room))
            self._plans[group.key] = plan
        return plan

    def _run(self, lanes: Lanes, finish: Finish) -> None:
        if not lanes:
            return
        config, plans = get_config(), self._plans.values()
        shares = {p.table: budget_share(self._memory, len(p.chains)) for p in plans if p.chains}
        room = self._room - sum(p.table.base.n_bytes for p in plans if p.table.base.is_kept)
        n_matrices = room // max(table.base.n_bytes for table in shares)
        matrices = self._matrices(lanes, shares) if n_matrices else {}

        def run(chain: Chain) -> None:
            outcomes: Outcomes = {}
            # Cells that this leaves without an outcome are fitted alone.
            with suppress(*BAD_INPUT), config_context(**config):
                table = chain.table
                if matrices:
                    source: Any = matrices[table, chain.working].gram()
                else:
                    source = nullcontext(make_gram(chain.working, table.points, shares[table]))
                with source as gram:
                    chain.run(self._search, gram, outcomes)
            finish(outcomes)

        # Chains start in order, so no more matrices are in use than there are threads.
        by_matrix = list(lanes.values())
        wave = n_matrices if 0 < n_matrices < team_size() else len(by_matrix)
        most = None if matrices else max(1, self._room // max(shares.values()))
        for first in range(0, len(by_matrix), wave):
            chains = [chain for lane in by_matrix[first : first + wave] for chain in lane]
            parallel_map(run, chains, most)

    def _matrices(
        self, lanes: Lanes, shares: dict[Table, int]
    ) -> dict[tuple[Table, Kernel], SharedMatrix]:
        """The last is kept, since a worker's next call may be for its other folds."""
        matrices = {}
        for place, (key, chains) in enumerate(lanes.items()):
            (table, kernel), kept = key, None if place else self._kept.get(key)
            matrices[key] = kept or SharedMatrix(table.base, kernel, self._spare, shares[table])
            matrices[key].expect(len(chains) + (place == len(lanes) - 1))
        self._let_go()
        self._kept = {key: matrices[key]}
        return matrices

    def _let_go(self) -> None:
        while self._kept:
            self._kept.popitem()[1].release()
