"""Where a search's chains run."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Literal

from svmlab.core.errors import UserError, unknown

NAMES = ("threads", "dask")


@dataclass(frozen=True)
class Backend:
    """This process's threads, or Dask: the scheduler at `address`, or else a local cluster.

    A local cluster has `workers` processes of one thread, by default one for each of the search's
    threads. `timeout` is how many seconds to wait for a scheduler, or for it to have a worker.
    """

    name: Literal["threads", "dask"] = "threads"
    address: str | None = None
    workers: int | None = None
    timeout: float = 5.0

    def __post_init__(self) -> None:
        if self.name not in NAMES:
            raise unknown("backend", self.name, NAMES)
        if self.name == "threads" and (self.address, self.workers) != (None, None):
            raise UserError("backend.address and backend.workers need backend=dask.")
        if self.address is not None and self.workers is not None:
            raise UserError(
                "backend.workers sizes a local cluster, and backend.address names one that has "
                "its own workers. Give one, not both."
            )
        if self.workers is not None and self.workers < 1:
            raise UserError(f"backend.workers must be at least 1, not {self.workers}.")
        if not 0 < self.timeout < float("inf"):
            raise UserError(f"backend.timeout must be a positive number, not {self.timeout}.")
        if self.name == "dask" and find_spec("distributed") is None:
            raise UserError("backend=dask needs an extra: pip install 'svmlab[dask]'.")


def as_backend(choice: Any) -> Backend:
    """Text is a backend's name, or the address of a scheduler."""
    if isinstance(choice, Backend):
        return choice
    return Backend("dask", choice) if ":" in choice else Backend(choice)
