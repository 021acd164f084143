"""Reading a file, against the library that svmlab calls for its format, both on one thread.

A table's bare reader ends with a data frame, as svmlab does. pandas' own CSV reader is shown beside
it, for scale.
"""

import gzip
import math
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import arff
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet
from python_calamine import CalamineWorkbook
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from benchmarks.options import Options
from benchmarks.rows import Figure, Table
from benchmarks.timing import Timing, Watch, attempt
from svmlab_plugins.datasets.file import File

COST = Table("Reading: svmlab's time over the bare reader's")
GROWTH = Table("Reading: time and memory at ten times the rows, over those at one")
MOST_COST, MOST_GROWTH = 1.5, 12


def export(n_rows: int, options: Options) -> pd.DataFrame:
    """The bank's customers, drawn with replacement, with an id column and some gaps."""
    bank = pd.read_csv(options.data / "csv" / "bank.csv", sep=";")
    table = bank.sample(n_rows, replace=True, random_state=options.seed, ignore_index=True)
    table.insert(0, "customer_id", np.arange(n_rows) + 100_000)
    return table.assign(age=table["age"].mask(table.index % 50 == 49))


def measurements(n_rows: int, options: Options, width: int = 30) -> pd.DataFrame:
    random = np.random.default_rng(options.seed)
    table = pd.DataFrame(random.normal(size=(n_rows, width)).round(6)).add_prefix("x")
    return table.assign(y=random.integers(2, size=n_rows))


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    csv.write_csv(pa.Table.from_pandas(table), path, csv.WriteOptions(quoting_style="none"))


def _write_gzip(table: pd.DataFrame, path: Path) -> None:
    _write_csv(table, path)
    path.write_bytes(gzip.compress(path.read_bytes(), 6))


def _write_arff(table: pd.DataFrame, path: Path) -> None:
    kinds = {
        name: "numeric" if column.dtype.kind in "if" else f"{{{','.join(column.unique())}}}"
        for name, column in table.items()
    }
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    rows = table.to_csv(header=False, index=False, na_rep="?")
    path.write_text(f"@relation export\n{header}@data\n{rows}")


def _write_libsvm(table: pd.DataFrame, path: Path) -> None:
    X = table.to_numpy()[:, :-1]
    dump_svmlight_file(X * (X > 0.5), table["y"], str(path), zero_based=False)


def _bare_csv(path: Path) -> pd.DataFrame:
    return csv.read_csv(path, csv.ReadOptions(use_threads=False)).to_pandas(use_threads=False)


def _pandas(path: Path) -> pd.DataFrame:
    with (
        pd.option_context("mode.max_threads", 1)
        if hasattr(pd.options.mode, "max_threads")
        else nullcontext()
    ):
        return pd.read_csv(path)


def _bare_parquet(path: Path) -> pd.DataFrame:
    return parquet.read_table(path, use_threads=False).to_pandas(use_threads=False)


def _bare_workbook(path: Path) -> pd.DataFrame:
    names, *rows = CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    return pd.DataFrame(rows, columns=names)


def _bare_arff(path: Path) -> pd.DataFrame:
    with path.open() as file:
        return pd.DataFrame(arff.load(file, encode_nominal=True)["data"])


def _bare_libsvm(path: Path) -> Any:
    return load_svmlight_file(path)[0]


Case = tuple[Callable[..., pd.DataFrame], int, str, Callable[..., Any], Callable[[Path], Any]]
CASES: dict[str, Case] = {
    "csv export": (export, 1_000_000, ".csv", _write_csv, _bare_csv),
    "csv numbers": (measurements, 500_000, ".csv", _write_csv, _bare_csv),
    "csv wide": (partial(measurements, width=5000), 2000, ".csv", _write_csv, _bare_csv),
    "csv gzip": (export, 1_000_000, ".csv.gz", _write_gzip, _bare_csv),
    "parquet": (export, 1_000_000, ".parquet", pd.DataFrame.to_parquet, _bare_parquet),
    "excel": (export, 30_000, ".xlsx", partial(pd.DataFrame.to_excel, index=False), _bare_workbook),
    "arff": (export, 100_000, ".arff", _write_arff, _bare_arff),
    "libsvm": (measurements, 200_000, ".svm", _write_libsvm, _bare_libsvm),
}


def _ours(path: Path) -> Any:
    return File(path=str(path)).load(0).train.features


def _read(read: Callable[[Path], Any], path: Path, watch: Watch, who: str, _: Options) -> None:
    """The answers are the rows read, and the most bytes that Python and Arrow held."""
    read(path)
    watch("time", partial(read, path), lambda rows: rows.shape[0])
    if who == "svmlab":
        tracemalloc.start()
        read(path)
        peak = tracemalloc.get_traced_memory()[1] + pa.default_memory_pool().max_memory()
        watch.report("memory", Timing(0, peak))


def reading(options: Options) -> Iterator[Figure]:
    for name in options.chosen(CASES):
        make, n_rows, suffix, write, bare = CASES[name]
        table = make(options.rows(n_rows), options)
        with TemporaryDirectory() as folder:
            large, small = (Path(folder, stem + suffix) for stem in ("large", "small"))
            write(table, large)
            write(table[: len(table) // 10], small)
            ours, tenth = (
                attempt(partial(_read, _ours, p), "svmlab", options) for p in (large, small)
            )
            peers = {"": bare} | ({", against pandas": _pandas} if bare is _bare_csv else {})
            for against, read in peers.items():
                theirs = attempt(partial(_read, read, large), "bare", options)["time"]
                agree = ours["time"].answer == theirs.answer == len(table)
                cost = ours["time"].seconds / theirs.seconds if agree else math.nan
                detail = f"{ours['time'].seconds:.2f} s and {theirs.seconds:.2f} s"
                title = f"{name}, {len(table):,} rows{against}"
                yield Figure(COST, title, cost, None if against else MOST_COST, True, detail)
        slower = ours["time"].seconds / tenth["time"].seconds
        yield Figure(GROWTH, f"{name}, time", slower, MOST_GROWTH, True)
        more, less = (each["memory"].answer or math.nan for each in (ours, tenth))
        yield Figure(
            GROWTH, f"{name}, memory", more / less, MOST_GROWTH, True, f"{more / 1e6:.0f} MB"
        )
