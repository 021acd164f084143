"""The contract behind each config group, and the user's own plugins in ./plugins/."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from svmlab.analysis.contract import Analysis
from svmlab.core.errors import UserError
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


def load_local_plugins() -> None:
    for path in sorted(Path("plugins").glob("[!_.]*.py")):
        name = f"svmlab_local_{path.stem}"
        spec = spec_from_file_location(name, path.absolute())
        assert spec is not None
        assert spec.loader is not None
        sys.modules[name] = module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except Exception as error:
            raise UserError(f"Cannot load {path}: {type(error).__name__}: {error}") from error
