"""A task on a Dask worker. It runs on the same Workbench as threads do, and writes no result."""

import pickle
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from distributed import get_worker
from sklearn import config_context

from svmlab.core.errors import UserError
from svmlab.core.workers import parallel_map, threads
from svmlab.search.batch import Batch
from svmlab.search.cells import Cell, Outcomes, fit_alone
from svmlab.search.journal import versions
from svmlab.search.sources import load_module, source_of
from svmlab.search.workbench import Workbench


class Visit:
    """One search's stay on this worker."""

    def __init__(self, worker: Any, contents: dict[str, Any]) -> None:
        if contents["versions"] != versions():
            raise UserError(
                f"The Dask worker at {worker.address} has {versions()}, and this process has "
                f"{contents['versions']}. Install the same versions on both."
            )
        _load_plugins(contents["plugins"], worker.local_directory)
        self.search = pickle.loads(contents["search"])
        self.n_threads: int = worker.state.nthreads
        self.bench = Workbench(self.search, self.n_threads, *contents["budgets"])
        # A table's key may hold the id of a candidate's value, which must not be used again.
        self._candidates: list[Any] = []

    def batch(self, pickled: bytes) -> Batch:
        self._candidates.append(pickle.loads(pickled))
        return Batch(self.search, self._candidates[-1])

    def run_alone(self, batch: Batch, cells: list[Cell]) -> list[Outcomes]:
        with threads(self.n_threads):
            return parallel_map(lambda c: fit_alone(self.search, batch.candidates[c[0]], c), cells)


def work(search_name: str, batch_name: str, cells: set[Cell], alone: bool) -> list[Outcomes]:
    """The outcomes of each chain that starts at one of these cells, or of each cell alone."""
    worker: Any = get_worker()
    of_search, of_batch = worker.plugins[search_name], worker.plugins[batch_name]
    # A task has work for all the worker's threads. The next one waits here, ready to start.
    with of_search.lock:
        visit = of_search.opened = of_search.opened or Visit(worker, of_search.contents)
        of_search.contents = None
        batch = of_batch.opened = of_batch.opened or visit.batch(of_batch.contents["candidates"])
        if alone:
            return visit.run_alone(batch, sorted(cells))
        finished: list[Outcomes] = []
        with config_context(**visit.search.config):
            visit.bench.run_chains(batch, cells, finished.append)
        return finished


def _load_plugins(sources: dict[str, bytes], scratch: str) -> None:
    for name, source in sources.items():
        if source_of(name) != source:
            # Numba needs a real file. Dask removes its scratch folder when the worker ends.
            path = Path(mkdtemp(dir=scratch), f"{name}.py")
            path.write_bytes(source)
            try:
                load_module(name, path)
            except Exception as error:
                raise UserError(f"A Dask worker cannot load the plugin {name}: {error}") from error
