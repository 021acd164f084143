"""Timing each contender in a process of its own, and stopping peers that cannot win.

A process that has ended leaves no spinning threads to disturb the next contender.
"""

import math
import multiprocessing
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from typing import Any, Literal, TypeAlias

import psutil
from numba.core.event import install_recorder

from benchmarks import memory
from benchmarks.options import Options

# Whatever is short is repeated until one of these is reached, and its best time counts.
REPEAT_SECONDS, MOST_REPEATS = 2.0, 5
# A peer is stopped this far past the best. The grace lets a short, slow first run be repeated.
MARGIN, GRACE_SECONDS = 1.1, 1.0
SAMPLE_SECONDS = 0.025


@dataclass(frozen=True, eq=False)
class Timing:
    """`mark` is ">" for a contender that was stopped, and "~" for an estimate.

    `megabytes` is the peak resident memory of the contender's processes, or 0 if unknown.
    """

    seconds: float = math.nan
    answer: Any = None
    mark: Literal["", ">", "~"] = ""
    megabytes: float = 0

    @property
    def failed(self) -> bool:
        return math.isnan(self.seconds)


@dataclass(frozen=True)
class Watch:
    """A task's stopwatch. It tells the parent when a stage starts, and what came of it."""

    pipe: Connection
    most_repeats: int

    def __call__(
        self,
        stage: str,
        call: Callable[[], Any],
        answer: Any = lambda x: x,
        *,
        launches: bool = False,
    ) -> Any:
        """Time `call`. Its result is returned, and `answer` of that goes to the parent.

        If it only `launches` a program, the memory of this process is left out.
        """
        times: list[float] = []
        while sum(times) < REPEAT_SECONDS and len(times) < self.most_repeats:
            result = None
            memory.reset_peak()
            with install_recorder("numba:compiler_lock") as compilations:
                self.pipe.send(("started", stage, launches))
                started = time.perf_counter()
                result = call()
                seconds = time.perf_counter() - started
                self.pipe.send(("ended", stage, 0 if launches else memory.peak(os.getpid())))
            # A run that compiled a loop, or loaded one, does not count.
            if not compilations.buffer:
                times.append(seconds)
        self.report(stage, Timing(min(times), answer(result)))
        return result

    def report(self, stage: str, timing: Timing) -> None:
        self.pipe.send(("measured", stage, timing))


# Called in the child with the watch, the contender's name and the options.
Task: TypeAlias = Callable[[Watch, str, Options], None]
# For each stage, each contender's timing.
Results: TypeAlias = dict[str, dict[str, Timing]]


def child_environment(threads: int) -> dict[str, str]:
    """To be set before the first child starts, since libraries read it as they load."""
    return {
        **{f"{pool}_NUM_THREADS": str(threads) for pool in ("OMP", "OPENBLAS", "MKL")},
        # joblib's tracker tidies up after a stopped peer, and need not say so.
        "PYTHONWARNINGS": "ignore:resource_tracker",
    }


def fastest(timings: Iterable[Timing]) -> float:
    """The best time of those that finished, or infinity."""
    return min((t.seconds for t in timings if not t.failed and t.mark != ">"), default=math.inf)


def limit(timings: Iterable[Timing]) -> float:
    return MARGIN * fastest(timings) + GRACE_SECONDS


def race(task: Task, stages: Sequence[str], peers: Sequence[str], options: Options) -> Results:
    """Time svmlab, then the peers, which should come with the likely fastest first."""
    ours = attempt(task, "svmlab", options)
    theirs = race_peers(task, stages, peers, options)
    return {stage: {"svmlab": ours[stage], **theirs[stage]} for stage in stages}


def race_peers(
    task: Task, stages: Sequence[str], peers: Sequence[str], options: Options
) -> Results:
    results: Results = {stage: {} for stage in stages}
    for who in filter(options.peers.__contains__, peers):
        limits = {stage: limit(results[stage].values()) for stage in stages}
        timings = attempt(task, who, options, limits)
        for stage in stages:
            results[stage][who] = timings[stage]
    return results


def attempt(
    task: Task, who: str, options: Options, limits: Mapping[str, float] | None = None
) -> dict[str, Timing]:
    """Run the task in a child, until it ends or a stage passes its limit in seconds."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.contenders", __name__, "sklearn.svm"])
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(task, sender, who, options))
    child.start()
    sender.close()
    assert child.pid
    try:
        with receiver:
            return _follow(receiver, child.pid, limits or {})
    finally:
        if child.is_alive():
            end_family(child.pid)
        child.join()


def _follow(pipe: Connection, pid: int, limits: Mapping[str, float]) -> dict[str, Timing]:
    timings: dict[str, Timing] = defaultdict(Timing)
    megabytes: dict[str, float] = defaultdict(float)
    with suppress(EOFError):
        while message := pipe.recv():
            event, stage, news = message
            if event == "measured":
                timings[stage] = replace(news, megabytes=news.megabytes or megabytes[stage])
            elif event == "ended":
                megabytes[stage] += news
            else:
                allowed = limits.get(stage, math.inf)
                megabytes[stage] = _wait(pipe, pid, allowed)
                if not pipe.poll():
                    so_far = megabytes[stage] + (0 if news else memory.peak(pid))
                    timings[stage] = Timing(allowed, mark=">", megabytes=so_far)
                    break
    return timings


def _wait(pipe: Connection, pid: int, allowed: float) -> float:
    """Until the child speaks or its time is up. Returns the peak of the processes under it."""
    deadline, peak, now = time.monotonic() + allowed, 0.0, memory.descendants_peak(pid)
    while True:
        spoke = pipe.poll(SAMPLE_SECONDS)
        # A level must last two samples: a process that is just starting shows its parent's.
        before, now = now, memory.descendants_peak(pid)
        peak = max(peak, min(before, now))
        if spoke or time.monotonic() > deadline:
            return peak


def _serve(task: Task, pipe: Connection, who: str, options: Options) -> None:
    # Standard output is for the report.
    os.dup2(2, 1)
    task(Watch(pipe, 1 if options.quick else MOST_REPEATS), who, options)
    pipe.send(None)
    # Stay until the parent ends this process, or it could not find the workers.
    time.sleep(10)


def end_family(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(pid)
        for process in (child, *child.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.terminate()
