"""Problems small enough to solve by hand."""

from dataclasses import dataclass
from typing import final

from svmlab.data.dataset import Data, Dataset, Rows, Task
from svmlab.registry import register


@register("xor")
@final
@dataclass(frozen=True)
class Xor(Dataset):
    """The corners of a square, with opposite corners in the same class."""

    def load(self, seed: int) -> Data:
        corners = [[-1, -1], [-1, 1], [1, -1], [1, 1]]
        return Data(Rows.of(corners, [-1, 1, 1, -1]), task=Task.CLASSIFICATION)


@register("five_points")
@final
@dataclass(frozen=True)
class FivePoints(Dataset):
    """Five points on a line, where one class lies on both sides of the other."""

    def load(self, seed: int) -> Data:
        return Data(Rows.of([1, 2, 4, 5, 6], [1, 1, -1, -1, 1]), task=Task.CLASSIFICATION)
