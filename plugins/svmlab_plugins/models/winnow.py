"""Winnow: a mistake multiplies the weights, where the perceptron adds to them."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self, final

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.linear_model._base import LinearClassifierMixin
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from svmlab.core.arrays import Floats, Indices
from svmlab.core.axis import Axis
from svmlab.core.compiled import compiled
from svmlab.core.errors import UserError
from svmlab.core.settings import check_number
from svmlab.data.dataset import Task
from svmlab.estimators.inputs import checked_weights, refuse_no_weight
from svmlab.registry import register
from svmlab.study.model import Engine, Targets
from svmlab_plugins.models.rivals import Rival, linear_state, restore_linear

# Where the rows cannot be separated, this keeps the weights far from overflow.
LARGEST_EXPONENT = 100.0


class WinnowClassifier(LinearClassifierMixin, BaseEstimator):
    """Balanced Winnow, which takes real features of either sign.

    Each class weighs a feature by u - v. On a mistake, the right class multiplies u by
    exp(rate x) and divides v by it, and the class that won does the opposite. Features are first
    scaled into [-1, 1]. It keeps the weights that ended a pass with the fewest mistakes.
    """

    def __init__(self, *, rate: float = 0.5, passes: int = 50, random_state: Any = 0) -> None:
        self.rate, self.passes, self.random_state = rate, passes, random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        check_number("rate", self.rate, above=0)
        check_number("passes", self.passes, least=1, whole=True)
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise UserError("Winnow needs two classes or more; got 1 class.")
        refuse_no_weight(shares := checked_weights(sample_weight, X))
        X, codes, shares = sparse.csr_array(X)[shares > 0], codes[shares > 0], shares[shares > 0]
        scaler = MaxAbsScaler().fit(X)
        rows = sparse.hstack([scaler.transform(X), np.ones((len(codes), 1))], format="csr")
        weights = self._learn(rows, codes, shares / shares.mean())
        weights = weights[:, 1:] - weights[:, :1] if len(self.classes_) == 2 else weights
        weights /= np.abs(weights).max() or 1.0
        self.coef_, self.intercept_ = weights[:-1].T / scaler.scale_, weights[-1]
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _learn(self, rows: Any, codes: Indices, shares: Floats) -> Floats:
        """The weights, a column for each class."""
        random, steps = check_random_state(self.random_state), self.rate * shares
        exponents, weights = np.zeros((2, rows.shape[1], len(self.classes_)))
        entries = rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data
        best, fewest, scores = weights, math.inf, np.empty(len(self.classes_))
        for _ in range(self.passes):
            order = random.permutation(len(codes))
            _one_pass(*entries, codes, steps, order, exponents, weights, scores)
            mistakes = shares @ ((rows @ weights).argmax(axis=1) != codes)
            if mistakes < fewest:
                best, fewest = weights.copy(), mistakes
            if not mistakes:
                break
        return best


@compiled
def _one_pass(
    starts: Indices,
    columns: Indices,
    values: Floats,
    codes: Indices,
    steps: Floats,
    order: Indices,
    exponents: Floats,
    weights: Floats,
    scores: Floats,
) -> None:
    """u and v start at 1, so u - v is twice the sinh of the sum of their exponents."""
    for row in order:
        right, rival = codes[row], int(codes[row] == 0)
        for code in range(len(scores)):
            scores[code] = 0.0
        for k in range(starts[row], starts[row + 1]):
            for code in range(len(scores)):
                scores[code] += values[k] * weights[columns[k], code]
        for code in range(len(scores)):
            if code != right and scores[code] > scores[rival]:
                rival = code
        if scores[right] > scores[rival]:
            continue
        for k in range(starts[row], starts[row + 1]):
            for code, step in ((right, steps[row]), (rival, -steps[row])):
                exponent = exponents[columns[k], code] + step * values[k]
                exponent = max(-LARGEST_EXPONENT, min(exponent, LARGEST_EXPONENT))
                exponents[columns[k], code], weights[columns[k], code] = (
                    exponent,
                    math.sinh(exponent),
                )


@register("winnow")
@final
@dataclass(frozen=True)
class Winnow(Rival):
    """Balanced Winnow: multiplicative updates, which suit few relevant features among many."""

    task: ClassVar[Task] = Task.CLASSIFICATION

    rate: float = 0.5
    passes: int = 50
    seed: int = 0

    def __post_init__(self) -> None:
        check_number("model.rate", self.rate, above=0)
        check_number("model.passes", self.passes, least=1, whole=True)
        check_number("model.seed", self.seed, least=0, whole=True)

    def build(self, engine: Engine, y: Targets) -> WinnowClassifier:
        return WinnowClassifier()

    def axes(self, y: Targets) -> tuple[Axis, ...]:
        return (Axis("rate", (1 / 32, 1 / 8, 1 / 2, 2.0), limits=(1 / 128, 8.0)),)

    def estimator_params(self, y: Targets) -> dict[str, Any]:
        return {"rate": self.rate, "passes": self.passes, "random_state": self.seed}

    def state(self, estimator: Any) -> dict[str, Any]:
        return linear_state(estimator)

    @classmethod
    def restore(cls, state: dict[str, Any]) -> BaseEstimator:
        return restore_linear(WinnowClassifier(), state)
