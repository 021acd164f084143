"""The source of loaded modules: part of a journal's key, and how local plugins reach workers."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

LOCAL_PREFIX = "svmlab_local_"

# The first reading stands until the module is loaded again, since an edit alone changes no code.
_read: dict[str, tuple[Any, bytes | None]] = {}


def source_of(module_name: str) -> bytes | None:
    """None for code that has no Python file to itself: a script's, a notebook's, or compiled."""
    spec = getattr(sys.modules.get(module_name), "__spec__", None)
    if spec is None or module_name == "__main__" or not str(spec.origin).endswith(".py"):
        return None
    if module_name not in _read or _read[module_name][0] is not spec:
        path = Path(spec.origin)
        _read[module_name] = spec, path.read_bytes() if path.is_file() else None
    return _read[module_name][1]


def local_plugins() -> dict[str, bytes]:
    """The modules that were loaded from ./plugins/, in the order of their names."""
    names = sorted(name for name in list(sys.modules) if name.startswith(LOCAL_PREFIX))
    return {name: source for name in names if (source := source_of(name)) is not None}


def load_module(name: str, path: Path) -> None:
    """Run a file as a module. One that fails is forgotten, so that no worker is sent it."""
    spec: Any = spec_from_file_location(name, path.absolute())
    sys.modules[name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(sys.modules[name])
    except BaseException:
        del sys.modules[name]
        raise
