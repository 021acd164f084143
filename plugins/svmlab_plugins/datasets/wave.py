"""Points to interpolate."""

from dataclasses import dataclass
from typing import final

import numpy as np

from svmlab.data.dataset import Data, Rows, Task
from svmlab.registry import register
from svmlab_plugins.datasets.generated import Generated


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
