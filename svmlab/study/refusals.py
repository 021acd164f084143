"""Refusing at once what would fail only after a long search."""

import numpy as np

from svmlab.core.errors import RowError, UserError
from svmlab.data.dataset import Data, Rows, Task
from svmlab.data.preprocessor import AS_TEXT
from svmlab.study.plan import Plan
from svmlab.study.target import Target


def require_readable(plan: Plan, data: Data) -> None:
    """A fit sees only some of the rows, and would meet a test file's after the whole search."""
    if plan.input not in AS_TEXT:
        return
    preprocessor = plan.preprocessor(data.train.features)
    for source, rows in ((plan.dataset.title, data.train), ("the test file", data.test)):
        if rows is None:
            continue
        try:
            plan.engine.kernel.check_rows(preprocessor.transform(rows.features))
        except RowError as error:
            raise UserError(f"Row {rows.numbers[error.index]} of {source}: {error}") from error


def require_room(plan: Plan, target: Target, rows: Rows) -> None:
    """For a solver that holds its matrix. `rows` are the final fit's, which comes last."""
    solver = plan.engine.solver
    n_variables = _most_variables(plan, target, rows)
    if (needed := solver.bytes_per_entry * n_variables**2) > plan.engine.memory:
        raise UserError(
            f"solver={solver.name} would take {needed / 10**6:,.0f}MB for {n_variables:,} "
            f"variables, and memory is {plan.engine.memory / 10**6:,.0f}MB. "
            "Use solver=smo, or raise memory=."
        )


def _most_variables(plan: Plan, target: Target, rows: Rows) -> int:
    """In the largest of the final model's problems."""
    y = target.encode(rows)
    if target.task is Task.REGRESSION:
        return 2 * len(y)
    if target.task is Task.RANKING:
        queries = np.unique(np.asarray(rows.queries), return_inverse=True)[1]
        ties = np.unique(np.column_stack([queries, y]), axis=0, return_counts=True)[1]
        return int(np.square(np.bincount(queries)).sum() - np.square(ties).sum()) // 2
    if target.task is Task.NOVELTY or getattr(plan.model, "multi_class", "") == "ovr":
        return int(target.learnt(y).sum())
    return int(np.sort(np.bincount(y))[-2:].sum())
