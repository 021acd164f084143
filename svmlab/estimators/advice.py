"""What to tell the user when a fit ends short of the optimum."""

from svmlab.core.solution import StopReason
from svmlab.core.solver import Solver

INDEFINITE = (
    "The kernel is not positive semidefinite, so this is a stationary point, and a better one may "
    "exist. A kernel that passes the Mercer check, such as rbf, has no such risk."
)
_ADVICE = {
    StopReason.STATIONARY: INDEFINITE,
    StopReason.TIME_LIMIT: (
        "The solver reached its time limit before the optimum. Raise time_limit, lower C, or "
        "scale the data."
    ),
    StopReason.STALLED: (
        "The solver stalled: float64 cannot meet the tolerance on this problem. Scale the data, "
        "lower C, or raise tol."
    ),
    StopReason.NOT_SEPARABLE: (
        "No margin exists: this kernel cannot fit the rows without errors (not_separable), so the "
        "model is not usable. Use a finite C or a larger nu, or a more flexible kernel."
    ),
}
_UNSEPARATED = {
    StopReason.ITERATION_LIMIT: "it ran out of passes (max_iter)",
    StopReason.NOT_SEPARABLE: "with this kernel, nothing can",
}


def advice(reason: StopReason, solver: Solver) -> str | None:
    """The warning for this stop reason, or None if all is well."""
    if not solver.optimises and reason in _UNSEPARATED:
        return (
            f"The {solver.name} did not separate the classes: {_UNSEPARATED[reason]}. Use a more "
            "flexible kernel, or solver=smo, which allows errors."
        )
    if reason != StopReason.ITERATION_LIMIT:
        return _ADVICE.get(reason)
    if solver.max_iter is None:
        return (
            f"solver={solver.name} gave up before the optimum. Scale the data, lower C, set a "
            "large max_iter, or use solver=smo."
        )
    # Programs filter this warning by scikit-learn's wording.
    return (
        f"Solver terminated early (max_iter={solver.max_iter}).  Consider pre-processing your data "
        "with StandardScaler or MinMaxScaler. Raising max_iter also lets it reach the optimum."
    )
