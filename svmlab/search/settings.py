"""Sorting a search's candidates by what they can share."""

import copy
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils._param_validation import validate_parameter_constraints

from svmlab.core.kernel import Kernel
from svmlab.core.points import Points
from svmlab.core.solver import Solver
from svmlab.estimators.base import BaseSVM
from svmlab.estimators.kernels import GivenMatrix
from svmlab.search.cells import BAD_INPUT, Search, last_step

RANKING_SCORERS = ("roc_auc", "average_precision")


@dataclass(frozen=True, eq=False)
class Setting:
    """Candidates that differ in C alone. `Cs` maps each one's number to its C.

    Settings with equal `preparation` see the same rows after a Pipeline's earlier steps.
    """

    estimator: Any
    svm: BaseSVM
    kernel: Kernel
    solver: Solver
    preparation: Hashable
    Cs: dict[int, float]
    calibrates: bool

    @property
    def balanced(self) -> bool:
        return self.svm._balanced and self.solver.optimises

    def working(self, kernel: Kernel, points: Points) -> Kernel:
        """What to compute with, in place of the resolved kernel."""
        return kernel.conditioned(points) if self.solver.optimises else kernel

    @property
    def in_pipeline(self) -> bool:
        return self.estimator is not self.svm

    @property
    def needs_a_table_for_each_split(self) -> bool:
        """Whether a split's training rows decide the features, or a setting of the base matrix."""
        return self.in_pipeline or (self.kernel.awaits_rows and self.kernel.family() == self.kernel)

    @cached_property
    def vote_key(self) -> Hashable:
        """Equal for settings that turn decision values into predictions in the same way."""
        names = ("break_ties", "decision_function_shape", "multi_class")
        return self.calibrates, *(getattr(self.svm, name, None) for name in names)

    @cached_property
    def problem_key(self) -> Hashable:
        """Equal for settings that pose the same problems."""
        names = ("nu", "epsilon", "class_weight", "loss", "multi_class")
        values = {name: getattr(self.svm, name, None) for name in names}
        return _identity(values | {"seed": self.calibrates and (self.svm.random_state,)})


def shareable_settings(search: Search, candidates: list[dict[str, Any]]) -> list[Setting]:
    """The candidates that can share work. Any that are left out must be fitted alone."""
    estimator = search.estimator
    prefix = f"{estimator.steps[-1][0]}__" if type(estimator) is Pipeline else ""
    groups = defaultdict(list)
    for number, params in enumerate(candidates):
        C = params.get(f"{prefix}C")
        # An odd C stays in the key, so that it is checked as any other parameter is.
        plain = isinstance(C, Real) and 0 < float(C) < float("inf")
        groups[_identity(params | {f"{prefix}C": Ellipsis} if plain else params)].append(number)
    # Even accuracy needs the probabilities, since they decide what `predict` says.
    ranks_only = all(name in RANKING_SCORERS for name in search.scorer_names.values())
    # An SVM holds no estimators for `set_params` to change, and a clone costs as much as a cell.
    duplicate = copy.copy if _is_ours(estimator) else clone
    settings: list[Setting] = []
    for numbers in groups.values():
        params = candidates[numbers[0]]
        try:
            configured = duplicate(estimator).set_params(**clone(params, safe=False))
            svm = last_step(configured)
            if not _shares(search, configured, svm, prefix):
                continue
            _validate(svm, settings[-1].svm if settings else None)
            kernel, solver = svm._kernel(), svm._solver()
            hash((kernel, solver))
        except BAD_INPUT:
            continue
        if prefix and isinstance(kernel, GivenMatrix):
            continue
        earlier = _identity({k: v for k, v in params.items() if not f"{k}__".startswith(prefix)})
        Cs = {n: float(candidates[n].get(f"{prefix}C", svm._C())) for n in numbers}
        calibrates = hasattr(svm, "predict_proba") and not ranks_only
        settings.append(Setting(configured, svm, kernel, solver, earlier, Cs, calibrates))
    return settings


def _validate(svm: BaseSVM, valid: BaseSVM | None) -> None:
    """Check the parameters that it does not share with a valid estimator."""
    known = vars(valid).items() if type(valid) is type(svm) else ()
    same = {name for name, value in known if vars(svm).get(name) is value}
    others = {name: value for name, value in vars(svm).items() if name not in same}
    validate_parameter_constraints(svm._parameter_constraints, others, type(svm).__name__)


def _is_ours(estimator: Any) -> bool:
    """A subclass may fit or predict in its own way."""
    return type(estimator).__module__.startswith("svmlab.estimators.")


def _shares(search: Search, configured: Any, svm: Any, prefix: str) -> bool:
    if not _is_ours(svm):
        return False
    if prefix and (get_config()["enable_metadata_routing"] or configured.transform_input):
        return False
    own = {name for name in search.fit_params if name.startswith(prefix)}
    return own <= {f"{prefix}sample_weight"}


def _identity(params: dict[str, Any]) -> Hashable:
    """A key that is equal where these parameters are certainly the same."""
    return tuple((name, _value_key(value)) for name, value in sorted(params.items()))


def _value_key(value: Any) -> Hashable:
    if isinstance(value, dict):
        return tuple((key, _value_key(item)) for key, item in value.items())
    try:
        hash(value)
    except TypeError:
        return id(value)
    return id(type(value)), value
