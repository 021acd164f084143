"""A state is plain values, lists, mappings and arrays. It is stored as JSON and numeric arrays.

What JSON cannot hold becomes a mapping with one key, which starts with $.
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Arrays = dict[str, NDArray[Any]]
NUMERIC_KINDS = "biuf"


def pack(value: Any, arrays: Arrays) -> Any:
    """The value as strict JSON. Its numeric arrays are added to `arrays`, and named."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [pack(each, arrays) for each in value]
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: pack(each, arrays) for key, each in value.items()}
        return {"$pairs": pack(list(value.items()), arrays)}
    if sparse.issparse(value):
        rows = value.tocsr()
        return {"$sparse": pack([rows.data, rows.indices, rows.indptr, rows.shape], arrays)}
    if isinstance(value, np.ndarray):
        return _pack_array(value, arrays)
    raise TypeError(f"a {type(value).__name__} is neither a JSON value nor an array")


def unpack(packed: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    if isinstance(packed, list):
        return [unpack(each, arrays) for each in packed]
    if not isinstance(packed, dict):
        return packed
    match {key: unpack(each, arrays) for key, each in packed.items()}:
        case {"$float": text}:
            return float(text)
        case {"$array": name}:
            return arrays[name]
        case {"$pairs": pairs}:
            return dict(pairs)
        case {"$objects": items}:
            return _objects(items)
        case {"$sets": [vectors, ends]}:
            return _objects(np.split(vectors, ends[:-1]))
        case {"$sparse": [values, columns, starts, shape]}:
            rows = sparse.csr_matrix((values, columns, starts), tuple(shape))
            # Compiled loops trust these indices.
            rows.check_format(full_check=True)
            return rows
        case mapping:
            return mapping


def _pack_array(array: NDArray[Any], arrays: Arrays) -> dict[str, Any]:
    if array.dtype.kind in NUMERIC_KINDS:
        name = f"array_{len(arrays)}"
        arrays[name] = array
        return {"$array": name}
    if len(array) and all(isinstance(each, np.ndarray) for each in array):
        ends = np.cumsum([len(each) for each in array])
        return {"$sets": pack([np.concatenate(array), ends], arrays)}
    return {"$objects": pack(array.tolist(), arrays)}


def _objects(items: Iterable[Any]) -> NDArray[Any]:
    return np.fromiter(items, dtype=object)
