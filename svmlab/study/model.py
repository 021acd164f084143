"""The Model contract: which estimator a run fits, and which of its settings are worth tuning."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from numpy.typing import NDArray

from svmlab.core.axis import Axis
from svmlab.core.errors import UserError
from svmlab.core.plugin import Plugin
from svmlab.data.dataset import Task

if TYPE_CHECKING:  # `predict` and `compare` start a second sooner without these.
    from sklearn.base import BaseEstimator

    from svmlab.core.kernel import Kernel
    from svmlab.core.solver import Solver

Targets: TypeAlias = NDArray[Any]
# The kernel and the solver of a run that names neither.
DEFAULTS = ("rbf", "smo")


@dataclass(frozen=True)
class Engine:
    """What a kernel machine is built from. `memory` is in bytes."""

    kernel: "Kernel"
    solver: "Solver"
    threads: int
    memory: int

    def estimator_params(self) -> dict[str, Any]:
        return {
            "kernel": self.kernel,
            "solver": self.solver,
            "n_jobs": self.threads,
            "cache_size": self.memory / 2**20,
        }


@dataclass(frozen=True)
class Model(Plugin, ABC):
    """Builds a scikit-learn estimator. `y` is always the targets of the rows that it will fit."""

    kind: ClassVar[str] = "model"
    entry_point_group: ClassVar[str] = "svmlab.models"

    # None where the data decides.
    task: ClassVar[Task | None]
    needs_optimiser: ClassVar[bool] = True
    uses_kernel: ClassVar[bool] = True

    @abstractmethod
    def build(self, engine: Engine, y: Targets) -> "BaseEstimator":
        """An unfitted estimator. The run then sets `estimator_params` on it."""

    def axes(self, y: Targets) -> tuple[Axis, ...]:
        """The space that tuning=auto searches."""
        return ()

    def settings(self, y: Targets) -> dict[str, Any]:
        """The fields as the user reads them, with defaults that depend on `y` filled in."""
        return dict(vars(self))

    def estimator_params(self, y: Targets) -> dict[str, Any]:
        """The same settings, as the estimator takes them."""
        return self.settings(y)

    def for_task(self, task: Task) -> "Model":
        """The model that runs, once the task is known."""
        return self

    def for_classes(self, labels: Sequence[Any]) -> "Model":
        """The model that runs, once the classes' labels are known, in the order of their codes."""
        return self

    def normal_label(self) -> str | None:
        """For novelty detection, the label of the rows to learn from. None is the commonest."""
        return None

    def state(self, estimator: Any) -> dict[str, Any] | None:
        """What `restore` needs of a fitted estimator, as JSON values and numeric arrays.

        svmlab's own SVMs are saved without it. Any other model that gives None cannot be saved.
        """
        return None

    @classmethod
    def restore(cls, state: dict[str, Any]) -> "BaseEstimator":
        """An estimator that predicts as the one that gave this `state` did."""
        raise NotImplementedError(f"model={cls.name} does not define restore.")

    def ignored(self, engine: Engine, pinned: frozenset[str]) -> list[str]:
        """A warning for each setting that the user gave, and that changes nothing in this run.

        They are no errors, since a multirun over solvers or models gives them to every job.
        """
        if self.uses_kernel:
            unused = ["model.C"] if "C" in pinned and not engine.solver.uses_C else []
            cause = f"solver={engine.solver.name} puts no price on slack"
        else:
            names = [each.name for each in fields(engine.kernel)]  # type: ignore[arg-type]
            unused = [f"kernel.{name}" for name in names if name in pinned]
            chosen = (each for each in (engine.kernel, engine.solver) if each.name not in DEFAULTS)
            unused += [f"{each.kind}={each.name}" for each in chosen]
            cause = f"model={self.name} has no kernel"
        return [f"{key} has no effect: {cause}." for key in unused]

    def check(self, solver: "Solver") -> None:
        if self.uses_kernel and self.needs_optimiser and not solver.optimises:
            raise UserError(
                f"model={self.name} needs a solver that optimises, and solver={solver.name} only "
                "separates classes. Use solver=smo, or model=svc on classes."
            )
