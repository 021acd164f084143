"""A digest of data, settings and code that is the same in every process.

joblib.hash and Dask's tokens know a class by its name, and so would miss an edited kernel.
"""

import hashlib
import pickle
import zlib
from functools import cache
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from svmlab.search.sources import source_of

# A run's default memory is whatever is free, and a search may resume on another machine.
RESOURCES = {"n_jobs", "cache_size"}
PLAIN = {str, float, int, bool, bytes, type(None), tuple, list, dict}

_checksum = cache(zlib.crc32)


def fingerprint(value: Any) -> str:
    """Raises what pickle does where the value has no state to read."""
    digest = hashlib.sha256()
    _Describer(SimpleNamespace(write=digest.update)).dump(value)
    return digest.hexdigest()[:32]


class _Describer(pickle.Pickler):
    """Walks any object as pickle does, into a stream that is hashed and never loaded."""

    def __init__(self, sink: Any) -> None:
        super().__init__(sink, protocol=5)
        # With no memo, it is all one whether equal values are also the same object.
        self.fast = True
        self._code_seen: dict[Any, int] = {}

    def persistent_id(self, value: Any) -> Any:
        """What stands for a value whose pickle says too little, or varies."""
        if type(value) in PLAIN:
            return None
        if type(value) in (np.ndarray, np.memmap) and not value.dtype.hasobject:
            content = hashlib.sha256(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
            return str(value.dtype), value.shape, content.digest()
        if sparse.issparse(value):
            rows = value.tocsr()
            return rows.shape, rows.data, rows.indices, rows.indptr
        if isinstance(value, set | frozenset):
            return sorted(map(fingerprint, value))
        if isinstance(value, BaseEstimator):
            return type(value), {k: v for k, v in vars(value).items() if k not in RESOURCES}
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, type | FunctionType):
            return self._code(value)
        if callable(value) and hasattr(value, "__wrapped__"):
            return getattr(value, "__self__", None), value.__wrapped__
        return None

    def _code(self, value: Any) -> Any:
        if value in self._code_seen:
            return self._code_seen[value]
        self._code_seen[value] = len(self._code_seen)
        source = source_of(value.__module__)
        named = value.__module__, value.__qualname__, source and _checksum(source)
        is_whole = source is not None and "<" not in value.__qualname__
        if isinstance(value, type):
            return named, value.__bases__, None if is_whole else _members(value)
        if is_whole:
            return named
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        names = [] if source else sorted(_names(value.__code__) & value.__globals__.keys())
        used = {name: value.__globals__[name] for name in names}
        return named, value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, used


def _members(cls: type) -> dict[str, Any]:
    """Its methods and constants. What `__init__` does shows in the instance."""
    own = {k: v for k, v in vars(cls).items() if k == "__call__" or not k.startswith("__")}
    bare = {k: getattr(v, "fget", getattr(v, "__wrapped__", v)) for k, v in own.items()}
    return {k: v for k, v in bare.items() if isinstance(v, FunctionType | str | int | float)}


def _names(code: CodeType) -> set[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)
