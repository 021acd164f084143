"""The parameters that every estimator has, and the kernel, solver and resources that they name."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from numbers import Integral, Real
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator
from sklearn.utils._param_validation import Interval, StrOptions

from svmlab.core.errors import UserError
from svmlab.core.kernel import Kernel
from svmlab.core.resources import thread_count
from svmlab.core.solver import Solver
from svmlab.core.workers import threads
from svmlab.estimators.kernels import kernel_from
from svmlab.registry import lookup

C_RANGE = [Interval(Real, 0.0, None, closed="right")]
NU_RANGE = [Interval(Real, 0.0, 1.0, closed="right")]
MOST_BYTES = 2**60
TINY_WORK, THREADED_ENTRIES = 2**17, 2**18
PLAIN_TYPES = frozenset({str, int, float, bool, type(None)})


class Parameters(BaseEstimator):
    _last_valid: ClassVar[object] = None
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "kernel": [str, Kernel, callable],
        "degree": [Interval(Integral, 0, None, closed="left")],
        "gamma": [StrOptions({"scale", "auto"}), Interval(Real, 0.0, None, closed="left")],
        "coef0": [Interval(Real, None, None, closed="neither")],
        "tol": [Interval(Real, 0.0, None, closed="neither")],
        "shrinking": ["boolean"],
        "cache_size": [Interval(Real, 0, None, closed="neither")],
        "verbose": ["verbose"],
        "max_iter": [Interval(Integral, -1, None, closed="left")],
        "solver": [str, Solver],
        "n_jobs": [
            Interval(Integral, None, -1, closed="right"),
            Interval(Integral, 1, None, closed="left"),
            None,
        ],
    }

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `kernel__sigma` and the like set the fields of a Kernel object."""
        own = {name: params.pop(name) for name in list(params) if name.startswith("kernel__")}
        super().set_params(**params)
        if own and not isinstance(self.kernel, Kernel):
            raise UserError(f"{min(own)} needs a Kernel object, not kernel={self.kernel!r}.")
        if own:
            changes = {name.removeprefix("kernel__"): value for name, value in own.items()}
            self.kernel: Any = self.kernel.replace(**changes)
        return self

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        """A sweep clones for every width, and reading the signature costs as much as a cell."""
        return super()._get_param_names()

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments untouched, as scikit-learn requires."""
        for name, value in arguments.items():
            if name != "self":
                setattr(self, name, value)

    def _kernel(self) -> Kernel:
        kernel = kernel_from(self.kernel, gamma=self.gamma, degree=self.degree, coef0=self.coef0)
        self._solver().check(kernel)
        return kernel

    def _solver(self) -> Solver:
        if isinstance(self.solver, Solver):
            return self.solver
        max_iter = None if self.max_iter < 0 else self.max_iter
        plugin = lookup(Solver, self.solver)  # type: ignore[type-abstract]
        return plugin(tol=self.tol, max_iter=max_iter)

    def _threads(self, n_entries: int) -> AbstractContextManager[None]:
        """Starting threads, or even pinning BLAS, costs more than a very small job does."""
        if n_entries * getattr(self, "n_features_in_", TINY_WORK) < TINY_WORK:
            return nullcontext()
        return threads(thread_count(self.n_jobs) if n_entries > THREADED_ENTRIES else 1)

    def _validate_params(self) -> None:
        """scikit-learn's check takes a third of a small fit, so plain values are checked once."""
        values = tuple(vars(self).get(name) for name in self._parameter_constraints)
        kinds = tuple(map(type, values))
        key = (type(self), kinds, values) if PLAIN_TYPES.issuperset(kinds) else None
        if key is None or key != Parameters._last_valid:
            super()._validate_params()
            Parameters._last_valid = key

    def _C(self) -> float:
        return float(getattr(self, "C", 1.0))

    def _budget(self) -> int:
        return max(1, int(min(self.cache_size * 2**20, MOST_BYTES)))
