"""What every worker needs, sent to each once. Dask hands a plugin to workers that join late too.

Workers and the scheduler load this file on their event loops, so it imports nothing slow.
"""

import threading
from typing import Any

from distributed import SchedulerPlugin, WorkerPlugin


class Parcel(WorkerPlugin):
    """The first task that needs the `contents` puts what it makes of them in `opened`."""

    def __init__(self, **contents: Any) -> None:
        self.contents = contents

    def setup(self, worker: Any) -> None:
        self.lock = threading.Lock()
        self.opened: Any = None


class Janitor(SchedulerPlugin):
    """Frees the data and matrices of a driver that was killed. Parcels bear their sender's id."""

    name, idempotent = "svmlab-janitor", True

    def remove_client(self, scheduler: Any, client: str) -> None:
        for name in [name for name in scheduler.worker_plugins if name.startswith(f"{client}/")]:
            scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, name)
