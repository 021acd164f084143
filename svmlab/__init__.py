"""A support vector machine laboratory: fast tuning, certified optima, honest scores."""

from importlib import import_module
from typing import Any

# Each name loads at first use, so that the command starts without scikit-learn or Numba, and the
# library without Hydra or MLflow.
_HOMES = {
    "SVC": "estimators.classifiers",
    "NuSVC": "estimators.classifiers",
    "SVR": "estimators.regressors",
    "NuSVR": "estimators.regressors",
    "OneClassSVM": "estimators.one_class",
    "RankingSVM": "estimators.ranking",
    "SweepCV": "search.sweep",
    "Kernel": "core.kernel",
    "Solver": "core.solver",
    "Analysis": "analysis.contract",
    "Finding": "study.finding",
    "UserError": "core.errors",
    "register": "registry",
    "mercer_check": "estimators.mercer",
    "load_model": "storage.saved_model",
    "run": "cli.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'svmlab' has no attribute {name!r}")
    return getattr(import_module(f"svmlab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
