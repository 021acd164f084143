"""Chains on real Dask worker processes, all on loopback, give what threads give."""

import os
import socket
import subprocess
import sys
import time
from collections import Counter, deque
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest

from scale.sweeps import SEARCHES, X, assert_same, lines, run, y
from svmlab import SVC, SVR, Solver, SweepCV, UserError
from svmlab.registry import lookup
from svmlab.search.backend import Backend

distributed = pytest.importorskip("distributed")

from svmlab.search.cluster.connection import connect, disconnect  # noqa: E402
from svmlab.search.cluster.parcels import Parcel  # noqa: E402
from svmlab.search.cluster.shares import Shares  # noqa: E402

LOCAL = Backend("dask", workers=2)
RATES = [0.01, 0.03, 0.1, 0.3, 1.0, 3.0]


@pytest.fixture(scope="module", autouse=True)
def _leave_no_process():
    yield
    disconnect()


def traced_sweep(kernel, **options):
    """In two batches. A matrix of 330 rows is written in one piece."""

    def batches(trials):
        rates = RATES[len(trials) // 2 :][:3]
        return [{"C": C, "kernel__rate": rate} for rate in rates for C in (1, 10)]

    return SweepCV(SVC(kernel=kernel), batches, refit=False, n_jobs=1, **options).fit(X, y)


def take_trace():
    events = [tuple(line.split()) for line in Path("trace").read_text().splitlines()]
    Path("trace").unlink()
    return Counter(events)


def parcels(client):
    def count(dask_worker):
        return sum(type(each).__name__ == "Parcel" for each in dask_worker.plugins.values())

    return sum(client.run(count).values())


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("name", SEARCHES)
def test_workers_agree_with_threads(name):
    assert_same(run(name, backend=LOCAL), run(name))


def test_a_worker_s_solver_has_the_budget_that_a_thread_s_has():
    """The solver's path, and so the last digits of its answer, depend on that budget."""

    @dataclass(frozen=True)
    class Checked(Solver):
        def solve(self, problem, gram, start=None):
            assert gram.budget == 10**9 // 2
            return lookup(Solver, "smo")().solve(problem, gram, start)

    for backend in ("threads", LOCAL):
        search = SweepCV(SVR(solver=Checked()), {"C": [1]}, cv=2, refit=False, error_score="raise")
        assert search.set_params(memory=10**9, backend=backend).fit(X, X[:, 0]).best_score_ > 0.5


def test_a_local_cluster_listens_on_loopback_alone_and_keeps_nothing():
    client, me = connect(LOCAL, 1), psutil.Process()
    sockets = [each for process in (me, *me.children()) for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert client.scheduler.address.startswith("tls://")
    run("batches", backend=LOCAL)
    assert parcels(client) == 0


def test_a_local_plugin_travels_and_each_worker_reuses_its_matrices(plugin):
    for factor in (1, 20):
        kernel = plugin(factor)()
        found, trace = traced_sweep(kernel, backend=LOCAL), take_trace()
        workers = {pid for pid, _ in trace}
        assert len(workers - {str(os.getpid())}) == len(workers) == 2
        assert [trace[pid, "table"] for pid in workers] == [1, 1]
        # Thirty chains. A worker that runs out of its own may repeat a matrix to help the other.
        assert len(RATES) <= trace.total() - 2 <= 18
        assert_same(found, traced_sweep(kernel))
        take_trace()


def test_the_driver_journals_the_workers_chains(tmp_path):
    expected = run("grid", journal=tmp_path / "threads")
    run("grid", backend=LOCAL, journal=tmp_path / "dask")
    assert len(lines(tmp_path / "dask")) == len(lines(tmp_path / "threads"))
    [path] = (tmp_path / "dask").iterdir()
    path.write_bytes(b"\n".join(lines(tmp_path / "dask")[::2]))
    assert_same(run("grid", backend=LOCAL, journal=tmp_path / "dask"), expected)
    assert len(lines(tmp_path / "dask")) == len(lines(tmp_path / "threads"))


def test_a_worker_s_error_is_the_search_s():
    with pytest.raises(ValueError, match="'C' parameter"):
        SweepCV(SVC(), {"C": [1, -1]}, backend=LOCAL, error_score="raise").fit(X, y)


def test_a_worker_that_is_killed_midway_changes_nothing(plugin):
    kernel = plugin()()
    expected = traced_sweep(kernel)
    Path("fuse_0.03").touch()
    assert_same(traced_sweep(kernel, backend=LOCAL), expected)
    assert not Path("fuse_0.03").exists()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def dask_command(folder, *words):
    command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_scheduler_of_the_user_s_own(plugin, tmp_path_factory):
    plugin()
    elsewhere, port = tmp_path_factory.mktemp("machine"), free_port()
    address = f"tcp://127.0.0.1:{port}"
    patient = Backend("dask", address, timeout=60)
    with dask_command(elsewhere, "scheduler", "--port", str(port)) as scheduler:
        client = connect(patient, 1)
        with pytest.raises(UserError, match=r"no worker .* `dask worker tcp"):
            run("grid", backend=Backend("dask", address, timeout=0.2))
        words = ["--no-nanny", "--nthreads", "2", "--local-directory", str(elsewhere)]
        with dask_command(elsewhere, "worker", address, *words):
            assert_same(run("grid", backend=patient), run("grid"))
            assert_same(run("alone", backend=address), run("alone"))
            by_name = SweepCV(SVC(), {"kernel": ["traced", "rbf"]}, backend=address).fit(X, y)
            assert np.isfinite(by_name.cv_results_["mean_test_score"]).all()

            with distributed.Client(address, set_as_default=False) as vanishing:
                vanishing.register_plugin(Parcel(), f"{vanishing.id}/data")
                assert parcels(client) == 1
            wait_until(lambda: parcels(client) == 0)

            with pytest.raises(UserError, match="Lost the Dask scheduler"):
                run("grid", backend=address, progress=lambda *_: scheduler.kill())


def test_a_scheduler_that_is_not_there_is_named():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(UserError, match=f"Cannot reach a Dask scheduler at {address}"):
            run("grid", backend=Backend("dask", address, timeout=0.3))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": "desk"}, "Did you mean 'dask'"),
        ({"workers": 2}, "need backend=dask"),
        ({"name": "dask", "workers": 0}, "at least 1"),
        ({"name": "dask", "timeout": 0}, "positive"),
        ({"name": "dask", "workers": 2, "address": "127.0.0.1:1"}, "not both"),
    ],
)
def test_a_bad_backend_is_refused(settings, message):
    with pytest.raises(UserError, match=message):
        Backend(**settings)


def test_without_the_extra_the_message_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UserError, match=r"svmlab\[dask\]"):
        run("grid", backend="dask")


@pytest.mark.parametrize("n_workers", [1, 2, 7, 100])
def test_shares_hand_out_each_chain_once_and_leave_no_worker_idle(n_workers):
    rng, cells = np.random.default_rng(n_workers), [(n, k) for n in range(40) for k in range(5)]
    shares = Shares([deque({(n, k)} for k in range(5)) for n in range(40)])
    taken = []
    while len(taken) < len(cells):
        worker = rng.integers(n_workers)
        [cell] = shares.take(str(worker), 1)
        taken.append((worker, cell))
    assert not shares
    assert sorted(cell for _, cell in taken) == cells
    assert len({(worker, number) for worker, (number, _) in taken}) <= 40 + 3 * (n_workers - 1)
