"""SVC and NuSVC: one problem for each pair of classes, or for each class against the rest."""

import warnings
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils._param_validation import Hidden, StrOptions
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from svmlab.core.arrays import Floats, Indices, Rows
from svmlab.core.errors import UserError
from svmlab.core.formulations import (
    Classification,
    Formulation,
    NuClassification,
    SquaredClassification,
    nu_limits,
)
from svmlab.core.gram import Gram
from svmlab.core.kernel import Kernel
from svmlab.core.proving import Evidence
from svmlab.core.task import Task
from svmlab.estimators.base import BaseSVM
from svmlab.estimators.inner_folds import InnerFolds
from svmlab.estimators.inputs import Targets, checked_column
from svmlab.estimators.parameters import C_RANGE, NU_RANGE
from svmlab.estimators.probability import Calibration
from svmlab.estimators.votes import Ballot


class BaseClassifier(ClassifierMixin, BaseSVM):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseSVM._parameter_constraints,
        # "deprecated" is scikit-learn's default, and comes along when parameters are copied.
        "probability": ["boolean", Hidden(StrOptions({"deprecated"}))],
        "class_weight": [StrOptions({"balanced"}), dict, None],
        "decision_function_shape": [StrOptions({"ovr", "ovo"})],
        "break_ties": ["boolean"],
        "random_state": ["random_state"],
    }

    def decision_function(self, X: Any) -> Floats:
        """With two classes, one value a row, positive for `classes_[1]`. With more, a score for
        each class ("ovr"), or a value for each pair, positive for its first class ("ovo")."""
        ballot = self._ballot()
        if self.decision_function_shape == "ovo" and ballot.n_classes > 2:
            return self._decide(X, lambda values: -ballot.by_pair(values).T)
        return self._decide(X, ballot.scores)

    def predict(self, X: Any) -> Any:
        """The class with the most votes or, with `probability=True`, the most probable one."""
        if self.break_ties and self.decision_function_shape == "ovo":
            raise UserError("break_ties must be False when decision_function_shape is 'ovo'")
        ballot = self._ballot()
        return self.classes_[self._decide(X, ballot.choose, ballot.needs_only_signs)]

    def _gives_probabilities(self) -> bool:
        return bool(self.probability) and self.probability != "deprecated"

    @available_if(_gives_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        """Probabilities in the order of `classes_`, calibrated on five held-out folds."""
        if (ballot := self._ballot()).calibration is None:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )
        return self._decide(X, ballot.probabilities)

    @available_if(_gives_probabilities)
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    @abstractmethod
    def _formulation(self) -> Formulation: ...

    def _against_rest(self) -> bool:
        return False

    def _ballot(self, n_classes: int | None = None) -> Ballot:
        """A sweep gives the number of classes, since it fits no estimator."""
        if n_classes is None and not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        calibration = getattr(self, "_calibration", None)
        n_classes = n_classes or len(self.classes_)
        return Ballot(n_classes, self._against_rest(), self.break_ties, calibration)

    def _read_targets(self, y: Any, weights: Floats) -> Targets:
        y = checked_column(self, y)
        # scikit-learn's check would pass these, and costs a tenth of a linear fit.
        if y.dtype.kind not in "iubU" and not (y.dtype.kind == "f" and (y == y.round()).all()):
            check_classification_targets(y)
        classes = np.unique(y)
        return Targets(np.searchsorted(classes, y), weights, classes)

    def _class_weights(self, targets: Targets) -> Floats:
        if self.class_weight is None:
            return np.ones(len(targets.classes))
        if self.class_weight != "balanced":
            labels = targets.classes
            return compute_class_weight(self.class_weight, classes=labels, y=labels)
        totals = np.bincount(targets.y, targets.weights, len(targets.classes))
        even = totals.sum() / np.count_nonzero(totals)
        return np.divide(even, totals, out=np.zeros_like(totals), where=totals > 0)

    def _pose(self, rows: Indices, targets: Targets) -> Task:
        if len(targets.classes) < 2:
            raise UserError("The number of classes has to be greater than one; got 1 class")
        weights = targets.weights * self._class_weights(targets)[targets.y]
        if not np.isfinite(weights).all():
            raise UserError(f"class_weight must hold finite numbers, not {self.class_weight}.")
        task = Task.of_classes(
            self._formulation(),
            rows,
            targets.y,
            weights,
            len(targets.classes),
            self._against_rest(),
        )
        if not task.parts:
            raise UserError(
                "Invalid input - all samples with positive weights belong to the same class"
                + (", so the specified nu is infeasible" if hasattr(self, "nu") else "")
                + ". Check sample_weight and class_weight."
            )
        return task

    def _orientation(self) -> float:
        return 1.0 if len(self.classes_) == 2 or self._against_rest() else -1.0

    def _adopt(self, X: Rows, targets: Targets, kernel: Kernel, evidence: Evidence) -> None:
        self.classes_, self.class_weight_ = targets.classes, self._class_weights(targets)
        self._calibration: Calibration | None = None
        self.probA_, self.probB_ = np.empty(0), np.empty(0)
        super()._adopt(X, targets, kernel, evidence)

    def _calibrate(self, X: Rows, targets: Targets, gram: Gram) -> None:
        if not self._gives_probabilities():
            return
        assert isinstance(self._proof, Evidence)
        fits = self._proof.fits
        folds = InnerFolds.of(self, X, targets, fits.task)
        self._adopt_calibration(*folds.calibrations(fits, gram, self._solver()))

    def _adopt_calibration(self, calibration: Calibration) -> None:
        self._calibration = calibration
        # LIBSVM's signs: 1 / (1 + exp(A f + B)) for the first class, whose f is minus ours.
        self.probA_, self.probB_ = -calibration.slopes, calibration.shifts

    def _fold_formulation(self, sizes: Floats) -> Formulation:
        return self._formulation()


class SVC(BaseClassifier):
    """A support vector classifier, with the parameters and attributes of `sklearn.svm.SVC`.

    `C=inf` is the hard margin. `kernel` may also be a Kernel or any registered name, and `solver`
    is a Solver or its name. `loss="squared_hinge"` prices the square of each slack.
    `multi_class="ovr"` fits each class against the rest, in place of each pair of classes.
    `n_jobs` defaults to every available core. A fitted model adds `certificate_`, `margin_`,
    `stop_reason_` and `kernel_`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseClassifier._parameter_constraints,
        "C": C_RANGE,
        "loss": [StrOptions({"hinge", "squared_hinge"})],
        "multi_class": [StrOptions({"ovo", "ovr"})],
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        probability: bool = False,
        class_weight: Any = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        loss: str = "hinge",
        multi_class: str = "ovo",
        solver: Any = "smo",
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def _formulation(self) -> Formulation:
        return Classification() if self.loss == "hinge" else SquaredClassification()

    def _against_rest(self) -> bool:
        return self.multi_class == "ovr"


class NuSVC(BaseClassifier):
    """A classifier in which `nu` bounds the share of margin errors. Otherwise as `SVC`."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseClassifier._parameter_constraints,
        "nu": NU_RANGE,
    }

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        probability: bool = False,
        class_weight: Any = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        solver: Any = "smo",
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def _formulation(self) -> Formulation:
        return NuClassification(self.nu)

    def _fold_formulation(self, sizes: Floats) -> Formulation:
        """A nu near its limit may be just over that of a fold's slightly different classes."""
        limit = nu_limits(sizes[sizes > 0]).min()
        return NuClassification(limit if limit < self.nu < 1.5 * limit else self.nu)

    def _pose(self, rows: Indices, targets: Targets) -> Task:
        """Refuse a nu that the classes' sizes rule out. Warn where only class weights, or a few
        pairs among many, stand in its way."""
        task = super()._pose(rows, targets)
        sizes = np.bincount(targets.y, targets.weights)
        weighted = sizes * self._class_weights(targets)
        limits, nu = nu_limits(weighted[weighted > 0]), self.nu * (1 - 1e-12)
        if nu > max(limits.mean(), nu_limits(sizes[weighted > 0]).mean()):
            raise UserError(
                "The specified nu is infeasible: with these class sizes it can be at most "
                f"{limits.min():.6g}, not {self.nu:g}."
            )
        if nu > limits.min():
            warnings.warn(
                f"nu={self.nu:g} is infeasible for {(nu > limits).sum()} of {len(limits)} pairs of "
                "classes, given their weights, and those are fitted as SVC(C=1) would fit them. "
                f"A nu of at most {limits.min():.6g} suits every pair.",
                stacklevel=4,
            )
        return task
