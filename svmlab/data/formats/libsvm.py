"""LIBSVM and SVM-light files: a label, perhaps a qid, then index:value pairs, on each line."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import filterfalse, islice
from pathlib import Path

import numpy as np
from scipy import sparse

from svmlab.core.arrays import Floats, Indices
from svmlab.core.errors import UserError
from svmlab.data import limits

NUMBER = rb"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
LINE_START = re.compile(rb"(?:%b(?:,\d+)*\s+)?(?:qid|\d+):%b(?:\s|$)" % (NUMBER, NUMBER))
LINE = re.compile(rb"(?:%b(?:,\d+)*)?(?:(?:^|\s+)(?:qid|\d+):%b)*" % (NUMBER, NUMBER))
LABEL_ALONE = re.compile(NUMBER)
LINES_SNIFFED = 20
BYTES_SNIFFED = 2**20
BYTES_SNIFFED_IN_LINE = 200


@dataclass(frozen=True, eq=False)
class SparseRows:
    """A run of a file's rows. The matrix has the indices as they are written."""

    source: str
    matrix: sparse.csr_matrix
    labels: Floats | None
    queries: Indices | None
    numbers: Indices


def is_libsvm(block: bytes, is_expected: bool) -> bool:
    """Rows may hold a label alone, and only a file that is expected may hold no other rows."""
    lines = (line for _, line in _data_lines(block[:BYTES_SNIFFED]))
    longer = list(islice(filterfalse(LABEL_ALONE.fullmatch, lines), LINES_SNIFFED))
    starts = (line[:BYTES_SNIFFED_IN_LINE] for line in longer if LINE_START.match(line))
    if any(
        LINE.fullmatch(s.rpartition(b" ")[0] if s[BYTES_SNIFFED_IN_LINE - 1 :] else s)
        for s in starts
    ):
        return True
    return is_expected and not longer


def read_libsvm(path: Path, blocks: Iterable[bytes]) -> Iterator[SparseRows]:
    done, has_labels, has_queries = 0, None, False
    for block in blocks:
        n_lines = block.count(b"\n")
        if (first := next(_data_lines(block), None)) is not None:
            if has_labels is None:
                has_labels = b":" not in first[1].split(maxsplit=1)[0]
                has_queries = b"qid:" in first[1]
            if not has_labels:
                block = re.sub(rb"(?m)^(?=[ \t]*[^\s#])", b"0 ", block)
            X, y, queries = _parse(path, block, done, has_queries)
            is_compact = len(y) == n_lines
            lines = (
                np.arange(n_lines) if is_compact else np.array([n for n, _ in _data_lines(block)])
            )
            yield SparseRows(str(path), X, y if has_labels else None, queries, lines + done + 1)
        done += n_lines


def _data_lines(block: bytes) -> Iterator[tuple[int, bytes]]:
    for place, line in enumerate(io.BytesIO(block)):
        if content := line.partition(b"#")[0].strip():
            yield place, content


def _load(text: bytes, has_queries: bool) -> tuple[sparse.csr_matrix, Floats, Indices | None]:
    from sklearn.datasets import load_svmlight_file

    beyond = f"an index is above the limit of {limits.MOST_FEATURE_INDEX:,}; renumber the features"
    asks = has_queries or b"qid:" in text
    try:
        X, y, *queries = load_svmlight_file(io.BytesIO(text), zero_based=True, query_id=asks)
    except OverflowError:
        raise ValueError(beyond) from None
    if X.shape[1] > limits.MOST_FEATURE_INDEX + 1:
        raise ValueError(beyond)
    if not (np.isfinite(X.data).all() and np.isfinite(y).all()):
        raise ValueError("a value is not a finite number")
    if asks and len(queries[0]) != len(y) * has_queries:
        raise ValueError("either every row has a qid, or none")
    # Built from its parts, the matrix takes 32-bit indices.
    compact = sparse.csr_matrix((X.data, X.indices, X.indptr), shape=X.shape)
    return compact, y, queries[0] if has_queries else None


def _parse(
    path: Path, block: bytes, done: int, has_queries: bool
) -> tuple[sparse.csr_matrix, Floats, Indices | None]:
    try:
        return _load(block, has_queries)
    except ValueError as error:
        cause = error
    # The reader does not say where it failed, so halve the lines until one is left.
    lines = list(_data_lines(block))
    while len(lines) > 1:
        half = lines[: len(lines) // 2]
        try:
            _load(b"\n".join(line for _, line in half), has_queries)
            lines = lines[len(half) :]
        except ValueError as error:
            lines, cause = half, error
    raise UserError(
        f"{path}, row {done + lines[0][0] + 1}, is not 'label index:value ...' as in a LIBSVM "
        f"file: {str(cause)[:200]}"
    )
