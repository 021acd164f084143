"""KeLP's files: a label, then named fields such as `|BT:tree| (A(b)) |ET|`, on each line."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from svmlab.core.errors import UserError
from svmlab.data.cells import Cells
from svmlab.data.grid import Grid, check_names

FIELD_START = re.compile(r"\|B([A-Z]{1,2}):(\w+)\|")
STRING_OR_TREE = ("S", "T")


def read_kelp(path: Path, blocks: Iterable[bytes]) -> Iterator[Grid]:
    """A column for each string and each tree, and then the label."""
    names: list[str] = []
    done = 0
    for block in blocks:
        lines = block.decode().split("\n")[:-1]
        rows = {n: _fields(line) for n, line in enumerate(lines, done + 1) if line.strip()}
        done += len(lines)
        for number, row in rows.items():
            names = names or list(row)
            if row.keys() != set(names):
                raise UserError(f"{path}, row {number}, has other fields than the first row.")
        check_names(path, names)
        columns = {name: Cells(pa.array([row[name] for row in rows.values()])) for name in names}
        if rows:
            yield Grid(str(path), columns, np.array(list(rows)), True, "KeLP's format")


def _fields(line: str) -> dict[str, str]:
    label, *rest = FIELD_START.split(line)
    fields = {
        name: text.strip().removesuffix(f"|E{kind}|")
        for kind, name, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True)
        if kind in STRING_OR_TREE
    }
    return {**fields, "label": label}
