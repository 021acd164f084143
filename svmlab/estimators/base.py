"""What the estimators share: one way from parameters and data to a fitted model."""

import copy
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import _num_samples, check_is_fitted

from svmlab.core.arrays import Floats, Indices, Rows
from svmlab.core.certificate import Certificate
from svmlab.core.errors import UserError
from svmlab.core.expansion import Expansion
from svmlab.core.gram import Gram
from svmlab.core.kernel import Kernel
from svmlab.core.points import Tabulated
from svmlab.core.proving import Evidence, Untested
from svmlab.core.solution import Effort, StopReason
from svmlab.core.streaming_gram import make_gram
from svmlab.core.task import Task
from svmlab.estimators.advice import INDEFINITE, advice
from svmlab.estimators.inputs import Targets, checked_rows, checked_weights, refuse_no_weight
from svmlab.estimators.kernels import GivenMatrix
from svmlab.estimators.parameters import Parameters


class BaseSVM(Parameters, ABC):
    """A subclass reads its targets and poses its Task. A sweep calls those same steps."""

    _balanced: ClassVar[bool] = True
    _proof: Evidence | Untested | Certificate

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. A weight of k counts a row k times, and 0 leaves it out."""
        self._validate_params()
        kernel, solver = self._kernel(), self._solver()
        X, targets = self._read(X, y, sample_weight, kernel)
        task = self._task(np.arange(len(targets.y)), targets)
        balanced, budget = self._balanced and solver.optimises, self._budget()
        with self._threads(len(targets.y) ** 2):
            kernel = kernel.resolved(X, targets.weights)
            points = kernel.points(X, balanced)
            working = kernel.conditioned(points) if solver.optimises else kernel
            gram = make_gram(working, points, budget)
            if solver.optimises and not solver.needs_convexity:
                gram.presume_convexity()
            effort = Effort.IF_CHEAP if task.formulation.separates else Effort.SMALL_GAP
            fits = task.solve(gram, solver, [self._C()], effort)
            evidence = Evidence(
                working, points, solver, fits, 0, targets.classes, len(points), budget
            )
            self._adopt(X, targets, kernel, evidence)
            self._calibrate(X, targets, gram)
            if isinstance(kernel, GivenMatrix):
                self._proof = evidence.detached(gram)
        if self.verbose:
            print(f"[svmlab] {self.certificate_}")
        if message := advice(self._claim, solver):
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    @property
    def certificate_(self) -> Certificate:
        """The gap, KKT violation, margins and row kinds, worked out in float64 at first use."""
        check_is_fitted(self)
        if not isinstance(self._proof, Certificate):
            with self._threads(self.shape_fit_[0] ** 2):
                self._proof = self._proof.certify()
            if self._claim == StopReason.OPTIMAL and not self._proof.convex:
                warnings.warn(INDEFINITE, ConvergenceWarning, stacklevel=2)
        return self._proof

    @property
    def stop_reason_(self) -> StopReason:
        """Unless the kernel vouches for its matrices, only the certificate can say `optimal`."""
        check_is_fitted(self)
        presumed = self._claim == StopReason.OPTIMAL and self.kernel_.positive_semidefinite is None
        return self.certificate_.stop_reason if presumed else self._claim

    @property
    def coef_(self) -> Rows:
        """w, for the linear kernel."""
        check_is_fitted(self)
        if self.kernel_.name != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        w = self._orientation() * self._expansion.weights()
        w = _as_sparse(w) if self._sparse else w
        values: Any = w.data if self._sparse else w
        values.flags.writeable = False
        return w

    def __getstate__(self) -> dict[str, Any]:
        """Keep no training rows but the support vectors."""
        state = dict(super().__getstate__())
        if "_proof" in state:
            state["_proof"] = self.certificate_
        if state.get("_kernel_rows") is not None:
            columns = state["_expansion"].support.positions
            state["_kernel_rows"] = _safe_indexing(_indexable(self._kernel_rows), columns)
            state["_expansion"] = self._expansion.with_support(_columns(np.arange(len(columns))))
        return state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_expansion")

    @abstractmethod
    def _read_targets(self, y: Any, weights: Floats) -> Targets: ...

    @abstractmethod
    def _pose(self, rows: Indices, targets: Targets) -> Task: ...

    def _calibrate(self, X: Rows, targets: Targets, gram: Gram) -> None:
        """Fit whatever needs held-out decision values."""

    def _orientation(self) -> float:
        """-1 where scikit-learn's attributes speak for the first class of a pair."""
        return 1.0

    def _task(self, rows: Indices, targets: Targets) -> Task:
        """The problems for the examples that these rows of a Gram matrix stand for."""
        refuse_no_weight(targets.weights)
        return self._pose(rows, targets)

    def _read(
        self, X: Any, y: Any, sample_weight: Any, kernel: Kernel | None = None
    ) -> tuple[Rows, Targets]:
        precomputed = self.kernel == "precomputed"
        if precomputed and sparse.issparse(X):
            raise TypeError("Sparse precomputed kernels are not supported.")
        if not callable(self.kernel):
            X = checked_rows(self, X, reset=True, kind=(kernel or self._kernel()).input)
        if precomputed and X.shape[0] != X.shape[1]:
            raise UserError(f"A precomputed kernel must be a square matrix, not {X.shape}.")
        targets = self._read_targets(y, checked_weights(sample_weight, X))
        if len(targets.y) != _num_samples(X):
            raise UserError(
                "Found input variables with inconsistent numbers of samples: "
                f"X has {_num_samples(X)}, and y has {len(targets.y)}."
            )
        return X, targets

    def _adopt(self, X: Rows, targets: Targets, kernel: Kernel, evidence: Evidence) -> None:
        """Become the model that the evidence is for. X holds the rows that it was fitted on."""
        fits, step, task = evidence.fits, evidence.step, evidence.fits.task
        used = np.flatnonzero(fits.coefficients[step].any(axis=0))
        origins, given = task.origins[used], isinstance(kernel, GivenMatrix)
        table, edges = fits.coefficients[step][:, used], np.searchsorted(used, task.edges)
        support = _columns(origins) if given else evidence.points.take(task.rows[used])
        self._expansion = Expansion(evidence.kernel, support, table, edges, fits.biases[step])
        self._proof = evidence
        self._kernel_rows = copy.copy(X) if callable(self.kernel) else None
        self._sparse = sparse.issparse(X) and not given
        shown = _as_sparse if self._sparse else np.asarray
        self.kernel_ = kernel
        self.shape_fit_ = getattr(X, "shape", (len(targets.y),))
        self.support_ = origins.astype(np.int32)
        self.support_vectors_ = np.empty((0, 0)) if given else shown(X[origins])
        self.n_support_ = np.diff(edges).astype(np.int32)
        self.dual_coef_ = shown(self._orientation() * table)
        self.intercept_ = self._orientation() * self._expansion.intercepts()
        self.margin_ = float(fits.margins(evidence.kernel)[step])
        self._claim = fits.stop_reasons()[step]
        self.fit_status_ = int(not self._claim.finished)
        iterations = np.zeros(len(task.biases), np.int32)
        # The look that finds nothing to improve counts too.
        least = evidence.solver.max_iter != 0
        iterations[task.outputs] = np.maximum(least, fits.answers.iterations[:, step])
        self.n_iter_ = int(iterations[0]) if targets.classes is None else iterations

    def _decide(self, X: Any, finish: Callable[[Floats], Any], signs_only: bool = False) -> Any:
        """Join what `finish` makes of each chunk of decision values, given an output to a line."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        if self._kernel_rows is not None and not len(self.support_):
            X = np.empty((_num_samples(X), 0))
        elif self._kernel_rows is not None:
            X = self.kernel_.block(X, self._kernel_rows)
        else:
            X = checked_rows(self, X, reset=False, kind=self.kernel_.input)
            if sparse.issparse(X) and not self._sparse:
                name = type(self).__name__
                raise UserError(f"cannot use sparse input in {name!r} trained on dense data")
        with self._threads(X.shape[0] * len(self.support_)):
            return np.concatenate(
                [finish(values) for values in self._expansion.decisions(X, signs_only)]
            )


def _columns(positions: Indices) -> Tabulated:
    return Tabulated(np.empty((0, 0)), positions)


def _indexable(X: Any) -> Any:
    return X.tocsr() if sparse.issparse(X) else X


def _as_sparse(values: Rows) -> Any:
    as_array = get_config()["sparse_interface"] == "sparray"
    return (sparse.csr_array if as_array else sparse.csr_matrix)(values)
