"""One fit of every model and variant of SVC, and each way to predict with it."""

import lzma
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.io import arff
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import Normalizer, scale

from benchmarks.answers import Comparison, Verdict, judge, same_labels, same_values
from benchmarks.contenders import WARM_UP_ROWS, estimator, stored
from benchmarks.datasets import Sample, read
from benchmarks.options import Options
from benchmarks.rows import Race, Table
from benchmarks.timing import Results, Watch, race

MODELS = Table("One fit of the other models", 3, 2)
VARIANTS = Table("One fit of each variant of SVC", 3, 2)
PREDICTIONS = Table("Each way to predict", 2, 1)

# Intelex goes first, and so is never stopped: it predicts the fastest, however slowly it fits.
PEERS = ["intelex", "scikit-learn", "libsvm"]
METHODS = ["predict", "decision_function", "predict_proba"]
TEST_ROWS = 4000


def _standardised(name: str, options: Options) -> Sample:
    return read(name, options).standardised()


def _normalised(name: str, options: Options) -> Sample:
    sample = read(name, options)
    return replace(sample, X=Normalizer().fit_transform(sample.X))


def _arff(name: str, options: Options) -> Sample:
    with lzma.open(options.data / "arff" / f"{name}.arff.xz", "rt") as file:
        table = scale(np.array(arff.loadarff(file)[0].tolist()))
    return Sample(table[:, :-1], table[:, -1])


@dataclass(frozen=True, eq=False)
class Case:
    """The test rows repeat the rest of the shuffled file, or else the training rows."""

    source: Callable[[str, Options], Sample]
    n_rows: int
    settings: dict[str, Any] = field(default_factory=dict)
    model: str = "SVC"

    def methods(self) -> list[str]:
        return METHODS[: 1 if "SVR" in self.model else 3 if "probability" in self.settings else 2]

    def comparison(self, stage: str) -> Comparison:
        if "SVR" in self.model or stage == "decision_function":
            return same_values
        if "probability" not in self.settings:
            return same_labels
        # Each library calibrates on folds of its own, and LIBSVM still predicts by vote.
        return partial(same_values, tolerance=0.1) if stage == "predict_proba" else _most_labels


CASES = {
    "SVR abalone_scale": Case(read, 4177, {"C": 10}, "SVR"),
    "SVR cpu_small": Case(_arff, 8192, {"C": 10}, "SVR"),
    "NuSVR winequality-white": Case(_standardised, 4898, {}, "NuSVR"),
    "NuSVR cal_housing": Case(_arff, 15_000, {}, "NuSVR"),
    "NuSVC mushrooms": Case(read, 8124, {"nu": 0.2}, "NuSVC"),
    "NuSVC ijcnn1": Case(_standardised, 20_000, {"nu": 0.1}, "NuSVC"),
    "OneClassSVM usps": Case(read, 6000, {"nu": 0.1}, "OneClassSVM"),
    "OneClassSVM a9a": Case(read, 12_000, {"nu": 0.2}, "OneClassSVM"),
    "linear phishing": Case(_standardised, 11_055, {"kernel": "linear"}),
    "polynomial ijcnn1": Case(_standardised, 20_000, {"kernel": "poly", "coef0": 1}),
    "polynomial usps": Case(read, 7291, {"kernel": "poly"}),
    "sigmoid a9a": Case(read, 10_000, {"kernel": "sigmoid", "gamma": 0.01}),
    "precomputed a5a": Case(read, 6414, {"kernel": "precomputed"}),
    "precomputed pendigits": Case(_standardised, 5000, {"kernel": "precomputed", "C": 10}),
    "weights ijcnn1": Case(_standardised, 20_000, {"class_weight": {1: 9, -1: 1}}),
    "sparse w8a": Case(read, 20_000, {"C": 10}),
    "20-classes news20": Case(_normalised, 4000, {"C": 4, "gamma": 0.5}),
    "28-classes abalone_scale": Case(read, 4177, {"C": 10}),
    "probability a5a": Case(read, 6414, {"probability": True}),
    "probability pendigits": Case(_standardised, 7494, {"probability": True}),
}


def _most_labels(ours: np.ndarray, theirs: Mapping[str, np.ndarray]) -> Verdict:
    count = min(int(np.sum(ours != labels)) for labels in theirs.values())
    return Verdict(count <= 0.03 * len(ours) + 10, f"of {len(ours):,} labels, {count} differ")


def _scale_gamma(sample: Sample) -> float:
    """scikit-learn's default, as the number that LIBSVM needs."""
    return 1 / (sample.X.shape[1] * sample.dense().X.var())


def _task(row: str, watch: Watch, who: str, options: Options) -> None:
    warnings.simplefilter("ignore")
    case = CASES[row]
    whole = case.source(row.split()[1], options)
    order = np.random.default_rng(options.seed).permutation(len(whole.y))
    n_rows, n_test = options.rows(case.n_rows), options.rows(TEST_ROWS)
    # LIBSVM numbers the classes in the order in which they first appear, the others by label.
    chosen = order[:n_rows]
    chosen = chosen[np.argsort(whole.y[chosen], kind="stable")] if who == "libsvm" else chosen
    others = order[n_rows:] if n_rows < len(order) else order
    train, test = whole.take(chosen), whole.take(np.resize(others, n_test))
    gamma = case.settings.get("gamma") or _scale_gamma(whole.take(order[:1000]))
    settings = {"gamma": gamma, "cache_size": 2000} | case.settings
    if case.model.endswith("SVC"):
        settings["decision_function_shape"] = "ovo"
    given = settings.get("kernel") == "precomputed"

    def prepared(sample: Sample, against: Sample) -> Sample:
        rows = rbf_kernel(sample.X, against.X, gamma=gamma) if given else sample.X
        return stored(who, replace(sample, X=rows), given)

    def fit(sample: Sample) -> Any:
        return estimator(who, options.threads, case.model, **settings).fit(sample.X, sample.y)

    few = train.draw(WARM_UP_ROWS)
    fit(prepared(few, few))
    rows, new = prepared(train, train), prepared(test, train).X
    model = watch("fit", partial(fit, rows), lambda model: model.predict(new))
    for method in case.methods() if "family-predict" in options.jobs else ():
        watch(method, partial(getattr(model, method), new))


@cache
def _measure(row: str, options: Options) -> Results:
    """Cached, so that the prediction rows use the models of the fit rows."""
    results = race(partial(_task, row), ["fit", *CASES[row].methods()], PEERS, options)
    stopped: set[str] = set()
    for timings in results.values():
        for who in stopped:
            del timings[who]
        stopped |= {who for who, timing in timings.items() if timing.mark == ">"}
    return results


def _race(table: Table, name: str, row: str, stage: str, options: Options) -> Race:
    timings = _measure(row, options)[stage]
    return Race(table, name, timings, judge(CASES[row].comparison(stage), timings))


def family_fit(options: Options) -> Iterator[Race]:
    for row in options.chosen(CASES):
        table = VARIANTS if CASES[row].model == "SVC" else MODELS
        yield _race(table, f"{row}, {CASES[row].n_rows:,} rows", row, "fit", options)


def family_predict(options: Options) -> Iterator[Race]:
    for row in options.chosen(CASES):
        for method in CASES[row].methods():
            yield _race(PREDICTIONS, f"{row} {method}", row, method, options)
