"""What the models that are no SVMs share: they stand beside one, on the same folds."""

from abc import ABC
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from svmlab.core.errors import UserError
from svmlab.data.dataset import Task
from svmlab.study.model import Model, Targets


@dataclass(frozen=True)
class Rival(Model, ABC):
    uses_kernel: ClassVar[bool] = False


@dataclass(frozen=True)
class VersatileRival(Rival, ABC):
    """Classifies or regresses, as the data decides."""

    task: ClassVar[None] = None

    def for_task(self, task: Task) -> Self:
        if task not in (Task.CLASSIFICATION, Task.REGRESSION):
            raise UserError(
                f"model={self.name} learns classes or quantities, and the task is {task}. "
                "Set dataset.target or dataset.task, or use model=auto."
            )
        return self

    @staticmethod
    def regresses(y: Targets) -> bool:
        """A run gives quantities as floats, and classes as whole numbers."""
        return y.dtype.kind == "f"


def classes_state(estimator: Any) -> dict[str, Any]:
    return {"classes": estimator.classes_.tolist()} if hasattr(estimator, "classes_") else {}


def linear_state(estimator: Any) -> dict[str, Any]:
    weights, biases = np.asarray(estimator.coef_), np.asarray(estimator.intercept_)
    return {"weights": weights, "biases": biases} | classes_state(estimator)


def restore_linear(estimator: Any, state: dict[str, Any]) -> Any:
    """Give an unfitted linear model of scikit-learn's kind all that it predicts with."""
    estimator.coef_, estimator.intercept_ = state["weights"], state["biases"]
    estimator.n_features_in_ = estimator.coef_.shape[-1]
    if "classes" in state:
        estimator.classes_ = np.array(state["classes"])
    return estimator
