"""What MLflow is told about a RunResult."""

import math
import re
from collections.abc import Mapping
from typing import Any

from svmlab.search.trial import Trial
from svmlab.study.result import RunResult, finite_metrics, trial_metrics
from svmlab.study.scores import as_metric, prefixed
from svmlab.tracking.record import DATA_TAG, SWEEP_TAG, VERSION_TAG, Record

# MLflow's limits. An analysis names its own metrics, and warnings quote the user's columns.
LONGEST_NAME, LONGEST_TAG = 250, 8000
REFUSED_IN_NAMES = re.compile(r"[^\w. -]")


def record_of(result: RunResult, origin: Mapping[str, Any], config: Mapping[str, Any]) -> Record:
    tags = {
        "stop_reason": result.stop_reason,
        "warnings": "\n".join(result.warnings),
        VERSION_TAG: origin["versions"]["svmlab"],
        SWEEP_TAG: origin["sweep"],
        DATA_TAG: origin["data_sha256"],
    }
    child_runs = result.plan.tuning.child_runs
    return Record(
        origin["name"][:LONGEST_NAME],
        _as_text({**config, **result.params}),
        {REFUSED_IN_NAMES.sub("_", name): value for name, value in result.metrics.items()},
        {tag: text[:LONGEST_TAG] for tag, text in tags.items() if text},
        children=tuple(_child(result, trial) for trial in result.trials if child_runs),
        series=_solver_path(result),
    )


def _solver_path(result: RunResult) -> dict[str, dict[int, float]]:
    certificate = getattr(result.final.estimator, "certificate_", None)
    path = dict(getattr(certificate, "path", None) or {})
    steps = path.pop("iteration", ())
    return {
        f"path_{name}": {
            int(step): float(value)
            for step, value in zip(steps, values, strict=True)
            if math.isfinite(value)
        }
        for name, values in path.items()
    }


def _child(result: RunResult, trial: Trial) -> Record:
    name = " ".join(f"{key}={value:g}" for key, value in trial.params.items())
    params = result.params_at(trial.params)
    score = prefixed("cv", as_metric(result.final.search.metric, trial.score))
    return Record(name, _as_text(params), finite_metrics(score | trial_metrics(trial), params), {})


def _as_text(params: Mapping[str, Any]) -> dict[str, str]:
    return {name: str(value) for name, value in params.items()}
