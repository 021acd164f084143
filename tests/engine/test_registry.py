"""Registering plugins. A new interpreter does it, so that the other tests' registry stays clean."""

from dataclasses import dataclass

import pytest

from engine.samples import clouds, python
from svmlab import SVC, Kernel, UserError, register

OWN_PLUGINS = """
import sys
from dataclasses import dataclass
import svmlab
from svmlab.registry import lookup, names

@svmlab.register("scaled_dot")
@dataclass(frozen=True)
class ScaledDot(svmlab.Kernel):
    gamma: float = 1.0
    def block(self, A, B):
        return self.gamma * A @ B.T

@svmlab.register("relay")
@dataclass(frozen=True)
class Relay(svmlab.Solver):
    def solve(self, problem, gram, start=None):
        return lookup(svmlab.Solver, "smo")(tol=self.tol / 10).solve(problem, gram)

X, y = [[0.0], [1.0], [3.0], [4.0]], [0, 0, 1, 1]
model = svmlab.SVC(kernel="scaled_dot", gamma=4.0, solver="relay").fit(X, y)
svmlab.SweepCV(svmlab.SVC(), {"C": [1, 2]}, cv=2).fit(X, y)
print("scaled_dot" in names(svmlab.Kernel), model.stop_reason_, round(model.margin_, 3))
print(*sorted({name.split(".")[0] for name in sys.modules}))
"""


@pytest.fixture(scope="module")
def printed():
    return python("-c", OWN_PLUGINS, check=True).stdout.splitlines()


def test_a_registered_kernel_and_solver_are_used_by_name(printed):
    """The classes are 2 apart, and the kernel doubles every length."""
    assert printed[0] == "True optimal 2.0"


def test_fits_and_sweeps_load_none_of_the_framework(printed):
    loaded = set(printed[1].split())
    assert "numba" in loaded
    assert not loaded & {"hydra", "omegaconf", "mlflow", "matplotlib"}


def test_a_name_cannot_be_taken_twice():
    @dataclass(frozen=True)
    class Rival(Kernel):
        pass

    with pytest.raises(UserError, match=r"Both .* define the kernel 'rbf'"):
        register("rbf")(Rival)


def test_a_plugin_needs_a_contract():
    with pytest.raises(UserError, match="must subclass a contract"):
        register("plain")(dict)


@pytest.mark.parametrize(
    ("typed", "meant"), [({"kernel": "rfb"}, "rbf"), ({"solver": "SMO"}, "smo")]
)
def test_an_unknown_name_gets_the_nearest_one(typed, meant):
    with pytest.raises(UserError, match=f"Did you mean '{meant}'"):
        SVC(**typed).fit(*clouds(10))
