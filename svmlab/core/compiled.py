"""How the inner loops are compiled."""

import gc
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from enum import EnumType
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils, event
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic, is_jitted

F = TypeVar("F", bound=Callable[..., Any])
_REORDERED = {"contract", "reassoc", "nsz", "arcp"}


instruction: Callable[[Any], Any] = intrinsic
"""Defines a function by the LLVM code that it generates."""


def compiled(function: F) -> F:
    """Compile a loop whose arithmetic stays as written, apart from fused multiply-adds."""
    return _compile(function, {"contract"})


def vectorised(function: F) -> F:
    """Compile a loop whose sums may be reordered, which lets them use vector instructions."""
    return _compile(function, _REORDERED)


def finite(function: F) -> F:
    """As `vectorised`, where NaN need not be noticed. Then a max or a min vectorises too."""
    return _compile(function, _REORDERED | {"nnan"})


def inner(function: F) -> F:
    """As `compiled`, but quicker to compile, and a call from Python would crash."""
    return _compile(function, {"contract"}, no_cpython_wrapper=True)


def inlined(function: F) -> F:
    """As `inner`, vectorised, for a helper of a hot loop: a call would copy its arrays' fields."""
    return _compile(function, _REORDERED, forceinline=True, no_cpython_wrapper=True)


def merged(function: F) -> F:
    """Copy a function into its one caller. Numba optimises and assembles all that a function calls
    again, so each level that is merged away shortens the first run."""
    return _compile(function, {"contract"}, inline="always")


def announced(function: F) -> F:
    """Say so when this function, which takes long to compile, is not in the cache."""

    class Announcer(event.Listener):
        collecting = False

        def on_start(self, happening: Any) -> None:
            if happening.data["dispatcher"] is function:
                print("svmlab: compiling for this machine, once (about 20 s)", file=sys.stderr)
                # Collecting garbage would take an eighth of that time.
                self.collecting = gc.isenabled()
                gc.disable()

        def on_end(self, happening: Any) -> None:
            if happening.data["dispatcher"] is function and self.collecting:
                gc.enable()

    event.register("numba:compile", Announcer())
    return function


@instruction
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """In compiled code: start fetching the memory of array[index], or of that row, for later."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view, byte, word = (
            context.make_array(array)(context, builder, arguments[0]),
            ir.IntType(8),
            ir.IntType(32),
        )
        position = context.cast(builder, arguments[1], index, types.intp)
        offset = builder.mul(position, builder.extract_value(view.strides, 0))
        address = builder.gep(builder.bitcast(view.data, byte.as_pointer()), [offset])
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, word(0), word(3), word(1)])  # to read, keep, as data
        return context.get_dummy_value()

    return types.none(array, index), generate


def _compile(function: Any, fastmath: set[str], **options: Any) -> Any:
    function.__qualname__ += _stamp(function.__module__, function.__code__.co_filename)
    # Without the runtime a loop cannot allocate, but row views cost no atomic reference counts,
    # over which threads that share a matrix would fight.
    options |= {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    dispatcher = njit(function, fastmath=fastmath, **options)
    dispatcher._cache = _QuickCache(function)
    return dispatcher


@cache
def _stamp(module: str, path: str) -> str:
    """A suffix for the names of a file's cached code, which changes with all that goes into it.

    Numba's cache notices edits to a function's own file only, and freezes imported constants.
    """
    imported = []
    for value in getattr(sys.modules.get(module), "__dict__", {}).values():
        if is_jitted(value):
            imported.append(value.py_func.__qualname__)
        elif isinstance(value, int | float | tuple | np.number | EnumType):
            imported.append(repr(list(value) if isinstance(value, EnumType) else value))
    sources = Path(path).read_bytes() + Path(__file__).read_bytes()
    return f"_{zlib.crc32(sources + ''.join(imported).encode()):08x}"


class _QuickCache(NullCache):
    """Numba's own imports all that compiling would need, which takes longer than most fits."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        if self._files is None:
            return None
        with self._files._guard_against_spurious_io_errors():
            return self._files._load_overload(signature, context)

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._files is not None:
            self._files.save_overload(signature, result)

    @cached_property
    def _files(self) -> Any:
        """Beside the source or, for a read-only install, in the user's cache folder. Or nowhere."""
        with suppress(RuntimeError):
            return FunctionCache(self._function)
        return None
