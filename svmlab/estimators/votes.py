"""From the decision values of class pairs to classes. A positive value speaks for the second."""

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.compiled import compiled
from svmlab.core.expansion import class_pairs


def winners(values: Floats, n_classes: int) -> Indices:
    """The class with the most votes for each row, or the first of them, as in LIBSVM."""
    return _votes(values, n_classes, least=0.0).argmax(axis=0)


def class_scores(values: Floats, n_classes: int) -> Floats:
    """scikit-learn's one-against-rest shape: the votes, and under a third of one for confidence."""
    confidence = np.zeros((n_classes, values.shape[1]))
    for line, first, second in zip(values, *class_pairs(n_classes), strict=True):
        confidence[first] -= line
        confidence[second] += line
    # Here scikit-learn gives a value of exactly zero to the first class, unlike LIBSVM.
    votes = _votes(values, n_classes, least=np.finfo(float).tiny)
    return (votes + confidence / (3 * (np.abs(confidence) + 1))).T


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
