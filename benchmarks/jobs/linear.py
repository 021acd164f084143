"""One linear fit, against LIBLINEAR with the hinge loss, a bias and its default tolerance."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.answers import judge, no_worse_objective
from benchmarks.contenders import WARM_UP_ROWS, estimator, library, stored
from benchmarks.datasets import Sample, read
from benchmarks.options import Options
from benchmarks.rows import Race, Table
from benchmarks.timing import Watch, race

LINEAR = Table("One linear fit, C = 1", 2, 1)
LARGE = Table("One linear fit of generated sparse rows")
C = 1.0
# LIBLINEAR's default. Both sides stop when the residuals of the dual agree this closely.
TOL = 0.1


def primal_objective(sample: Sample, w: Any, bias: float) -> float:
    """|w|^2 / 2 + C sum(hinge), where the greater label is the positive class."""
    w = np.ravel(w.toarray() if sparse.issparse(w) else w)
    margins = np.where(sample.y == sample.y.max(), 1, -1) * (sample.X @ w + bias)
    return float(w @ w / 2 + C * np.maximum(0, 1 - margins).sum())


def _fit(sample: Sample, watch: Watch, who: str, options: Options) -> None:
    objective = partial(primal_objective, sample)
    if who == "liblinear":
        problem = library(who).problem(sample.y, sample.X, bias=1)
        train = partial(library(who).train, problem, f"-q -s 3 -B 1 -c {C} -e {TOL}")
        watch("fit", train, lambda m: objective(*m.get_decfun(np.argmax(m.get_labels()).item())))
        return

    def fit(rows: Sample) -> Any:
        model = estimator(who, options.threads, kernel="linear", C=C, tol=TOL, cache_size=2000)
        return model.fit(rows.X, rows.y)

    fit(stored(who, sample.draw(WARM_UP_ROWS)))
    watch("fit", partial(fit, stored(who, sample)), lambda m: objective(m.coef_, m.intercept_[0]))


def _generated(n_rows: int, seed: int) -> Sample:
    """Rows like text, with 30 of 100,000 columns each, and noisy labels."""
    random, shape = np.random.default_rng(seed), (n_rows, 100_000)
    X = sparse.csr_matrix(sparse.random_array(shape, density=3e-4, rng=random) / 3)
    noisy = X @ random.normal(size=shape[1]) + 0.3 * random.normal(size=n_rows)
    return Sample(X, np.sign(noisy))


def _fit_generated(n_rows: int, watch: Watch, who: str, options: Options) -> None:
    _fit(_generated(options.rows(n_rows), options.seed), watch, who, options)


def large_linear(options: Options) -> Iterator[Race]:
    for n_rows in (10**5, 10**6):
        timings = race(partial(_fit_generated, n_rows), ["fit"], ["liblinear"], options)["fit"]
        yield Race(LARGE, f"{n_rows:,} rows", timings, judge(no_worse_objective, timings))


def linear(options: Options) -> Iterator[Race]:
    for name in options.chosen(["a9a", "w8a", "ijcnn1", "reuters"]):
        whole = read(name, options)
        task = partial(_fit, whole.draw(options.rows(len(whole.y))))
        timings = race(task, ["fit"], ["liblinear"], options)["fit"]
        yield Race(LINEAR, name, timings, judge(no_worse_objective, timings))
