"""Refusing, before any fit, a solver whose matrix would not fit in `memory`."""

import numpy as np

from svmlab.core.errors import UserError
from svmlab.data.dataset import Task
from svmlab.study.study import Study


def require_room(study: Study) -> None:
    """A search may begin on subsamples, and would meet the final fit's size only at its end."""
    plan, solver = study.plan, study.plan.engine.solver
    if not plan.model.uses_kernel or not solver.bytes_per_entry:
        return
    n_variables = _most_variables(study)
    if (needed := solver.bytes_per_entry * n_variables**2) > plan.engine.memory:
        raise UserError(
            f"solver={solver.name} would take {needed / 10**6:,.0f}MB for {n_variables:,} "
            f"variables, and memory is {plan.engine.memory / 10**6:,.0f}MB. "
            "Use solver=smo, or raise memory=."
        )


def _most_variables(study: Study) -> int:
    """In the largest of the final model's problems."""
    target, rows = study.target, study.data.train.take(study.holdouts.parts[0].train)
    y = target.encode(rows)
    if target.task is Task.REGRESSION:
        return 2 * len(y)
    if target.task is Task.RANKING:
        queries = np.unique(np.asarray(rows.queries), return_inverse=True)[1]
        ties = np.unique(np.column_stack([queries, y]), axis=0, return_counts=True)[1]
        return int(np.square(np.bincount(queries)).sum() - np.square(ties).sum()) // 2
    if target.task is Task.NOVELTY or getattr(study.plan.model, "multi_class", "") == "ovr":
        return int(target.learnt(y).sum())
    return int(np.sort(np.bincount(y))[-2:].sum())
