"""One MLflow run as plain values, which the logging process reads without loading the engine."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

# Every run has the first, and the points of its sweep do not.
VERSION_TAG, SWEEP_TAG, DATA_TAG = "svmlab.version", "svmlab.sweep", "svmlab.data_sha256"
TOKEN_TAG, PARENT_TAG = "svmlab.token", "mlflow.parentRunId"


@dataclass(frozen=True)
class Logged:
    """A run that a store holds. `ended` is in seconds since the epoch."""

    run_id: str
    ended: float
    sweep: str | None


@dataclass(frozen=True)
class Record:
    """`started` is in seconds since the epoch. None is the time of logging.

    Each of `series` holds a metric's value at each of some steps. Every try at logging one run
    has the same `token`.
    """

    name: str
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]
    started: float | None = None
    children: tuple["Record", ...] = ()
    series: dict[str, dict[int, float]] = field(default_factory=dict)
    token: str = ""

    @classmethod
    def from_json(cls, plain: dict[str, Any]) -> Self:
        series = {n: {int(k): v for k, v in own.items()} for n, own in plain["series"].items()}
        children = tuple(map(cls.from_json, plain["children"]))
        return replace(cls(**plain), series=series, children=children)
