import sys
from pathlib import Path

import pytest

from svmlab import Kernel, registry
from svmlab.search.sources import local_plugins
from svmlab.storage.local_plugins import load_local_plugins

# It leaves a trace of its work, and can take its process down once, as a failing machine would.
PLUGIN = """
import os, signal
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import svmlab
from svmlab.core.kernel import DistanceKernel

HERE = Path({folder!r})


def trace(event):
    with open(HERE / "trace", "a") as file:
        print(os.getpid(), event, file=file)


@svmlab.register("traced")
@dataclass(frozen=True)
class Traced(DistanceKernel):
    rate: float = 1.0
    positive_semidefinite = True

    def points(self, X, balanced):
        trace("table")
        return super().points(X, balanced)

    def from_base(self, base):
        trace(self.rate)
        if (fuse := HERE / f"fuse_{{self.rate}}").exists():
            fuse.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return np.exp(-{factor} * self.rate * base)
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """Writes and loads ./plugins/traced.py, and gives its kernel."""
    monkeypatch.chdir(tmp_path)
    Path("plugins").mkdir()

    def load(factor=1):
        Path("plugins/traced.py").write_text(PLUGIN.format(folder=str(tmp_path), factor=factor))
        load_local_plugins()
        return registry.lookup(Kernel, "traced")

    yield load
    sys.modules.pop("svmlab_local_traced", None)
    registry._loaded[Kernel.entry_point_group].pop("traced", None)


@pytest.fixture(autouse=True, scope="module")
def _no_plugins_of_earlier_tests():
    """Every local plugin that this process has loaded would travel to the workers."""
    for name in local_plugins():
        del sys.modules[name]
