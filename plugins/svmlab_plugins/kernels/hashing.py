"""64-bit keys that stand for substrings, cells and subtrees.

Among a million distinct things, the chance that any two share a key is 3 in 100 million.
"""

from typing import Any

import numpy as np

from svmlab.core.compiled import inner

NO_KEY = np.uint64(0)
_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@inner
def extended(key: Any, item: Any) -> Any:
    """The key of a sequence with one more item. The constants are SplitMix64's."""
    mixed = np.uint64(key) + np.uint64(item) + _STEP
    mixed = (mixed ^ (mixed >> np.uint64(30))) * _FIRST
    mixed = (mixed ^ (mixed >> np.uint64(27))) * _SECOND
    return mixed ^ (mixed >> np.uint64(31))
