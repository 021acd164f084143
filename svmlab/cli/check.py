"""The `check` command: plugins against their contracts, for those who write one."""

import traceback
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from svmlab.cli.job import Job
from svmlab.cli.overrides import Override, expand
from svmlab.cli.plugins import CONTRACTS
from svmlab.cli.runner import job_of
from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Task
from svmlab.registry import registered
from svmlab.search.sources import LOCAL_PREFIX
from svmlab.storage.local_plugins import load_local_plugins
from svmlab.storage.provenance import rows_hash
from svmlab.storage.saved_model import load_model
from svmlab.storage.saving import is_machine, saved_files
from svmlab.storage.unfinished import write_files
from svmlab.study.contracts import Broken, check_kernel, check_solver, check_strategy, require
from svmlab.study.finding import Finding
from svmlab.study.plan import Evaluation, Plan
from svmlab.study.result import RunResult
from svmlab.study.study import Study

SAMPLES = {Input.VECTORS: "iris", Input.STRINGS: "synthetic_dna", Input.TREES: "synthetic_trees"}
TASK_SAMPLES = {Task.REGRESSION: "sinc", Task.RANKING: "synthetic_queries"}
MOST_ROWS = 60


def check(words: list[str]) -> None:
    """The words choose plugins and give their settings. With none, it checks each local one."""
    load_local_plugins()
    named = [(group, words) for group in CHECKS if any(w.startswith(f"{group}=") for w in words)]
    if not (cases := named if words else list(_local_cases())):
        raise UserError(
            "There is nothing to check. Name a plugin, as in kernel=rbf, or put one in ./plugins/."
        )
    n_broken = 0
    for group, own in cases:
        [overrides] = expand(own, multirun=False)
        problem = _problem(CHECKS[group], job_of(_with_data(overrides)))
        n_broken += problem is not None
        name = next(each for each in overrides if each.key == group)
        print(f"{name}: {problem or 'keeps its contract'}", flush=True)
    if n_broken:
        raise UserError(f"{n_broken} of {len(cases)} plugin(s) failed.")


def _local_cases() -> Iterator[tuple[str, list[str]]]:
    for group in CHECKS:
        for name, plugin in registered(CONTRACTS[group]).items():
            if plugin.__module__.startswith(LOCAL_PREFIX):
                yield group, [f"{group}={name}"]


def _with_data(overrides: list[Override]) -> list[Override]:
    if any(each.key in ("dataset", "dataset.path") for each in overrides):
        return overrides
    plan = job_of(overrides).plan
    if plan.model.task in TASK_SAMPLES and plan.input is Input.VECTORS:
        return [*overrides, Override("dataset", TASK_SAMPLES[plan.model.task])]
    if (form := plan.input) not in SAMPLES:
        raise UserError(f"To check a kernel on {form}, give it some with dataset.path=FILE.")
    return [*overrides, Override("dataset", SAMPLES[form])]


def _problem(test: Callable[[Job], None], job: Job) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            test(job)
    except (Broken, UserError) as error:
        return f"FAILED: {error}"
    except Exception:
        return f"FAILED:\n{traceback.format_exc().rstrip()}"
    return None


def _rows(plan: Plan) -> Any:
    rows = plan.load().train
    features = rows.take(np.random.default_rng(0).permutation(len(rows))[:MOST_ROWS]).features
    return plan.preprocessor(features).transform(features)


def _dataset(plan: Plan) -> None:
    data, again = (plan.load() for _ in range(2))
    for rows in filter(None, (data.train, data.test)):
        sizes = {rows.features.shape[0], len(rows if rows.labels is None else rows.labels)}
        require(sizes == {len(rows)}, "its features, labels and row numbers differ in length")
        require(len(set(rows.numbers)) == len(rows), "its row numbers repeat")
    require(rows_hash(data) == rows_hash(again), "one seed gave different rows")
    _rows(plan)


def _conducted(job: Job) -> tuple[Study, RunResult]:
    study = Study.prepare(replace(job.plan, evaluation=Evaluation("none")))
    if job.analysis is not None:
        job.analysis.check(study)
    return study, study.conduct(lambda *_: None, baselines=False)


def _model(job: Job) -> None:
    result, again = (_conducted(job)[1] for _ in range(2))
    estimator, X = result.final.estimator, result.final.sample.X
    answers = estimator.predict(X)
    is_same = np.array_equal(answers, again.final.estimator.predict(X))
    require(is_same, "one seed gave different models. Give it a field `seed`, and use that")
    if is_machine(estimator) or job.plan.model.state(estimator) is not None:
        with TemporaryDirectory() as folder:
            write_files(Path(folder), saved_files(result))
            restored = load_model(folder).predictor.answer(X, 1).predicted
        require(np.allclose(restored, answers), "once restored, it predicts otherwise")


def _analysis(job: Job) -> None:
    assert job.analysis is not None
    study, result = _conducted(job)
    estimator, X = result.final.estimator, result.final.sample.X
    before = estimator.predict(X)
    finding = job.analysis.examine(study, result)
    require(isinstance(finding, Finding), "examine must return a Finding")
    is_text = isinstance(finding.lines, list) and all(isinstance(s, str) for s in finding.lines)
    require(is_text, "its lines must be a list of strings")
    figures, metrics = finding.figures.values(), finding.metrics.values()
    require(all(isinstance(each, bytes) for each in figures), "its figures must be files' bytes")
    require(all(isinstance(each, Real) for each in metrics), "its metrics must be numbers")
    require(np.array_equal(estimator.predict(X), before), "it changed the run's own model")


CHECKS: dict[str, Callable[[Job], None]] = {
    "dataset": lambda job: _dataset(job.plan),
    "kernel": lambda job: check_kernel(job.plan.engine.kernel, _rows(job.plan)),
    "solver": lambda job: check_solver(job.plan.engine.solver),
    "model": _model,
    "tuning": lambda job: check_strategy(job.plan.tuning),
    "analysis": _analysis,
}
