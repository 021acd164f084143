"""Reading each format, against a library that reads it. The command also fits a cheap model."""

import gzip
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.answers import Verdict
from benchmarks.jobs.features import inputs
from benchmarks.jobs.features.case import Case, time_cases
from benchmarks.jobs.reading import CASES
from benchmarks.options import Options
from benchmarks.rows import Feature, Table

# Large rows, the peer, and the case of the `reading` job that lends its writer and its reader.
FORMATS = {
    "csv": (300_000, "pyarrow", "csv export"),
    "parquet": (300_000, "pyarrow", "parquet"),
    "excel": (20_000, "calamine", "excel"),
    "arff": (100_000, "liac-arff", "arff"),
    "libsvm": (100_000, "scikit-learn", "libsvm"),
    "kelp": (5000, "a regular expression", None),
}
KELP_FIELD = re.compile(r"\|B\w+:(\w+)\|(.*?)\|E\w+\|")


@dataclass(frozen=True)
class Reader(Case):
    peer: str
    lender: str | None

    def write(self, n_rows: int, path: Path, options: Options) -> list[str]:
        words = [f"dataset.path={path}", "tuning=none", "evaluation=none"]
        if self.lender is None:
            with gzip.open(options.data / "trees" / "train_5500.coarse.klp.gz") as file:
                path.write_bytes(b"".join(islice(cycle(file), n_rows)))
            return [*words, "kernel=tree", "dataset.text=lct"]
        make = inputs.quantities if self.name == "libsvm" else inputs.houses
        *_, suffix, write, _ = CASES[self.lender]
        write(make(n_rows, options), named := path.with_suffix(suffix))
        path.hardlink_to(named)
        return [*words, "model=least_squares"]

    def peers(self) -> Sequence[str]:
        return [self.peer]

    def job(
        self, who: str, path: Path, ours: Any, options: Options
    ) -> tuple[Callable[[], Any], Callable[[Any], Any]]:
        read = _ours if who == "svmlab" else CASES[self.lender][-1] if self.lender else _kelp
        named = max(path.parent.glob(f"{path.name}*"))
        return partial(read, named), lambda rows: rows.shape[0]

    def compare(self, ours: int, theirs: Mapping[str, int]) -> Verdict:
        return Verdict({ours} == {*theirs.values()}, f"{ours:,} rows")


def _ours(path: Path) -> Any:
    from svmlab_plugins.datasets.file import File

    return File(path=str(path)).load(0).train.features


def _kelp(path: Path) -> pd.DataFrame:
    with path.open() as file:
        return pd.DataFrame(dict(KELP_FIELD.findall(line), y=line.split()[0]) for line in file)


def readers(options: Options) -> Iterator[Feature]:
    cases = [Reader(name, *rest) for name, rest in FORMATS.items()]
    return time_cases(Table("Reader"), cases, options)
