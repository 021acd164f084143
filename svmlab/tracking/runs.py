"""Logging a finished RunResult to MLflow."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from svmlab.core.errors import UserError
from svmlab.search.trial import Trial
from svmlab.study.result import RunResult, finite_metrics, trial_metrics
from svmlab.study.scores import as_metric, prefixed
from svmlab.tracking.settings import Tracking
from svmlab.tracking.store import Store


@dataclass
class RunLog:
    """One MLflow run and its children. None of them is left RUNNING or half logged."""

    store: Store
    tracking: Tracking
    run_ids: list[str] = field(default_factory=list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            return
        # The store may be what failed, and its first error is the one to report.
        with suppress(Exception):
            for run_id in self.run_ids:
                self.store.client.set_terminated(run_id, "KILLED")
                self.store.client.delete_run(run_id)
        if isinstance(error, Exception) and not isinstance(error, UserError):
            raise self.tracking.failure("log to", error) from None

    def start(self, name: str, tags: Mapping[str, str], started: float | None = None) -> str:
        start_time = None if started is None else int(started * 1000)
        run = self.store.client.create_run(self.store.experiment_id, start_time, dict(tags), name)
        self.run_ids.append(run.info.run_id)
        return run.info.run_id

    def finish(self, result: RunResult, config: Mapping[str, Any], child_runs: bool) -> None:
        run_id = self.run_ids[0]
        tags = {"stop_reason": result.stop_reason, "warnings": "\n".join(result.warnings)}
        self._log(run_id, {**config, **result.params}, result.metrics, tags)
        self.store.client.log_artifacts(run_id, str(result.folder))
        for trial in result.trials if child_runs else ():
            self._log_child(run_id, result, trial)
        self.store.client.set_terminated(run_id)

    def _log_child(self, parent_id: str, result: RunResult, trial: Trial) -> None:
        name = " ".join(f"{key}={value:g}" for key, value in trial.params.items())
        run_id = self.start(name, {"mlflow.parentRunId": parent_id})
        params = result.params_at(trial.params)
        score = prefixed("cv", as_metric(result.final.search.metric, trial.score))
        self._log(run_id, params, finite_metrics(score | trial_metrics(trial), params), {})
        self.store.client.set_terminated(run_id)

    def _log(
        self,
        run_id: str,
        params: Mapping[str, Any],
        metrics: Mapping[str, float],
        tags: Mapping[str, str | None],
    ) -> None:
        from mlflow.entities import Metric, Param, RunTag

        now = int(time.time() * 1000)
        self.store.client.log_batch(
            run_id,
            [Metric(name, value, now, 0) for name, value in metrics.items()],
            [Param(name, str(value)) for name, value in params.items()],
            [RunTag(name, value) for name, value in tags.items() if value],
            synchronous=True,
        )
