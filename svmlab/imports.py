"""Loading the libraries quickly, in a process that is svmlab's own."""

import gc
from importlib import import_module
from types import ModuleType

YOUNG_OBJECTS_PER_COLLECTION = 100_000


def import_for_good(name: str) -> ModuleType:
    """What an import makes lives until the process ends, so the collector need never trace it."""
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.set_threshold(YOUNG_OBJECTS_PER_COLLECTION)
        gc.enable()
