"""The logging process. It answers a Tracker's requests, and leaves no run half logged."""

import os
import pickle
import sys
from contextlib import suppress
from typing import BinaryIO

from svmlab.imports import import_for_good
from svmlab.tracking.runs import RunLog
from svmlab.tracking.search import RunSearch
from svmlab.tracking.settings import TrackingError
from svmlab.tracking.store import open_store, use_defaults


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """A run is three requests: open, start and finish."""
    log = None
    # However the other process ends, even by SIGKILL, its pipes close.
    with suppress(EOFError, BrokenPipeError):
        while True:
            directory, environment, method, tracking, *arguments = pickle.load(requests)
            os.environ.update(environment)
            reply = None
            try:
                os.chdir(directory)
                if method == "open":
                    log = RunLog(open_store(tracking))
                elif method == "search":
                    reply = getattr(RunSearch(open_store(tracking)), arguments[0])(*arguments[1:])
                else:
                    reply = getattr(log, method)(*arguments)
            except TrackingError as error:
                reply = error
            except Exception as error:
                reply = tracking.failure("read" if method == "search" else "log to", error)
            pickle.dump(reply, replies)
            replies.flush()
    if log is not None:
        log.discard_unfinished()


def main() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # MLflow prints links of its own, which must not mix with the replies.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    use_defaults()
    # This takes seconds, so it does not wait for the first request.
    import_for_good("mlflow.store.tracking.sqlalchemy_store")
    serve(sys.stdin.buffer, replies)
    # Every write is committed, and the other process is waiting for this one to end.
    os._exit(0)


if __name__ == "__main__":
    main()
