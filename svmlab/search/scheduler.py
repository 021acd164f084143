"""Gets each cell's outcome: from the journal, else from a chain, else from a fit of its own."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

from sklearn.utils.parallel import Parallel, delayed

from svmlab.search.batch import Batch
from svmlab.search.cells import Cell, Finish, Outcome, Outcomes, fit_alone
from svmlab.search.journal import Journal
from svmlab.search.workbench import Workbench

# In seconds. Worker processes take about two to start.
FAIR_TRIAL, WORTH_PROCESSES = 0.5, 4.0


class Crew(Protocol):
    """Whatever does a search's fits. It calls `finish`, on any thread, as each piece ends."""

    def run_chains(self, batch: Batch, wanted: set[Cell], finish: Finish) -> None: ...

    def run_alone(self, batch: Batch, cells: list[Cell], finish: Finish) -> None: ...


class OwnMachine(Workbench):
    """Threads for chains. A foreign estimator may hold the GIL, so its cells get processes."""

    def run_alone(self, batch: Batch, cells: list[Cell], finish: Finish) -> None:
        """Here, until the cells are seen to be worth starting processes for."""
        started, left = time.monotonic(), deque(cells)
        while left:
            cell = left.popleft()
            finish(fit_alone(batch.search, batch.candidates[cell[0]], cell))
            spent, n_done = time.monotonic() - started, len(cells) - len(left)
            if spent > FAIR_TRIAL and spent / n_done * len(left) > WORTH_PROCESSES:
                break
        if left:
            jobs = (delayed(fit_alone)(batch.search, batch.candidates[c[0]], c) for c in left)
            for outcomes in Parallel(self._n_threads, return_as="generator_unordered")(jobs):
                finish(outcomes)


def evaluate(
    batch: Batch, crew: Crew, journal: Journal, progress: Callable[[int, int], Any] | None
) -> list[Outcome]:
    """An outcome for each split of each candidate, in that order."""
    found: Outcomes = {}
    lock = threading.Lock()

    def note(outcomes: Outcomes) -> None:
        for cell, outcome in outcomes.items():
            found[cell] = outcome
            if progress:
                progress(len(found), len(batch.cells))

    def finish(outcomes: Outcomes) -> None:
        with lock:
            journal.write(outcomes)
            note(outcomes)

    note(journal.turn_to(batch))
    if wanted := set(batch.cells) - found.keys():
        crew.run_chains(batch, wanted, finish)
    if left := [cell for cell in batch.cells if cell not in found]:
        crew.run_alone(batch, left, finish)
    return [found[cell] for cell in batch.cells]
