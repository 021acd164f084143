"""Runs chains on one process's threads, so that they share tables, matrices and warm starts."""

from collections import defaultdict, deque
from collections.abc import Hashable
from contextlib import nullcontext, suppress
from typing import Any

from svmlab.core.arrays import Floats
from svmlab.core.kernel import Kernel
from svmlab.core.streaming_gram import make_gram
from svmlab.core.workers import parallel_map, team_size, threads
from svmlab.search.batch import Batch, Group
from svmlab.search.cells import BAD_INPUT, Cell, Finish, Outcomes, Search
from svmlab.search.chain import Chain
from svmlab.search.matrices import SharedMatrix
from svmlab.search.plan import Plan
from svmlab.search.table import Table

# With this many chains for each further thread, little time goes on waiting for the last.
ENOUGH_CHAINS = 32

Lanes = dict[tuple[Plan, Kernel], list[Chain]]
"""The chains on each matrix."""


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
        self._kept: dict[tuple[Plan, Kernel], SharedMatrix] = {}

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
                plan = self._plan(groups.popleft())
                for chain in plan.chains:
                    if chain.first_cell in wanted:
                        lanes[plan, chain.working].append(chain)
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
            plan = Plan.of(group, table, len(self._search.splits), self._memory, self._room)
            self._plans[group.key] = plan
        return plan

    def _run(self, lanes: Lanes, finish: Finish) -> None:
        if not lanes:
            return
        bases = [plan.table.base for plan in self._plans.values()]
        room = self._room - sum(base.n_bytes for base in bases if base.is_kept)
        n_matrices = room // max(base.n_bytes for base in bases)
        shared = {key: lane for key, lane in lanes.items() if n_matrices and not key[0].streams}
        matrices = self._matrices(shared) if shared else {}

        def run(job: tuple[Plan, Chain]) -> None:
            plan, chain = job
            outcomes: Outcomes = {}
            # Cells that this leaves without an outcome are fitted alone.
            with suppress(*BAD_INPUT):
                if matrix := matrices.get((plan, chain.working)):
                    source: Any = matrix.gram()
                else:
                    source = nullcontext(make_gram(chain.working, plan.table.points, plan.budget))
                with source as gram:
                    chain.run(gram, outcomes)
            finish(outcomes)

        # Chains start in order, so no more matrices are in use than there are threads.
        jobs = [[(plan, chain) for chain in lane] for (plan, _), lane in lanes.items()]
        wave = n_matrices if shared and n_matrices < team_size() else len(jobs)
        budgets = [plan.budget for plan, _ in lanes.keys() - shared.keys()]
        most = max(1, self._room // max(budgets)) if budgets else None
        for first in range(0, len(jobs), wave):
            parallel_map(run, [job for lane in jobs[first : first + wave] for job in lane], most)

    def _matrices(self, lanes: Lanes) -> dict[tuple[Plan, Kernel], SharedMatrix]:
        """The last is kept, since a worker's next call may be for its other folds."""
        matrices = {}
        for place, (key, chains) in enumerate(lanes.items()):
            (plan, kernel), kept = key, None if place else self._kept.get(key)
            matrices[key] = kept or SharedMatrix(plan.table.base, kernel, self._spare, plan.budget)
            matrices[key].expect(len(chains) + (place == len(lanes) - 1))
        self._let_go()
        self._kept = {key: matrices[key]}
        return matrices

    def _let_go(self) -> None:
        while self._kept:
            self._kept.popitem()[1].release()
