"""The contract behind each config group."""

from svmlab.analysis.contract import Analysis
from svmlab.core.kernel import Kernel
from svmlab.core.plugin import Plugin
from svmlab.core.solver import Solver
from svmlab.data.dataset import Dataset
from svmlab.search.strategy import TuningStrategy
from svmlab.study.model import Model

CONTRACTS: dict[str, type[Plugin]] = {
    "dataset": Dataset,
    "kernel": Kernel,
    "solver": Solver,
    "model": Model,
    "tuning": TuningStrategy,
    "analysis": Analysis,
}
