"""From the decision values of class pairs to classes. A positive value speaks for the second."""

from dataclasses import dataclass

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.compiled import compiled
from svmlab.core.expansion import class_pairs
from svmlab.estimators.probability import Calibration


@dataclass(frozen=True, eq=False)
class Ballot:
    """How a classifier reads its decision values, which come an output to a line."""

    n_classes: int
    against_rest: bool = False
    break_ties: bool = False
    calibration: Calibration | None = None

    @property
    def needs_only_signs(self) -> bool:
        """Whether `choose` counts votes and nothing else."""
        return not (self.against_rest or self.break_ties or self.calibration)

    def by_pair(self, values: Floats) -> Floats:
        """A line for each pair of classes. Against the rest, it is the difference of their two."""
        if len(values) == 1 or not self.against_rest:
            return values
        first, second = class_pairs(len(values))
        return values[second] - values[first]

    def scores(self, values: Floats) -> Floats:
        """scikit-learn's "ovr" shape: the votes, and under a third of one for confidence."""
        if len(values) == 1:
            return values[0]
        if self.against_rest:
            return values.T
        confidence = np.zeros((self.n_classes, values.shape[1]))
        for line, first, second in zip(values, *class_pairs(self.n_classes), strict=True):
            confidence[first] -= line
            confidence[second] += line
        # Here scikit-learn gives a value of exactly zero to the first class, unlike LIBSVM.
        votes = _votes(values, self.n_classes, least=np.finfo(float).tiny)
        return (votes + confidence / (3 * (np.abs(confidence) + 1))).T

    def probabilities(self, values: Floats) -> Floats:
        assert self.calibration is not None
        return self.calibration.probabilities(self.by_pair(values))

    def choose(self, values: Floats) -> Indices:
        """Each row's class. A tied vote goes to the first, as in LIBSVM."""
        if self.calibration:
            return self.probabilities(values).argmax(axis=1)
        if self.n_classes > 2 and not self.needs_only_signs:
            return self.scores(values).argmax(axis=1)
        return _votes(values, self.n_classes, least=0.0).argmax(axis=0)


def _votes(values: Floats, n_classes: int, least: float) -> Indices:
    votes = np.zeros((n_classes, values.shape[1]), np.int32)
    _count(np.ascontiguousarray(values), least, votes)
    return votes


@compiled
def _count(values: Floats, least: float, votes: Indices) -> None:
    pair = 0
    for first in range(len(votes)):
        for second in range(first + 1, len(votes)):
            line, against, in_favour = values[pair], votes[first], votes[second]
            for t in range(len(line)):
                against[t] += line[t] < least
                in_favour[t] += line[t] >= least
            pair += 1
