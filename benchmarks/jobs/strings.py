"""From strings to their kernel matrix, against n-gram counts and a sparse product."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from benchmarks.answers import Verdict, judge
from benchmarks.jobs.features.peers import spectrum
from benchmarks.options import Options
from benchmarks.rows import Race, Table
from benchmarks.timing import Watch, race
from svmlab_plugins.kernels.spectrum import Spectrum

STRINGS = Table("The normalised spectrum kernel's whole matrix, from strings", 1, 1)
FILES = {"sms": "SMSSpamCollection", "promoters": "promoters.data"}
LENGTHS = (2, 3, 5)


def _matrix(texts: list[str], k: int, watch: Watch, who: str, options: Options) -> None:
    ours, theirs = partial(Spectrum(k=k).block, texts, texts), partial(spectrum, texts, texts, k)
    watch("matrix", ours if who == "svmlab" else theirs, lambda K: K.mean(axis=1))


def _same_means(ours: np.ndarray, theirs: Mapping[str, np.ndarray]) -> Verdict:
    gap = max(np.abs(ours - means).max() for means in theirs.values())
    return Verdict(bool(gap < 1e-12), f"row means differ by {gap:.0e}")


def strings(options: Options) -> Iterator[Race]:
    rows = {f"{name} k={k}": (file, k) for name, file in FILES.items() for k in LENGTHS}
    for row in options.chosen(rows):
        file, k = rows[row]
        lines = (options.data / "strings" / file).read_text("utf-8").splitlines()
        # scikit-learn folds each run of spaces into one, so both sides get the text that way.
        texts = [" ".join(line.rpartition("\t")[2].split()) for line in lines]
        task = partial(_matrix, texts[: options.rows(len(texts))], k)
        timings = race(task, ["matrix"], ["scikit-learn"], options)["matrix"]
        yield Race(STRINGS, row, timings, judge(_same_means, timings))
