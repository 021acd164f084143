"""Real data sets that come with scikit-learn."""

from dataclasses import dataclass
from typing import final

from sklearn import datasets
from sklearn.utils import Bunch

from svmlab.data.dataset import Data, Dataset, Rows, Task
from svmlab.registry import register


def _classes(bunch: Bunch) -> Data:
    return Data(Rows.of(bunch.data, bunch.target_names[bunch.target]), task=Task.CLASSIFICATION)


@register("breast_cancer")
@final
@dataclass(frozen=True)
class BreastCancer(Dataset):
    """569 tumours, benign or malignant, with 30 measurements of their cell nuclei."""

    def load(self, seed: int) -> Data:
        return _classes(datasets.load_breast_cancer())


@register("iris")
@final
@dataclass(frozen=True)
class Iris(Dataset):
    """150 flowers of three species, with four lengths each."""

    def load(self, seed: int) -> Data:
        return _classes(datasets.load_iris())


@register("wine")
@final
@dataclass(frozen=True)
class Wine(Dataset):
    """178 wines of three cultivars, with 13 chemical measurements."""

    def load(self, seed: int) -> Data:
        return _classes(datasets.load_wine())


@register("digits")
@final
@dataclass(frozen=True)
class Digits(Dataset):
    """1,797 handwritten digits of 8 x 8 pixels."""

    def load(self, seed: int) -> Data:
        return _classes(datasets.load_digits())


@register("diabetes")
@final
@dataclass(frozen=True)
class Diabetes(Dataset):
    """442 patients with ten measurements; the target is the disease's progress a year later."""

    def load(self, seed: int) -> Data:
        X, y = datasets.load_diabetes(return_X_y=True, scaled=False)
        return Data(Rows.of(X, y), task=Task.REGRESSION)
