"""Runs batches of candidates so that they share tables, matrices and warm starts."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from contextlib import nullcontext, suppress
from typing import Any

from sklearn import config_context, get_config
from sklearn.utils.parallel import Parallel, delayed

from svmlab.core.arrays import Floats
from svmlab.core.kernel import Kernel
from svmlab.core.resources import budget_share
from svmlab.core.streaming_gram import make_gram
from svmlab.core.task import Task
from svmlab.core.workers import parallel_map, team_size, threads
from svmlab.search.cells import Cell, Outcome, Search, fit_alone
from svmlab.search.chain import Chain
from svmlab.search.settings import Setting, shareable_settings
from svmlab.search.table import SharedMatrix, Table

# Where shared work meets bad input, its cells are fitted alone, and fail as GridSearchCV's would.
BAD_INPUT = (ValueError, TypeError)
# In seconds. Worker processes take about two to start.
FAIR_TRIAL, WORTH_PROCESSES = 0.5, 4.0


class Scheduler:
    """Keeps the latest table, with its base matrix and its problems, from batch to batch."""

    def __init__(
        self,
        search: Search,
        n_threads: int,
        memory: int,
        progress: Callable[[int, int], Any] | None,
    ) -> None:
        self._search, self._n_threads, self._memory = search, n_threads, memory
        self._progress, self._lock = progress, threading.Lock()
        self._table_key: Hashable = None
        self._tasks: dict[Hashable, Task] = {}
        self._spare: list[Floats] = []
        self._outcomes: dict[Cell, Outcome] = {}
        self._n_cells = 0

    def evaluate(self, candidates: list[dict[str, Any]]) -> list[Outcome]:
        """An outcome for each split of each candidate, in that order."""
        search, splits = self._search, range(len(self._search.splits))
        cells = [(number, split) for number in range(len(candidates)) for split in splits]
        self._outcomes, self._n_cells = {}, len(cells)
        by_table = defaultdict(list)
        for setting in shareable_settings(search, candidates):
            for split in splits if setting.needs_a_table_for_each_split else [None]:
                kind = type(setting.svm), setting.kernel.family(), setting.solver.optimises
                by_table[split, setting.preparation, kind].append(setting)
        with threads(self._n_threads):
            for key, settings in by_table.items():
                with suppress(*BAD_INPUT):
                    self._open_table(key, settings[0], split=key[0])
                    self._run(self._plan(settings))
        self._fit_alone(candidates, deque(cell for cell in cells if cell not in self._outcomes))
        return [self._outcomes[cell] for cell in cells]

    def _fit_alone(self, candidates: list[dict[str, Any]], left: deque[Cell]) -> None:
        """Here, until the cells are seen to be worth starting processes for."""
        started, n_cells = time.monotonic(), len(left)
        while left:
            number, split = cell = left.popleft()
            self._record(cell, fit_alone(self._search, candidates[number], split))
            spent = time.monotonic() - started
            if spent > FAIR_TRIAL and spent / (n_cells - len(left)) * len(left) > WORTH_PROCESSES:
                break
        if left:
            jobs = (delayed(fit_alone)(self._search, candidates[n], split) for n, split in left)
            outcomes = Parallel(self._n_threads, return_as="generator")(jobs)
            for cell, outcome in zip(left, outcomes, strict=True):
                self._record(cell, outcome)

    def _record(self, cell: Cell, outcome: Outcome) -> None:
        with self._lock:
            self._outcomes[cell] = outcome
            if self._progress:
                self._progress(len(self._outcomes), self._n_cells)

    def _open_table(self, key: Hashable, setting: Setting, split: int | None) -> None:
        if key != self._table_key:
            self._table_key, self._tasks, self._spare = None, {}, []
            vars(self).pop("_table", None)
            self._table = Table(self._search, setting, split)
            self._table_key = key

    def _plan(self, settings: list[Setting]) -> dict[Kernel, list[Chain]]:
        """The chains for each distinct matrix."""
        table = self._table
        if len(settings) > 1 and 3 * 8 * table.size**2 <= self._memory:
            table.keep_base()
        chains: dict[Kernel, dict[int, Chain]] = defaultdict(dict)
        working: dict[Kernel, Kernel] = {}
        saturated: dict[type, Kernel] = {}
        for setting in settings:
            for fold in table.folds:
                with suppress(*BAD_INPUT):
                    key = fold.split, setting.problem_key
                    if key not in self._tasks:
                        rows = table.positions[fold.train]
                        self._tasks[key] = setting.svm._task(rows, fold.targets)
                    kernel = setting.kernel.resolved(table.X, table.weights_in(fold))
                    if kernel not in working:
                        working[kernel] = setting.working(kernel, table.points)
                        if table.base is not None and kernel.saturated(table.least_base):
                            working[kernel] = saturated.setdefault(type(kernel), kernel)
                    own = working[kernel]
                    chain = chains[own].setdefault(fold.split, Chain(fold, own))
                    leg = key, setting.solver, setting.vote_key
                    chain.legs[leg].append((setting, kernel, self._tasks[key]))
        return {kernel: list(by_split.values()) for kernel, by_split in chains.items()}

    def _run(self, plan: dict[Kernel, list[Chain]]) -> None:
        table, config = self._table, get_config()
        n_matrices = self._memory // (8 * table.size**2) - (table.base is not None)
        share = budget_share(self._memory, sum(map(len, plan.values())) or 1)
        matrices = {
            kernel: SharedMatrix(table, kernel, len(chains), self._spare, share)
            for kernel, chains in plan.items()
            if n_matrices
        }

        def run(chain: Chain) -> None:
            with suppress(*BAD_INPUT), config_context(**config):
                if matrices:
                    source: Any = matrices[chain.working].gram()
                else:
                    source = nullcontext(make_gram(chain.working, table.points, share))
                with source as gram:
                    chain.run(self._search, table, gram, self._record)

        # Chains start in order, so no more matrices are in use than there are threads.
        by_matrix = list(plan.values())
        wave = n_matrices if 0 < n_matrices < team_size() else len(by_matrix) or 1
        for first in range(0, len(by_matrix), wave):
            chains = [chain for chains in by_matrix[first : first + wave] for chain in chains]
            parallel_map(run, chains, None if matrices else self._memory // share)
