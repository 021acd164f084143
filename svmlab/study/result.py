"""What a run found."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from svmlab.data.dataset import Data
from svmlab.search.trial import Trial
from svmlab.study.answer import Answer
from svmlab.study.finding import Finding
from svmlab.study.plan import Plan
from svmlab.study.target import Target
from svmlab.study.training import Trained

LOG_SCALED = ("C", "sigma")
TRIAL_METRICS = ("score", "score_std", "n_support", "margin")


@dataclass(frozen=True, eq=False)
class RunResult:
    """`params` are the settings that the final model used. Every metric is finite.

    `verdict` is the `answer` in sentences. There is no answer where no rows were held out.
    """

    params: dict[str, Any]
    metrics: dict[str, float]
    stop_reason: str | None
    warnings: list[str]
    notes: list[str]
    verdict: list[str]
    plan: Plan
    data: Data
    target: Target
    final: Trained
    answer: Answer | None
    tested_on: str
    predictions: pd.DataFrame
    support_vectors: pd.DataFrame
    run_id: str | None = None
    folder: Path | None = None
    finding: Finding | None = None

    @property
    def trials(self) -> list[Trial]:
        return self.final.search.trials

    def params_at(self, point: Mapping[str, float]) -> dict[str, Any]:
        """The params as they would be had this point won: a new sigma brings its own gamma."""
        kernel = getattr(self.final.estimator, "kernel_", None)
        if kernel is None:
            return {**self.params, **point}
        changes = {name: value for name, value in point.items() if name in kernel.settings()}
        return {**self.params, **point, **kernel.replace(**changes).settings()}


def trial_metrics(trial: Trial) -> dict[str, float]:
    sample = {} if trial.rows is None else {"rows": trial.rows}
    return {name: getattr(trial, name) for name in TRIAL_METRICS} | sample


def finite_metrics(metrics: Mapping[str, float], params: Mapping[str, Any]) -> dict[str, float]:
    """Drop what JSON and MLflow cannot hold, and add the logarithms that give plots usable axes."""
    logs = {f"log10_{name}": math.log10(params[name]) for name in LOG_SCALED if params.get(name)}
    return {
        name: value if isinstance(value, int) else float(value)
        for name, value in {**metrics, **logs}.items()
        if value is not None and math.isfinite(value)
    }
