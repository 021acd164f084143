"""How the inner loops are compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.extending import is_jitted

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile a loop whose arithmetic stays as written, apart from fused multiply-adds."""
    return _compile(function, {"contract"})


def vectorised(function: F) -> F:
    """Compile a loop whose sums may be reordered, which lets them use vector instructions."""
    return _compile(function, {"contract", "reassoc", "nsz", "arcp"})


def _compile(function: Any, fastmath: set[str]) -> Any:
    # Numba's cache notices edits to a function's own file only. Naming the cache after the
    # compiled functions that the file imports makes it notice edits to those too.
    imported = [
        value.py_func.__qualname__
        for value in function.__globals__.values()
        if is_jitted(value) and value.__module__ != function.__module__
    ]
    source = Path(function.__code__.co_filename).read_bytes()
    function.__qualname__ += f"_{zlib.crc32(source + ''.join(imported).encode()):08x}"
    # Without the runtime a loop cannot allocate, but row views cost no atomic reference counts,
    # over which threads that share a matrix would fight.
    options = {"nogil": True, "cache": True, "error_model": "numpy", "_nrt": False}
    return njit(fastmath=fastmath, no_cfunc_wrapper=True, **options)(function)
