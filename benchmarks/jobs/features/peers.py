"""What one would use in place of each plugin. Where nothing does its job, a baseline."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier
from sklearn.metrics.pairwise import laplacian_kernel, linear_kernel, rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import SVC, LinearSVC

from benchmarks.contenders import estimator, stored
from benchmarks.datasets import Sample
from benchmarks.jobs.features.inputs import FEATURES
from benchmarks.textbook import Textbook

SVMS = ("intelex", "libsvm", "scikit-learn")
PASSES, CACHE_MIB = 50, 2000
# svmlab's defaults, in scikit-learn's words. The features have a variance of 1.
FAMILIES = {"nu_svc": "NuSVC", "svr": "SVR", "nu_svr": "NuSVR", "one_class": "OneClassSVM"}
KERNELS: dict[str, dict[str, Any]] = {
    "rbf": {"gamma": 1 / FEATURES},
    "linear": {"kernel": "linear"},
    "polynomial": {"kernel": "poly", "gamma": 1 / FEATURES, "degree": 3, "coef0": 1},
    "sigmoid": {"kernel": "sigmoid", "gamma": 1 / FEATURES},
    "precomputed": {"kernel": "precomputed"},
}
OWN_PEERS = {
    "linear": ("LinearSVC", *SVMS),
    "one_class": SVMS[1:],
    "ranking": ("LinearSVC on pairs",),
    "logistic": ("intelex LogisticRegression", "LogisticRegression"),
    "least_squares": ("RidgeClassifier",),
    "mlp": ("MLPClassifier",),
    "winnow": ("Perceptron",),
    "perceptron": ("Perceptron",),
    "cvxopt": ("textbook dual QP",),
    "primal_qp": ("textbook primal QP",),
}
# Their models are not svmlab's, so the answers are not compared. LinearSVC penalises the bias.
OTHER_METHODS = ("Perceptron", "LinearSVC")


def _spline(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    def factor(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        least = np.minimum(np.abs(a), np.abs(b)) * (a * b > 0)
        return 1 + a * b + least * (3 * a * b - least**2) / 6

    A, B = A / FEATURES**0.5, B / FEATURES**0.5
    K = np.array([factor(a, B).prod(axis=1) for a in A])
    return K / np.outer(*(np.sqrt(factor(rows, rows).prod(axis=1)) for rows in (A, B)))


def spectrum(A: Sequence[str], B: Sequence[str], k: int = 3) -> np.ndarray:
    counter = CountVectorizer(analyzer="char", ngram_range=(k, k), lowercase=False)
    counts = normalize(counter.fit_transform(A if A is B else [*A, *B]))
    return (counts[: len(A)] @ counts[-len(B) :].T).toarray()


MATRICES: dict[str, Callable[[Any, Any], np.ndarray]] = {
    "laplacian": laplacian_kernel,
    "sum": lambda A, B: linear_kernel(A, B) + rbf_kernel(A, B),
    "product": lambda A, B: laplacian_kernel(A, B) * rbf_kernel(A, B),
    "spline": _spline,
    "spectrum": spectrum,
}


def names(group: str, name: str) -> Sequence[str]:
    if group == "kernel" and name not in KERNELS:
        return ("SVC on its matrix" if name in MATRICES else "SVC on svmlab's matrix",)
    return OWN_PEERS.get(name, SVMS)


def regresses(model: Any) -> bool:
    return "SVR" in getattr(model, "family", type(model).__name__)


def fit(
    who: str,
    config: Mapping[str, Any],
    X: Any,
    y: np.ndarray,
    others: Mapping[str, Any],
    n_checked: int,
    threads: int,
) -> tuple[Callable[[], Any], Any]:
    """The fit to time, and the first rows as its model takes them."""
    kernel = config["kernel"]
    if who == "LinearSVC on pairs":
        return partial(_rank, X, y, others["qid"]), X[:n_checked]
    if who not in SVMS:
        return partial(_other(who, kernel, X, y).fit, X, y), X[:n_checked]
    whole = Sample(X, y)
    train, checked = (
        stored(who, sample, kernel == "precomputed")
        for sample in (whole, whole.take(slice(n_checked)))
    )
    family = FAMILIES.get(config["model"], "SVC")
    model = estimator(who, threads, family, cache_size=CACHE_MIB, **KERNELS[kernel])
    return partial(model.fit, train.X, y), checked.X


def search(
    who: str, config: Mapping[str, Any], points: Sequence[Any], X: Any, y: np.ndarray, threads: int
) -> np.ndarray:
    """GridSearchCV's scores. Intelex has threads of its own, and scikit-learn's fits share none."""
    grid = [
        {"gamma" if k == "sigma" else k: [0.5 / v**2 if k == "sigma" else v] for k, v in p.items()}
        for p in points
    ]
    model = estimator(who, threads, **KERNELS[config["kernel"]])
    with parallel_config("threading", n_jobs=1 if who == "intelex" else threads):
        return GridSearchCV(model, grid).fit(X, y).cv_results_["mean_test_score"]


def _other(who: str, kernel: str, X: Any, y: np.ndarray) -> Any:
    if who == "SVC on its matrix":
        return SVC(kernel=MATRICES[kernel], cache_size=CACHE_MIB)
    if who == "SVC on svmlab's matrix":
        own = import_module("svmlab.registry").lookup(import_module("svmlab").Kernel, kernel)()
        rows = import_module("svmlab.core.rows").as_rows(own.input, X)
        return SVC(kernel=own.resolved(rows, np.ones(len(y))).block, cache_size=CACHE_MIB)
    if who == "intelex LogisticRegression":
        return import_module("sklearnex.linear_model").LogisticRegression()
    network = {"activation": "tanh", "alpha": 0.1, "max_iter": 500, "tol": 1e-3, "random_state": 0}
    solver = "adam" if len(y) > 5000 else "lbfgs"
    return {
        "LinearSVC": LinearSVC(loss="hinge"),
        "LogisticRegression": LogisticRegression(),
        "RidgeClassifier": RidgeClassifier(alpha=0.5),
        "MLPClassifier": MLPClassifier((16,), solver=solver, learning_rate_init=0.01, **network),
        "Perceptron": Perceptron(max_iter=PASSES, tol=None),
        "textbook dual QP": Textbook(1.0, 1 / FEATURES),
        "textbook primal QP": Textbook(1.0, None),
    }[who]


def _rank(X: np.ndarray, y: np.ndarray, qid: np.ndarray) -> Any:
    """Every other pair is turned round, so that there are two classes."""
    pairs = [
        rows[np.argwhere(np.greater.outer(y[rows], y[rows]))]
        for rows in np.split(np.arange(len(y)), np.flatnonzero(np.diff(qid)) + 1)
    ]
    better, worse = np.concatenate(pairs).T
    signs = np.resize([1, -1], len(better))
    model = LinearSVC(loss="hinge", fit_intercept=False)
    return model.fit((X[better] - X[worse]) * signs[:, None], signs)
