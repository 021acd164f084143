"""The built-in kernels. `from svmlab_plugins.kernels import Tree` loads that one alone."""

from typing import Any

from svmlab.core.kernel import Kernel
from svmlab.registry import lookup, names


def __getattr__(name: str) -> Any:
    if name[:1].isupper() and name.lower() in names(Kernel):
        return lookup(Kernel, name.lower())
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
