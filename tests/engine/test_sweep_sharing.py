"""SweepCV really shares its work, and what it adds to GridSearchCV.

A cell that cannot share is fitted alone with the same result, so only counting can tell.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from engine.samples import clouds, every_estimator, outputs, sample_for
from svmlab import SVC, NuSVC, OneClassSVM, Solver, SweepCV
from svmlab.core.kernel import DistanceKernel
from svmlab.registry import lookup

N, Cs, RATES = 90, [0.1, 1, 10, 100], [0.1, 0.5]
work = Counter()


@dataclass(frozen=True)
class Counted(DistanceKernel):
    """A Gaussian kernel that counts how often rows are prepared, and the entries it computes."""

    rate: float = 0.3
    positive_semidefinite = True

    def points(self, X, balanced):
        work["tables"] += 1
        return super().points(X, balanced)

    def from_base(self, base):
        work["entries"] += base.size
        return np.exp(-self.rate * base)


@pytest.fixture(autouse=True)
def _count_afresh():
    work.clear()


def sweep(estimator, grid, X, y, fit=None, **options):
    return SweepCV(estimator, grid, refit=False, n_jobs=1, **options).fit(X, y, **fit or {})


@every_estimator
@pytest.mark.parametrize("solver", ["smo", "cvxopt"])
def test_every_estimator_prepares_its_rows_once(make, solver):
    grid = {"nu": [0.5, 0.7]} if make in (NuSVC, OneClassSVM) else {"C": Cs}
    model, data = make(kernel=Counted(), solver=solver), sample_for(make, N, n_classes=3)
    sweep(model, grid | {"kernel__rate": RATES}, *data, scoring=lambda m, X, y: outputs(m, X).sum())
    assert work["tables"] == 1


@pytest.mark.parametrize("make", [SVC, NuSVC], ids=["SVC", "NuSVC"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("fit", [{}, {"sample_weight": np.arange(N) % 3 + 1}], ids=["", "weights"])
def test_one_matrix_a_width_serves_every_fold_pair_and_score(make, form, fit):
    X, y = clouds(N, n_classes=3)
    grid = {"nu": [0.5, 0.7]} if make is NuSVC else {"C": Cs}
    grid |= {"kernel__rate": RATES, "class_weight": [None, "balanced"]}
    sweep(make(kernel=Counted()), grid, form(X), y, fit, return_train_score=True)
    assert work == {"tables": 1, "entries": len(RATES) * N**2}


@pytest.mark.parametrize(
    "options",
    [{"memory": 1}, {"scoring": ["accuracy", "f1_macro"]}, {"cv": KFold(2)}],
    ids=["no memory", "several metrics", "missing class"],
)
def test_other_paths_share_too(options):
    X, y = clouds(N, n_classes=2)
    y[:5] = 2
    sweep(SVC(kernel=Counted()), {"C": Cs, "kernel__rate": RATES}, X, y, **options)
    assert work["tables"] == 1


@pytest.mark.parametrize("scoring", [None, "neg_log_loss"])
def test_the_same_matrix_serves_the_folds_that_calibrate(scoring):
    model, grid = SVC(kernel=Counted(), probability=True), {"C": Cs, "kernel__rate": RATES}
    sweep(model, grid, *clouds(N, n_classes=3), scoring=scoring)
    assert work == {"tables": 1, "entries": len(RATES) * N**2}


def test_outliers_are_scored_from_the_matrix():
    X, y = clouds(N)
    sweep(OneClassSVM(kernel=Counted()), {"nu": [0.2, 0.5]}, X, 2 * y - 1, scoring="roc_auc")
    assert work == {"tables": 1, "entries": N**2}


def test_a_callable_kernel_is_called_once():
    def kernel(A, B):
        work["calls"] += 1
        return A @ B.T

    sweep(SVC(kernel=kernel), {"C": Cs}, *clouds(N))
    assert work == {"calls": 1}


@pytest.mark.parametrize("scoring", [None, "f1"])
def test_a_pipeline_is_prepared_once_for_each_fold_and_earlier_setting(scoring):
    steps = FunctionTransformer(np.tanh), StandardScaler(), SVC(kernel=Counted())
    grid = {"svc__C": Cs, "svc__kernel__rate": RATES, "standardscaler__with_std": [False, True]}
    sweep(make_pipeline(*steps), grid, *clouds(N), cv=3, scoring=scoring)
    assert work["tables"] == 3 * 2


def test_one_bad_candidate_does_not_stop_the_others_sharing():
    with pytest.warns(UserWarning, match="non-finite"), pytest.warns(Warning, match="fits failed"):
        sweep(SVC(kernel=Counted()), {"C": [-1, *Cs]}, *clouds(N))
    assert work == {"tables": 1, "entries": N**2}


@dataclass(frozen=True)
class Watched(Solver):
    warm_starts = True

    def solve(self, problem, gram, start=None):
        work["warm" if start.any() else "cold"] += 1
        return lookup(Solver, "smo")(tol=self.tol / 2).solve(problem, gram, start)


def test_each_C_starts_from_the_one_below():
    sweep(SVC(solver=Watched()), {"C": Cs[::-1]}, *clouds(N), cv=3)
    assert work == {"cold": 3, "warm": 3 * (len(Cs) - 1)}


def test_a_score_of_ranks_needs_no_calibration():
    sweep(SVC(solver=Watched(), probability=True), {"C": [1]}, *clouds(N), scoring="roc_auc")
    assert work.total() == 5


def test_a_function_proposes_batches_from_the_trials_so_far():
    X, y = clouds(N)
    seen, calls = [], []

    def propose(trials):
        seen.append([trial.params["C"] for trial in trials])
        return [{"C": C} for C in Cs[len(trials) : len(trials) + 2]]

    found = sweep(SVC(kernel=Counted()), propose, X, y, progress=lambda *a: calls.append(a))
    assert seen == [[], Cs[:2], Cs]
    assert work["tables"] == 1
    assert calls == [(done, 10) for done in range(1, 11)] * 2
    expected = sweep(SVC(gamma=0.3), {"C": Cs}, X, y).cv_results_["mean_test_score"]
    assert found.cv_results_["mean_test_score"] == pytest.approx(expected)


def test_a_trial_holds_the_means_over_its_folds():
    X, y = clouds(N, n_classes=3)
    folds = list(KFold(3).split(X))
    for trial in sweep(SVC(), {"C": Cs}, X, y, cv=folds).trials_:
        models = [SVC(**trial.params).fit(X[train], y[train]) for train, _ in folds]
        scores = [m.score(X[test], y[test]) for m, (_, test) in zip(models, folds, strict=True)]
        assert (trial.score, trial.score_std) == pytest.approx((np.mean(scores), np.std(scores)))
        assert trial.n_support == np.mean([len(model.support_) for model in models])
        assert trial.margin == pytest.approx(np.mean([model.margin_ for model in models]))
        assert trial.stop_reasons == ("optimal",) * 3
