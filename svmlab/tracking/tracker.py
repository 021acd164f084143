"""Talking to the logging process.

MLflow takes as long to load as the rest of a small run. On a thread it would hold the GIL; in a
process of its own it loads on another core, and changes nothing in the caller's interpreter.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from svmlab.tracking.record import Record
from svmlab.tracking.settings import Tracking, TrackingError


class Tracker:
    """One logging process serves every run, and starts again if it had to be stopped."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._owner = os.getpid()
        self._replies_due = 0
        self._lock = threading.RLock()

    def launch(self) -> subprocess.Popen[bytes]:
        """Start loading MLflow, unless it is loaded already."""
        # A fork inherits the pipes, and must not share them.
        if self._process is None or self._owner != os.getpid() or self._process.poll() is not None:
            self._owner, self._replies_due = os.getpid(), 0
            self._process = subprocess.Popen(
                # With -P, a file such as ./mlflow.py is not taken for the library.
                [sys.executable, "-P", "-m", "svmlab.tracking.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                # Ctrl-C is for this process alone to act on.
                start_new_session=True,
            )
        return self._process

    def open(self, tracking: Tracking, wait: bool) -> None:
        """Open the store. Without `wait`, a failure shows only when a run is logged."""
        with self._lock, self._stopping_on_error(at_once=True):
            self._request("open", tracking, wait=wait)

    @contextmanager
    def logging(self, tracking: Tracking, record: Record, folder: Path) -> Iterator[str]:
        """Give the run's id to a block that records it. If that fails, no run is left."""
        with self._lock:
            self.open(tracking, wait=True)
            with self._stopping_on_error(at_once=False):
                yield self._request("start", tracking, record)
                self._request("finish", tracking, folder)

    def search(self, tracking: Tracking, method: str, *arguments: Any) -> Any:
        """Call a method of RunSearch."""
        with self._lock, self._stopping_on_error(at_once=True):
            return self._request("search", tracking, method, *arguments)

    def stop(self, at_once: bool = True) -> None:
        """Unless it is stopped at once, the process first discards an unfinished run."""
        process, self._process = self._process, None
        if process is not None and self._owner == os.getpid():
            with suppress(BrokenPipeError), process:
                if at_once:
                    process.kill()

    @contextmanager
    def _stopping_on_error(self, at_once: bool) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            # A store's refusal leaves the process sound, unless it has half a run to discard.
            if not (at_once and isinstance(error, TrackingError)):
                self.stop(at_once)
            raise

    def _request(self, method: str, tracking: Tracking, *arguments: Any, wait: bool = True) -> Any:
        process, reply = self.launch(), None
        assert process.stdin is not None
        assert process.stdout is not None
        request = (Path.cwd(), dict(os.environ), method, tracking, *arguments)
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            self._replies_due += 1
            while wait and self._replies_due:
                reply = pickle.load(process.stdout)
                self._replies_due -= 1
        except (EOFError, BrokenPipeError):
            self.stop()
            reply = tracking.failure("log to", RuntimeError("MLflow's process ended early."))
        if isinstance(reply, TrackingError):
            raise reply
        return reply


TRACKER = Tracker()
atexit.register(TRACKER.stop)
