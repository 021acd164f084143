"""A neural network with one hidden layer."""

from dataclasses import dataclass
from typing import Any, Self, final

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import LabelBinarizer

from svmlab.core.axis import Axis
from svmlab.core.settings import check_number
from svmlab.registry import register
from svmlab.study.model import Engine, Targets
from svmlab_plugins.models.rivals import VersatileRival, classes_state

# Up to this many rows, steps on all of them at once (L-BFGS) beat steps on batches (Adam).
WHOLE_BATCH_ROWS = 5000


class StandardisedRegressor(MLPRegressor):
    """Learns standardised targets, so that their units do not matter."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        mean, spread = np.mean(y), np.std(y) or 1.0
        super().fit(X, (y - mean) / spread, sample_weight)
        self.coefs_[-1] *= spread
        self.intercepts_[-1] = self.intercepts_[-1] * spread + mean
        return self


@register("mlp")
@final
@dataclass(frozen=True)
class Mlp(VersatileRival):
    """A neural network with one layer of `hidden` tanh units. alpha is its weight decay.

    The seed picks its random start, and so which local minimum it finds.
    """

    hidden: int = 16
    alpha: float = 0.1
    max_iter: int = 500
    seed: int = 0

    def __post_init__(self) -> None:
        check_number("model.hidden", self.hidden, least=1, whole=True)
        check_number("model.alpha", self.alpha, least=0)
        check_number("model.max_iter", self.max_iter, least=1, whole=True)
        check_number("model.seed", self.seed, least=0, whole=True)

    def build(self, engine: Engine, y: Targets) -> BaseEstimator:
        make = StandardisedRegressor if self.regresses(y) else MLPClassifier
        if len(y) > WHOLE_BATCH_ROWS:
            return make(activation="tanh", solver="adam", learning_rate_init=0.01, tol=1e-3)
        return make(activation="tanh", solver="lbfgs", tol=1e-3)

    def axes(self, y: Targets) -> tuple[Axis, ...]:
        return (Axis("alpha", (10.0, 1.0, 0.1), limits=(1e-4, 100.0)),)

    def estimator_params(self, y: Targets) -> dict[str, Any]:
        return {
            "hidden_layer_sizes": (self.hidden,),
            "alpha": self.alpha,
            "max_iter": self.max_iter,
            "random_state": self.seed,
        }

    def state(self, estimator: Any) -> dict[str, Any]:
        layers = {"weights": list(estimator.coefs_), "biases": list(estimator.intercepts_)}
        return layers | {"output": estimator.out_activation_} | classes_state(estimator)

    @classmethod
    def restore(cls, state: dict[str, Any]) -> BaseEstimator:
        network = (MLPClassifier if "classes" in state else MLPRegressor)(activation="tanh")
        network.coefs_, network.intercepts_ = state["weights"], state["biases"]
        network.n_features_in_, network.n_outputs_ = (
            len(network.coefs_[0]),
            len(state["biases"][-1]),
        )
        network.n_layers_, network.out_activation_ = len(network.coefs_) + 1, state["output"]
        if "classes" in state:
            network.classes_ = np.array(state["classes"])
            network._label_binarizer = LabelBinarizer().fit(network.classes_)
        return network
