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
from svmlab.core.compiled import inlined, vectorised
from svmlab.core.errors import UserError
from svmlab.core.loops import dot
from svmlab.core.settings import check_number
from svmlab.core.sparse_rows import SparseRows
from svmlab.data.dataset import Task
from svmlab.estimators.inputs import checked_weights, refuse_no_weight
from svmlab.registry import register
from svmlab.study.model import Engine, Targets
from svmlab_plugins.models.rivals import Rival, linear_state, restore_linear

# Where the rows cannot be separated, this keeps the weights far from overflow.
LARGEST_EXPONENT = 100.0
LARGEST_WEIGHT = math.exp(LARGEST_EXPONENT)
# Each pass shuffles runs of the shuffled rows. One by one, each would wait for memory.
MOST_RUNS = 4096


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
        random = check_random_state(self.random_state)
        kept = random.permutation(np.flatnonzero(shares > 0))
        X, shares, scaler = X[kept], shares[kept] / shares[kept].mean(), MaxAbsScaler(copy=False)
        rows = _with_constant(scaler.fit_transform(X))
        weights = self._learn(rows, codes[kept], shares, random)
        weights /= np.abs(weights).max() or 1.0
        self.coef_, self.intercept_ = weights[:, :-1] / scaler.scale_, weights[:, -1]
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _learn(self, rows: SparseRows, codes: Indices, shares: Floats, random: Any) -> Floats:
        """The weights, a line for each class. Of two, the first's mirror the second's."""
        n_classes, run = len(self.classes_), 1 + len(codes) // MOST_RUNS
        steps = np.repeat(self.rate * shares, np.diff(rows.starts)) * rows.values
        growths = np.exp(steps.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT, steps), steps)
        weights = np.zeros((1 if n_classes == 2 else n_classes, rows.width))
        u, order = np.ones_like(weights), np.arange(0, len(codes), run)
        best, fewest = weights, math.inf
        for _ in range(self.passes):
            random.shuffle(order)
            _one_pass(rows, growths, codes, order, run, u, weights)
            if (mistakes := _mistakes(rows, codes, shares, weights)) < fewest:
                best, fewest = weights.copy(), mistakes
            if not mistakes:
                break
        return best


def _with_constant(X: Any) -> SparseRows:
    n, width = X.shape[0], X.shape[1] + 1
    if sparse.issparse(X):
        rows = sparse.hstack([X, sparse.csr_array(np.ones((n, 1)))], format="csr")
        rows.sum_duplicates()
        return SparseRows.of(rows)
    values, columns = np.column_stack([X, np.ones(n)]), np.arange(width, dtype=np.uint32)
    return SparseRows(values.ravel(), np.tile(columns, n), np.arange(n + 1) * width, width)


@inlined
def _score(rows: SparseRows, row: int, line: Floats) -> float:
    own = slice(rows.starts[row], rows.starts[row + 1])
    values, columns, total = rows.values[own], rows.columns[own], 0.0
    if len(values) == len(line):
        return dot(values, line)
    for t in range(len(values)):
        total += values[t] * line[columns[t]]
    return total


@inlined
def _rival(rows: SparseRows, row: int, right: int, weights: Floats) -> int:
    """The best wrong class, or -1 if the right one beats it."""
    if len(weights) == 1:
        return -1 if _score(rows, row, weights[0]) * (right - 0.5) > 0 else 1 - right
    rival, best = -1, _score(rows, row, weights[right])
    for code in range(len(weights)):
        score = _score(rows, row, weights[code])
        if code != right and score >= best:
            rival, best = code, score
    return rival


@inlined
def _grow(
    rows: SparseRows, growths: Floats, row: int, is_right: bool, u: Floats, line: Floats
) -> None:
    """u and v start at 1 and move oppositely, so v is 1 / u."""
    own = slice(rows.starts[row], rows.starts[row + 1])
    factors, columns = growths[own], rows.columns[own]
    for t in range(len(factors)):
        k = np.uint64(t) if len(factors) == len(line) else np.uint64(columns[t])
        grown = u[k] * factors[t] if is_right else u[k] / factors[t]
        u[k] = grown = max(1 / LARGEST_WEIGHT, min(grown, LARGEST_WEIGHT))
        line[k] = grown - 1 / grown


@vectorised
def _one_pass(
    rows: SparseRows,
    growths: Floats,
    codes: Indices,
    firsts: Indices,
    run: int,
    u: Floats,
    weights: Floats,
) -> None:
    for first in firsts:
        for row in range(first, min(first + run, len(codes))):
            right = codes[row]
            rival = _rival(rows, row, right, weights)
            if rival >= 0 and len(weights) == 1:
                _grow(rows, growths, row, right == 1, u[0], weights[0])
            elif rival >= 0:
                _grow(rows, growths, row, True, u[right], weights[right])
                _grow(rows, growths, row, False, u[rival], weights[rival])


@vectorised
def _mistakes(rows: SparseRows, codes: Indices, shares: Floats, weights: Floats) -> float:
    total = 0.0
    for row in range(len(codes)):
        total += shares[row] * (_rival(rows, row, codes[row], weights) >= 0)
    return total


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
