"""The driver's side: it posts the data, keeps every worker busy, and gathers the outcomes."""

import math
import time
import uuid
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, Self

import cloudpickle
from distributed import Future, KilledWorker
from distributed.client import ClosedClientError
from distributed.comm import CommClosedError

from svmlab.core.errors import UserError
from svmlab.search.backend import Backend
from svmlab.search.batch import Batch
from svmlab.search.cells import Cell, Finish, Search
from svmlab.search.cluster.connection import connect
from svmlab.search.cluster.parcels import Parcel
from svmlab.search.cluster.shares import Lane, Shares, chain_lanes
from svmlab.search.cluster.worker import work
from svmlab.search.journal import versions
from svmlab.search.sources import local_plugins

# One runs while the next waits, so that a worker never idles through a round trip.
TASKS_IN_FLIGHT = 2
# In seconds: how often workers are counted, and how long the last one has to be restarted.
ROLL_CALL, RESTART = 0.5, 60.0
LOST = (CancelledError, ClosedClientError, CommClosedError)


class Cluster:
    """A crew of Dask workers. It reaches them only when there is work that no journal holds."""

    def __init__(self, backend: Backend, search: Search, n_threads: int, memory: int) -> None:
        self._backend, self._search = backend, search
        self._n_threads, self._memory = n_threads, memory
        self._posted = ExitStack()
        self._search_name: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._posted.close()

    def run_chains(self, batch: Batch, wanted: set[Cell], finish: Finish) -> None:
        if lanes := chain_lanes(batch, wanted):
            self._run(batch, lanes, False, finish)

    def run_alone(self, batch: Batch, cells: list[Cell], finish: Finish) -> None:
        self._run(batch, [deque({cell} for cell in cells)], True, finish)

    def _run(self, batch: Batch, lanes: list[Lane], alone: bool, finish: Finish) -> None:
        try:
            self._search_name = self._search_name or self._post_search()
            with self._parcel(candidates=cloudpickle.dumps(batch.candidates)) as batch_name:
                self._drive(Shares(lanes), batch_name, alone, finish)
        except KilledWorker as error:
            raise UserError(
                "One chain was running on several Dask workers as they died, perhaps for lack of "
                "memory. Lower memory=, or give the workers more."
            ) from error
        except ModuleNotFoundError as error:
            raise UserError(
                f"The Dask cluster lacks code that the search needs: {error}. Install the same "
                "packages for its scheduler and workers."
            ) from error
        except LOST as error:
            raise self._lost() from error

    def _post_search(self) -> str:
        self._client = connect(self._backend, self._n_threads)
        workers = self._workers(self._backend.timeout)
        if self._backend.address is None:
            budgets = self._memory, max(1, self._memory // len(self._client.cluster.worker_spec))
        else:
            # One budget for all, so that it makes no difference where a chain runs.
            limit = min(each["memory_limit"] or math.inf for each in workers.values())
            budgets = int(min(self._memory, limit)), int(min(self._memory, limit / 2))
        search = cloudpickle.dumps(self._search)
        parcel = self._parcel(
            search=search, plugins=local_plugins(), budgets=budgets, versions=versions()
        )
        return self._posted.enter_context(parcel)

    @contextmanager
    def _parcel(self, **contents: Any) -> Iterator[str]:
        name = f"{self._client.id}/{uuid.uuid4().hex}"
        try:
            try:
                self._client.register_plugin(Parcel(**contents), name)
            except OSError:
                # A worker died just then, and the others may not have theirs yet.
                self._workers(RESTART)
                self._client.register_plugin(Parcel(**contents), name)
            yield name
        finally:
            if self._client.status == "running":
                with suppress(OSError, KeyError, ValueError, *LOST):
                    self._client.unregister_worker_plugin(name)

    def _drive(self, shares: Shares, batch_name: str, alone: bool, finish: Finish) -> None:
        """Dask itself runs a dead worker's tasks again, and the others take over its share."""
        flying: dict[Future, str] = {}
        ended: SimpleQueue[Future] = SimpleQueue()
        counted = -math.inf
        try:
            while shares or flying:
                if time.monotonic() - counted > ROLL_CALL:
                    workers, counted = self._workers(RESTART), time.monotonic()
                load = Counter(flying.values())
                for depth in range(TASKS_IN_FLIGHT):
                    for address in (each for each in workers if load[each] <= depth):
                        if cells := shares.take(address, workers[address]["nthreads"]):
                            future = self._submit(address, batch_name, cells, alone)
                            flying[future] = address
                            future.add_done_callback(ended.put)
                with suppress(Empty):
                    future = ended.get(timeout=ROLL_CALL)
                    del flying[future]
                    for outcomes in future.result():
                        finish(outcomes)
        finally:
            for future in flying:
                future.release()

    def _submit(self, address: str, batch_name: str, cells: set[Cell], alone: bool) -> Future:
        task = work, self._search_name, batch_name, cells, alone
        return self._client.submit(*task, workers=[address], allow_other_workers=True, pure=False)

    def _workers(self, patience: float) -> dict[str, dict[str, Any]]:
        deadline = time.monotonic() + patience
        while not (workers := self._roll_call()):
            if time.monotonic() > deadline:
                address = self._client.scheduler.address
                raise UserError(
                    f"The Dask scheduler at {address} has had no worker for {patience:g} s. "
                    f"Start one with `dask worker {address}`."
                )
            time.sleep(0.1)
        return workers

    def _roll_call(self) -> dict[str, dict[str, Any]]:
        client = self._client
        if client.status != "running":
            raise self._lost()
        try:
            # In some versions `scheduler_info` gives a cached answer, with only a few workers.
            return client.sync(client.scheduler.identity, n_workers=-1)["workers"]
        except OSError as error:
            raise self._lost() from error

    def _lost(self) -> UserError:
        return UserError(f"Lost the Dask scheduler at {self._backend.address or 'loopback'}.")
