"""LIBSVM files: a label, then index:value pairs, on each line."""

import io
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from svmlab.core.errors import UserError
from svmlab.data.cells import NUMBER
from svmlab.data.dataset import Data, Rows

LINE = re.compile(rf"{NUMBER}(?:\s+qid:\d+)?(?:\s+\d+:{NUMBER})*")
LINES_SNIFFED = 100
LEAST_DENSE_SHARE = 0.5


def is_libsvm(text: str) -> bool:
    first_lines = islice(_data_lines(text), LINES_SNIFFED)
    return any(":" in line and LINE.fullmatch(line) for _, line in first_lines)


def read_libsvm(files: list[tuple[Path, str]]) -> Data:
    """Read a training file and perhaps a test file, with one index base and one width."""
    lines = [dict(_data_lines(text)) for _, text in files]
    parts = [_parse(path, numbered) for (path, _), numbered in zip(files, lines, strict=True)]
    base = 0 if any((X.indices == 0).any() for X, _ in parts) else 1
    width = max(X.shape[1] for X, _ in parts) - base
    n_train, n_entries = parts[0][0].shape[0], parts[0][0].count_nonzero()
    dense = n_entries >= LEAST_DENSE_SHARE * n_train * width

    rows = []
    for (X, y), numbered in zip(parts, lines, strict=True):
        X = sparse.csr_matrix((X.data, X.indices - base, X.indptr), shape=(len(y), width))
        rows.append(Rows(pd.DataFrame(X.toarray()) if dense else X, y, np.array(list(numbered))))
    note = f"LIBSVM format, {'dense' if dense else 'sparse'}, indices from {base}"
    has_queries = "qid:" in next(iter(lines[0].values()))
    warning = "The file's qid fields are ignored, so one query's rows may lie across a split."
    return Data(
        rows[0],
        rows[1] if len(rows) > 1 else None,
        notes=(note,),
        warnings=(warning,) if has_queries else (),
    )


def _data_lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), start=1):
        if content := line.partition("#")[0].strip():
            yield number, content


def _load(text: str) -> tuple[sparse.csr_matrix, np.ndarray]:
    X, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    if not (np.isfinite(X.data).all() and np.isfinite(y).all()):
        raise ValueError("a value is not a finite number")
    return X, y


def _parse(path: Path, lines: Mapping[int, str]) -> tuple[sparse.csr_matrix, np.ndarray]:
    if not lines:
        raise UserError(f"{path} holds no rows.")
    try:
        return _load("\n".join(lines.values()))
    except (ValueError, OverflowError):
        # The reader does not say where it failed, so ask it line by line.
        for number, line in lines.items():
            try:
                _load(line)
            except (ValueError, OverflowError) as error:
                raise UserError(
                    f"{path}, row {number}, is not 'label index:value ...' as in a LIBSVM file: "
                    f"{error}"
                ) from error
        raise
