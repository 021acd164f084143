"""Random data sets in one or two dimensions, drawn from the run's seed."""

from dataclasses import dataclass
from typing import final

import numpy as np
from sklearn import datasets

from svmlab.core.errors import UserError
from svmlab.data.dataset import Data, Dataset, Rows, Task
from svmlab.registry import register


@dataclass(frozen=True)
class Generated(Dataset):
    """`noise` is the standard deviation of the Gaussian noise."""

    rows: int = 200
    noise: float = 0.1

    def check(self) -> None:
        if self.rows < 2:
            raise UserError(f"dataset.rows must be at least 2, not {self.rows}.")
        if not 0 <= self.noise < np.inf:
            raise UserError(f"dataset.noise must be 0 or more, and finite, not {self.noise}.")


@register("blobs")
@final
@dataclass(frozen=True)
class Blobs(Generated):
    """Two round clouds, centred on (-1, -1) and (1, 1)."""

    noise: float = 0.6

    def load(self, seed: int) -> Data:
        centers = [[-1, -1], [1, 1]]
        X, y = datasets.make_blobs(
            self.rows, centers=centers, cluster_std=self.noise, random_state=seed
        )
        return Data(Rows.of(X, y), task=Task.CLASSIFICATION)


@register("moons")
@final
@dataclass(frozen=True)
class Moons(Generated):
    """Two half circles that reach into each other."""

    noise: float = 0.2

    def load(self, seed: int) -> Data:
        X, y = datasets.make_moons(self.rows, noise=self.noise, random_state=seed)
        return Data(Rows.of(X, y), task=Task.CLASSIFICATION)


@register("circles")
@final
@dataclass(frozen=True)
class Circles(Generated):
    """One ring inside another of twice its radius."""

    def load(self, seed: int) -> Data:
        X, y = datasets.make_circles(self.rows, noise=self.noise, factor=0.5, random_state=seed)
        return Data(Rows.of(X, y), task=Task.CLASSIFICATION)


@register("sinc")
@final
@dataclass(frozen=True)
class Sinc(Generated):
    """The curve sin(x) / x, from -10 to 10."""

    def load(self, seed: int) -> Data:
        random = np.random.default_rng(seed)
        x = random.uniform(-10, 10, self.rows)
        y = np.sinc(x / np.pi) + random.normal(0, self.noise, self.rows)
        return Data(Rows.of(x, y), task=Task.REGRESSION)


@register("wave")
@final
@dataclass(frozen=True)
class Wave(Generated):
    """One period of a sine, at evenly spaced points."""

    rows: int = 13
    noise: float = 0.0

    def load(self, seed: int) -> Data:
        x = np.linspace(0, 2 * np.pi, self.rows)
        y = np.sin(x) + np.random.default_rng(seed).normal(0, self.noise, self.rows)
        return Data(Rows.of(x, y), task=Task.REGRESSION)
