"""What is saved of a run's final model."""

from typing import Any

import numpy as np

from svmlab.core.errors import UserError
from svmlab.estimators.base import BaseSVM
from svmlab.registry import describe
from svmlab.storage import MODEL
from svmlab.storage.machines import ANSWER_PARAMS, ESTIMATORS
from svmlab.storage.model_files import model_files
from svmlab.study.result import RunResult


def saved_files(result: RunResult) -> dict[str, bytes]:
    """The model's files by their paths in the run folder. Raises UserError if it has none."""
    plugin, estimator = result.plan.model, result.final.estimator
    layout, quantities = result.final.preprocessor.state()
    state = {
        "params": result.params,
        "schema": result.data.schema.state(),
        "preprocessing": {"layout": layout, "quantities": quantities},
        "target": result.target.state(),
    }
    if is_machine(estimator):
        state["machine"] = _machine_state(estimator, result.final.sample.X)
    elif (own := plugin.state(estimator)) is not None:
        state["plugin"] = {"name": plugin.name, "state": own}
    else:
        raise UserError(f"model={plugin.name} needs the methods `state` and `restore`.")
    try:
        return {f"{MODEL}/{name}": content for name, content in model_files(state).items()}
    except TypeError as error:
        raise UserError(f"{error}.") from error


def is_machine(estimator: Any) -> bool:
    return isinstance(estimator, BaseSVM) and type(estimator).__name__ in ESTIMATORS


def _machine_state(svm: Any, X: Any) -> dict[str, Any]:
    """X holds the rows that it was fitted on."""
    expansion, calibration = svm._expansion, getattr(svm, "_calibration", None)
    support, table = svm.support_vectors_, expansion.table
    if not table.shape[1]:
        # A constant. Kernels take their coordinates from their rows, so it needs one.
        support, table = X[:1], np.zeros((len(table), 1))
    return {
        "estimator": type(svm).__name__,
        "params": {name: getattr(svm, name) for name in ANSWER_PARAMS if hasattr(svm, name)},
        "kernel": describe(svm.kernel_),
        "support_vectors": support,
        "coefficients": table,
        "class_edges": expansion.edges,
        "intercepts": expansion.intercepts(),
        "sums_to_zero": svm._balanced and svm._solver().optimises,
        "classes": getattr(svm, "classes_", None),
        "calibration": calibration
        and {
            "slopes": calibration.slopes,
            "shifts": calibration.shifts,
            "present": calibration.present,
        },
    }
