"""Sweeps of every model, kernel and kind of input, with the refit, against GridSearchCV.

An odd `--seed` takes each row's second data set, on which nothing was tuned.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler, scale

from benchmarks.answers import SCORE_TOLERANCE, Comparison, Verdict, judge, same_scores
from benchmarks.contenders import WARM_UP_ROWS
from benchmarks.datasets import Sample, read, subsample
from benchmarks.jobs.sweeps import Search
from benchmarks.options import Options
from benchmarks.rows import Race, Table
from benchmarks.timing import Watch, race

FAMILY = Table("Five-fold sweep and refit of each family, against the faster GridSearchCV", 20, 5)
MEMORY = 10**9

CS, GAMMAS = [0.1, 1, 10, 100, 1000], [1, 0.1, 0.01, 0.001, 0.0001]
USUAL = {"C": CS, "gamma": GAMMAS}
SHORT = {"C": CS[:4], "gamma": GAMMAS[:4]}
NUS = [0.1, 0.2, 0.3, 0.4, 0.5]

Source = Callable[[str, int, Options], Sample]


def _standardised(name: str, n_rows: int, options: Options) -> Sample:
    return subsample(name, n_rows, options).standardised()


def _raw(name: str, n_rows: int, options: Options) -> Sample:
    return subsample(name, n_rows, options).dense()


def _values(name: str, n_rows: int, options: Options) -> Sample:
    sample = _standardised(name, n_rows, options)
    return replace(sample, y=scale(sample.y))


def _inliers(name: str, n_rows: int, options: Options) -> Sample:
    """The commoner class is +1."""
    sample = _standardised(name, n_rows, options)
    return replace(sample, y=np.where(sample.y == np.median(sample.y), 1, -1))


def _text(name: str, n_rows: int, options: Options) -> Sample:
    sample = subsample(name, n_rows, options)
    return replace(sample, X=Normalizer().fit_transform(sample.X))


def _two_topics(name: str, n_rows: int, options: Options) -> Sample:
    sample = _text(name, n_rows, options)
    return replace(sample, y=sample.y > sample.y.mean())


def _many_classes(name: str, n_rows: int, options: Options) -> Sample:
    """The 20 newsgroups, or the abalones' 20 commonest ages."""
    if name == "news20":
        return _text(name, n_rows, options)
    whole = read(name, options)
    ages, counts = np.unique(whole.y, return_counts=True)
    common = whole.take(np.isin(whole.y, ages[np.argsort(counts)[-20:]]))
    return common.draw(options.rows(n_rows), options.seed).standardised()


def _matrix(name: str, n_rows: int, options: Options) -> Sample:
    sample = _standardised(name, n_rows, options)
    return replace(sample, X=rbf_kernel(sample.X))


def _same_best(ours: np.ndarray, theirs: Mapping[str, np.ndarray]) -> Verdict:
    """For rows whose cells have no one answer: the sigmoid kernel has local optima, and
    LIBSVM calibrates on random folds, and predicts by vote."""
    gaps = {who: abs(ours.max() - scores.max()) for who, scores in theirs.items()}
    text = ", ".join(f"{gap:.4f} ({who})" for who, gap in gaps.items())
    # A tenth of the error rate, or of the log loss.
    allowed = max(SCORE_TOLERANCE, 0.1 * ((ours.max() > 0) - ours.max()))
    return Verdict(min(gaps.values()) <= allowed, f"gap in the best score: {text}")


@dataclass(frozen=True, eq=False)
class Family:
    """A search as a user would type it, and its first and second data sets."""

    data: tuple[str, str]
    n_rows: int
    grid: dict[str, list[Any]]
    model: str = "SVC"
    settings: dict[str, Any] = field(default_factory=dict)
    scoring: str | None = None
    source: Source = _standardised
    weighted: bool = False
    in_pipeline: bool = False
    compare: Comparison = same_scores
    peers: tuple[str, ...] = ("intelex", "scikit-learn")

    def name(self, options: Options) -> str:
        return self.data[options.seed % 2]

    def sample(self, options: Options) -> Sample:
        return self.source(self.name(options), self.n_rows, options)

    def __call__(self, sample: Sample, watch: Watch, who: str, options: Options) -> None:
        # scikit-learn deprecates `probability`, and a sigmoid kernel or a rare class is warned of.
        warnings.simplefilter("ignore")
        # Enough cells that every worker starts, and imports its library.
        first = next(iter(self.grid))
        grid = {first: self.grid[first][:1] * options.threads * 2}
        replace(self, grid=grid).scores(self._few(sample), who, options)
        watch("sweep", partial(self.scores, sample, who, options))

    def scores(self, sample: Sample, who: str, options: Options) -> np.ndarray:
        """Each cell's mean score."""
        grid = {name: values[:: 3 if options.quick else 1] for name, values in self.grid.items()}
        search = Search(who, options.threads, MEMORY)
        model = search.model(family=self.model, **self.settings)
        if self.in_pipeline:
            model = make_pipeline(StandardScaler(), model)
        splitter = KFold if self.model.endswith("SVR") else StratifiedKFold
        cv = splitter(options.folds, shuffle=True, random_state=options.seed)
        random = np.random.default_rng(options.seed)
        weights = random.uniform(0.2, 2, len(sample.y)) if self.weighted else None
        return search.scores(model, grid, sample, weights, cv=cv, scoring=self.scoring)

    def _few(self, sample: Sample) -> Sample:
        rows = replace(sample, X=np.arange(len(sample.y))).draw(WARM_UP_ROWS).X
        few = sample.take(rows)
        return replace(few, X=few.X[:, rows]) if self.source is _matrix else few


VALUES, LIBSVM_FIRST = ("abalone_scale", "winequality-white"), ("scikit-learn", "intelex")
CALIBRATED: dict[str, Any] = {"settings": {"probability": True}, "compare": _same_best}
FAMILIES = {
    "SVR": Family(VALUES, 1000, SHORT | {"epsilon": [0.01, 0.1, 0.5]}, "SVR", source=_values),
    "NuSVR": Family(VALUES, 1000, SHORT | {"nu": [0.25, 0.5, 0.75]}, "NuSVR", source=_values),
    "NuSVC": Family(("svmguide1", "phishing"), 2000, {"nu": NUS, "gamma": GAMMAS[:3]}, "NuSVC"),
    "OneClassSVM": Family(
        ("ijcnn1", "a9a"),
        2500,
        {"nu": [0.01, 0.05, 0.1, 0.2, 0.5], "gamma": GAMMAS[:4]},
        "OneClassSVM",
        scoring="roc_auc",
        source=_inliers,
        peers=("scikit-learn",),
    ),
    "linear": Family(
        ("svmguide3", "phishing"), 1243, {"C": [0.01, *CS[:4]]}, settings={"kernel": "linear"}
    ),
    "polynomial": Family(
        ("splice", "ijcnn1"),
        1500,
        {"C": CS[:4], "degree": [2, 3, 4, 5], "coef0": [0, 1]},
        settings={"kernel": "poly"},
    ),
    "sigmoid": Family(
        ("a5a", "ijcnn1"), 1500, USUAL, settings={"kernel": "sigmoid"}, compare=_same_best
    ),
    "precomputed": Family(
        ("a5a", "ijcnn1"), 3000, {"C": [0.01, *CS]}, "SVC", {"kernel": "precomputed"}, None, _matrix
    ),
    "weights": Family(
        ("ijcnn1", "a9a"), 1500, USUAL, settings={"class_weight": {1: 4}}, weighted=True
    ),
    "sparse": Family(("reuters", "news20"), 1000, SHORT, source=_two_topics),
    "20 classes": Family(
        ("abalone_scale", "news20"), 800, SHORT, source=_many_classes, peers=LIBSVM_FIRST
    ),
    "probability accuracy": Family(("svmguide3", "phishing"), 1000, SHORT, **CALIBRATED),
    "probability log-loss": Family(
        ("pendigits", "usps"), 600, SHORT, scoring="neg_log_loss", peers=LIBSVM_FIRST, **CALIBRATED
    ),
    "Pipeline": Family(
        ("svmguide1", "ijcnn1"),
        2000,
        {f"svc__{name}": values for name, values in USUAL.items()},
        source=_raw,
        in_pipeline=True,
    ),
    "AUC": Family(("a5a", "phishing"), 1500, USUAL, scoring="roc_auc"),
}


def family_sweep(options: Options) -> Iterator[Race]:
    for row in options.chosen(FAMILIES):
        family = FAMILIES[row]
        task = partial(family, family.sample(options))
        timings = race(task, ["sweep"], family.peers, options)["sweep"]
        name = f"{row}, {family.name(options)}"
        yield Race(FAMILY, name, timings, judge(family.compare, timings))
