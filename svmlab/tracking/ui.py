"""The MLflow UI, served on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from http.client import HTTPConnection

from svmlab.core.errors import UserError
from svmlab.tracking.settings import Tracking, redact
from svmlab.tracking.store import Store, open_store

LOOPBACK = "127.0.0.1"
USUAL_PORT = 5000
POLL_SECONDS = 0.2
VIEW = "svmlab"
METRICS = (
    "test_accuracy",
    "test_rmse",
    "test_ndcg",
    "n_support",
    "margin",
    "log10_C",
    "log10_sigma",
)
# By MLflow's own names, in pixels.
WIDTHS = {
    "attributes.`Run Name`": 280,
    **{f"metrics.`{name}`": 125 for name in METRICS},
    "params.`dataset`": 125,
}


def serve(tracking: Tracking, port: int | None) -> None:
    """Print the link to the runs table once it answers, and serve until interrupted."""
    port = port if tracking.is_server else _free_port(port)
    store = open_store(tracking)
    page = f"/#/experiments/{store.experiment_id}/runs?workflowType=machine_learning"
    page += _with_columns(store)
    if tracking.is_server:
        print(redact(tracking.uri.rstrip("/")) + page)
        return
    # MLflow's defaults would start 16 processes. The URI may hold a password, so it is no argument.
    settings = {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_BACKEND_STORE_URI": store.uri,
    }
    command = [sys.executable, "-m", "mlflow", "server", "--workers", "1"]
    command += ["--host", LOOPBACK, "--port", str(port)]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        server = subprocess.Popen(command, env=os.environ | settings, stdout=log, stderr=log)
        try:
            while server.poll() is None and not _answers(port):
                time.sleep(POLL_SECONDS)
            if server.poll() is None:
                print(f"http://{LOOPBACK}:{port}{page}\nCtrl-C stops the server.", flush=True)
            if server.wait() != 0:
                log.seek(0)
                last_line = log.read().strip().rpartition("\n")[2]
                raise tracking.failure("serve", RuntimeError(last_line))
        except KeyboardInterrupt:
            server.terminate()
            server.wait()


def _with_columns(store: Store) -> str:
    """The link's part for a shared view, without which the table hides every param and metric."""
    view = {"selectedColumns": [*WIDTHS][1:], "columnOrder": [*WIDTHS], "columnWidths": WIDTHS}
    # A store that takes no writes still has its plain table.
    with suppress(Exception):
        tag = f"mlflow.sharedViewState.{VIEW}"
        store.client.set_experiment_tag(store.experiment_id, tag, json.dumps(view))
        return f"&viewStateShareKey={VIEW}"
    return ""


def _free_port(wanted: int | None) -> int:
    for port in (USUAL_PORT, 0) if wanted is None else (wanted,):
        with suppress(OSError, OverflowError), socket.create_server((LOOPBACK, port)) as probe:
            return probe.getsockname()[1]
    raise UserError(f"Cannot listen on port {wanted}. Leave out port=, and a free one is chosen.")


def _answers(port: int | None) -> bool:
    with suppress(OSError), closing(HTTPConnection(LOOPBACK, port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False
