"""scikit-learn's commonest scorers, for many models at once. Its own cost more than most cells."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmlab.core.arrays import EPSILON, Floats


@dataclass(frozen=True, eq=False)
class Said:
    """What some models said of some rows, a line for each model.

    Classes are positions in `classes`. Only a model of two classes has `decisions`, and only a
    calibrated one `chances`, with a last axis for the classes.
    """

    truth: Any
    shares: Floats
    predicted: Any
    decisions: Floats | None = None
    classes: Any = ()
    chances: Floats | None = None

    def mean(self, values: Floats) -> Floats:
        return values @ self.shares / self.shares.sum()

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.truth, self.shares, len(self.classes))

    @cached_property
    def hits(self) -> Floats:
        return self._by_class((self.predicted == self.truth) * self.shares)

    @cached_property
    def f1(self) -> Floats:
        claims = self._by_class(np.broadcast_to(self.shares, self.predicted.shape))
        return 2 * self.hits / (self.sizes + claims)

    def _by_class(self, weights: Floats) -> Floats:
        pairs = zip(self.predicted, weights, strict=True)
        return np.array([np.bincount(line, own, len(self.classes)) for line, own in pairs])


# None leaves a score to scikit-learn, which has its own rules and warnings where one is undefined.
Metric = Callable[[Said], Floats | None]


def _accuracy(said: Said) -> Floats:
    return said.mean(said.predicted == said.truth)


def _with_every_class(metric: Metric) -> Metric:
    return lambda said: metric(said) if said.sizes.all() else None


def _f1(said: Said) -> Floats | None:
    return said.f1[:, 1] if len(said.classes) == 2 and said.classes[1] == 1 else None


def _auc(said: Said) -> Floats | None:
    """The chance that a positive row outranks a negative one."""
    if said.decisions is None or len(said.classes) != 2:
        return None
    positive, wins = said.truth == 1, []
    for low, high in zip(said.decisions[:, ~positive], said.decisions[:, positive], strict=True):
        order = low.argsort()
        low, below = low[order], np.append(0, said.shares[~positive][order].cumsum())
        # A tie is half a win.
        outranked = below[low.searchsorted(high)] + below[low.searchsorted(high, "right")]
        wins.append(outranked @ said.shares[positive] / 2)
    return np.array(wins) / said.sizes.prod()


def _log_chance(said: Said) -> Floats | None:
    if said.chances is None:
        return None
    chances = said.chances[:, np.arange(len(said.truth)), said.truth]
    return said.mean(np.log(chances.clip(EPSILON, 1 - EPSILON)))


def _squared_error(said: Said) -> Floats:
    return said.mean((said.predicted - said.truth) ** 2)


def _r2(said: Said) -> Floats | None:
    if np.ptp(said.truth[said.shares > 0]) == 0:
        return None
    return 1 - _squared_error(said) / said.mean((said.truth - said.mean(said.truth)) ** 2)


CLASS_METRICS: dict[Any, Metric] = {
    None: _accuracy,
    "accuracy": _accuracy,
    "balanced_accuracy": _with_every_class(lambda said: (said.hits / said.sizes).mean(axis=1)),
    "f1": _with_every_class(_f1),
    "f1_macro": _with_every_class(lambda said: said.f1.mean(axis=1)),
    "f1_weighted": _with_every_class(lambda said: said.f1 @ said.sizes / said.sizes.sum()),
    "roc_auc": _with_every_class(_auc),
    "neg_log_loss": _with_every_class(_log_chance),
}
VALUE_METRICS: dict[Any, Metric] = {
    None: _r2,
    "r2": _r2,
    "neg_mean_absolute_error": lambda said: -said.mean(np.abs(said.predicted - said.truth)),
    "neg_mean_squared_error": lambda said: -_squared_error(said),
    "neg_root_mean_squared_error": lambda said: -np.sqrt(_squared_error(said)),
}
METRICS: dict[str | None, dict[Any, Metric]] = {
    "classifier": CLASS_METRICS,
    "regressor": VALUE_METRICS,
    "outlier_detector": CLASS_METRICS,
}
