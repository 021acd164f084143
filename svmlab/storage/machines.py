"""A fitted SVM as a state: the maths of its decision function, and none of the engine's layout."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

import svmlab
from svmlab.core.expansion import Expansion
from svmlab.core.kernel import Kernel
from svmlab.estimators.base import BaseSVM
from svmlab.estimators.probability import Calibration
from svmlab.registry import describe, from_description

ESTIMATORS = ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM", "RankingSVM")
# The parameters that turn decision values into answers. The others only shaped the fit.
ANSWER_PARAMS = ("multi_class", "break_ties", "probability")


def is_machine(estimator: Any) -> bool:
    return isinstance(estimator, BaseSVM) and type(estimator).__name__ in ESTIMATORS


def machine_state(svm: Any, X: Any) -> dict[str, Any]:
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


def restore_machine(state: Mapping[str, Any]) -> Any:
    """An estimator that predicts. It has no certificate, which would need the training rows."""
    if state["estimator"] not in ESTIMATORS or state["params"].keys() - ANSWER_PARAMS:
        raise ValueError(f"no estimator is {state['estimator']!r} with {state['params']}")
    kernel = from_description(Kernel, state["kernel"])  # type: ignore[type-abstract]
    svm = getattr(svmlab, state["estimator"])(kernel=kernel, **state["params"])
    support = state["support_vectors"]
    svm.kernel_, svm.support_vectors_, svm.support_ = kernel, support, np.arange(support.shape[0])
    svm._sparse, svm._kernel_rows = sparse.issparse(support), None
    if support.ndim == 2:
        svm.n_features_in_ = support.shape[1]
    if state["classes"] is not None:
        svm.classes_, calibration = state["classes"], state["calibration"]
        svm._calibration = calibration and Calibration(**calibration, n_classes=len(svm.classes_))
    svm._expansion = _expansion(kernel, state)
    return svm


def _expansion(kernel: Kernel, state: Mapping[str, Any]) -> Expansion:
    table, edges, intercepts = state["coefficients"], state["class_edges"], state["intercepts"]
    points = kernel.points(state["support_vectors"], state["sums_to_zero"])
    _check_shapes(state, len(points))
    unbiased = Expansion(kernel.conditioned(points), points, table, edges, 0 * intercepts)
    # The engine may have moved the origin, or dropped a constant, to save digits.
    return replace(unbiased, biases=intercepts - unbiased.intercepts())


def _check_shapes(state: Mapping[str, Any], n_support: int) -> None:
    """Compiled loops do not check their indices."""
    table, intercepts = state["coefficients"], state["intercepts"]
    n_classes = 2 if state["classes"] is None else len(state["classes"])
    n_lines, n_outputs = n_classes - 1, n_classes * (n_classes - 1) // 2
    if n_classes > 2 and state["params"].get("multi_class") == "ovr":
        n_lines = n_outputs = n_classes
    if n_classes < 2 or table.shape != (n_lines, n_support) or intercepts.shape != (n_outputs,):
        raise ValueError("its coefficients do not match its support vectors and classes")
    if not (np.isfinite(table).all() and np.isfinite(intercepts).all()):
        raise ValueError("its coefficients are not finite")
