"""The `check` command: plugins against their contracts, for those who write one."""

import traceback
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from svmlab.cli.overrides import Override, expand
from svmlab.cli.plugins import CONTRACTS
from svmlab.cli.runner import job_of
from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.registry import registered
from svmlab.storage.local_plugins import LOCAL_PREFIX, load_local_plugins
from svmlab.storage.provenance import rows_hash
from svmlab.study.contracts import Broken, check_kernel, check_solver, check_strategy, require
from svmlab.study.plan import Plan

CHECKED = ("dataset", "kernel", "solver", "tuning")
SAMPLES = {Input.VECTORS: "iris", Input.STRINGS: "synthetic_dna", Input.TREES: "synthetic_trees"}
MOST_ROWS = 60


def check(words: list[str]) -> None:
    """The words choose plugins and give their settings. With none, it checks each local one."""
    load_local_plugins()
    named = [(group, words) for group in CHECKED if any(w.startswith(f"{group}=") for w in words)]
    if not (cases := named if words else list(_local_cases())):
        raise UserError(
            f"There is nothing to check. Name a {' or a '.join(CHECKED)}, as in kernel=rbf, "
            "or put one in ./plugins/."
        )
    n_broken = 0
    for group, own in cases:
        [overrides] = expand(own, multirun=False)
        plan = job_of(_with_data(overrides)).plan
        problem = _problem(CHECKS[group], plan)
        n_broken += problem is not None
        name = next(each for each in overrides if each.key == group)
        print(f"{name}: {problem or 'keeps its contract'}", flush=True)
    if n_broken:
        raise UserError(f"{n_broken} of {len(cases)} plugin(s) failed.")


def _local_cases() -> Iterator[tuple[str, list[str]]]:
    for group in CHECKED:
        for name, plugin in registered(CONTRACTS[group]).items():
            if plugin.__module__.startswith(LOCAL_PREFIX):
                yield group, [f"{group}={name}"]


def _with_data(overrides: list[Override]) -> list[Override]:
    if any(each.key in ("dataset", "dataset.path") for each in overrides):
        return overrides
    if (form := job_of(overrides).plan.input) not in SAMPLES:
        raise UserError(f"To check a kernel on {form}, give it some with dataset.path=FILE.")
    return [*overrides, Override("dataset", SAMPLES[form])]


def _problem(test: Callable[[Plan], None], plan: Plan) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            test(plan)
    except Broken as error:
        return f"FAILED: {error}"
    except Exception:
        return f"FAILED:\n{traceback.format_exc().rstrip()}"
    return None


def _rows(plan: Plan) -> Any:
    rows = plan.dataset.load_for(plan.seed, plan.input).train
    features = rows.take(np.random.default_rng(0).permutation(len(rows))[:MOST_ROWS]).features
    return plan.preprocess.fit(features, plan.engine.memory, plan.input).transform(features)


def _dataset(plan: Plan) -> None:
    data, again = (plan.dataset.load_for(plan.seed, plan.input) for _ in range(2))
    for rows in filter(None, (data.train, data.test)):
        sizes = {rows.features.shape[0], len(rows if rows.labels is None else rows.labels)}
        require(sizes == {len(rows)}, "its features, labels and row numbers differ in length")
        require(len(set(rows.numbers)) == len(rows), "its row numbers repeat")
    require(rows_hash(data) == rows_hash(again), "one seed gave different rows")
    _rows(plan)


CHECKS: dict[str, Callable[[Plan], None]] = {
    "dataset": _dataset,
    "kernel": lambda plan: check_kernel(plan.engine.kernel, _rows(plan)),
    "solver": lambda plan: check_solver(plan.engine.solver),
    "tuning": lambda plan: check_strategy(plan.tuning),
}
