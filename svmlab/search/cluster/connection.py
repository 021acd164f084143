"""One client for each cluster, kept until the process ends: a run makes many searches."""

import atexit
import logging
import os
import signal
import threading

import dask
from distributed import Client, LocalCluster

from svmlab.core.errors import UserError
from svmlab.search.backend import Backend
from svmlab.search.cluster.parcels import Janitor

LOOPBACK = "127.0.0.1"
LOCAL_SETTINGS = {
    # Dask would put OMP_NUM_THREADS=1 in this process's environment, and so slow its own fits.
    "distributed.nanny.pre-spawn-environ": {},
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # Watching themselves costs the processes a tenth of a core, and no dashboard shows it.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.tick.interval": "1s",
}

_clients: dict[tuple[int, str | int], Client] = {}
_lock = threading.Lock()


def connect(backend: Backend, n_threads: int) -> Client:
    where = backend.address or backend.workers or n_threads
    key = os.getpid(), where
    with _lock:
        if key not in _clients or _clients[key].status != "running":
            client = _join(where, backend.timeout) if isinstance(where, str) else _start(where)
            _clients[key] = client
        return _clients[key]


@atexit.register
def disconnect() -> None:
    """Close this process's clients, and end the clusters that it started."""
    for key in [key for key in _clients if key[0] == os.getpid()]:
        client = _clients.pop(key)
        cluster = client.cluster
        client.close()
        if cluster is not None:
            cluster.close()


def dask_setup(worker: object) -> None:
    """Dask calls this in each local worker. Ctrl-C is for the driver alone to act on."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _join(address: str, timeout: float) -> Client:
    try:
        client = Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise UserError(
            f"Cannot reach a Dask scheduler at {address}: {str(error).rstrip('.')}. Start one "
            "with `dask scheduler`, or remove backend.address for a local cluster."
        ) from error
    client.register_plugin(Janitor())
    return client


def _start(n_workers: int) -> Client:
    try:
        with dask.config.set(LOCAL_SETTINGS):
            cluster = LocalCluster(
                n_workers=n_workers,
                threads_per_worker=1,
                host=LOOPBACK,
                dashboard_address=None,
                # With a throwaway certificate, the machine's other users cannot send it work.
                security=True,
                # svmlab keeps to a budget of its own.
                memory_limit=0,
                preload=[__name__],
                silence_logs=logging.CRITICAL,
            )
    except RuntimeError as error:
        raise UserError(
            f"Cannot start a local Dask cluster: {error} Its workers import the main script, so "
            'a script must keep its work under `if __name__ == "__main__":`.'
        ) from error
    return Client(cluster, set_as_default=False)
