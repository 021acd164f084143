"""A run's warnings: the final model's in full, and a count of the other fits that fell short."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from sklearn.exceptions import ConvergenceWarning

from svmlab.core.solution import worst
from svmlab.study.tuning import Search

Heard: TypeAlias = list[warnings.WarningMessage]


@contextmanager
def listening() -> Iterator[Heard]:
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always", ConvergenceWarning)
        yield heard


@contextmanager
def unheard(heard: Heard) -> Iterator[None]:
    """Forget this block's warnings. A second catch_warnings would race with other threads."""
    start = len(heard)
    yield
    del heard[start:]


def certified_stop(estimator: Any) -> tuple[str | None, list[str]]:
    """The solver's stop reason; or the certificate's if that is worse, with a warning."""
    if not hasattr(estimator, "certificate_"):
        return None, []
    claimed = estimator.stop_reason_
    found = worst([claimed, estimator.certificate_.stop_reason])
    warning = f"The solver ended {claimed}, but its certificate says {found}. See kkt_violation."
    return str(found), [] if found == claimed else [warning]


def troubles(heard: Heard, search: Search, outer_estimators: Sequence[Any]) -> list[str]:
    found = [str(each.message) for each in heard if issubclass(each.category, UserWarning)]
    found += search.warnings
    if n_failed := sum(math.isnan(trial.score) for trial in search.trials):
        found.append(f"{n_failed} of {len(search.trials)} points tried have no score.")
    stop_reasons: dict[str, list[Any]] = {
        "fits in the search": [reason for trial in search.trials for reason in trial.stop_reasons],
        "outer fits": [getattr(estimator, "stop_reason_", None) for estimator in outer_estimators],
    }
    for fits, reasons in stop_reasons.items():
        if short := [str(reason) for reason in reasons if reason and not reason.finished]:
            kinds = ", ".join(sorted(set(short)))
            found.append(f"{len(short)} of {len(reasons)} {fits} stopped short: {kinds}.")
    return list(dict.fromkeys(found))
