"""Platt's folds: more fits inside a fit's own rows, for decision values that are held out."""

import copy
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from svmlab.core.arrays import Flags, Floats, Indices, Rows
from svmlab.core.expansion import pair_numbers
from svmlab.core.gram import Gram
from svmlab.core.resources import budget_share
from svmlab.core.solution import Effort
from svmlab.core.solver import Solver
from svmlab.core.task import Fits, Task
from svmlab.core.workers import parallel_map
from svmlab.estimators.inputs import Targets
from svmlab.estimators.probability import Calibration

FOLDS = 5


class Fold(NamedTuple):
    """`held` are positions in the whole task's rows. The others pose the `task`, whose variables
    are those of the whole that are `kept`."""

    held: Indices
    task: Task
    kept: Flags


@dataclass(frozen=True, eq=False)
class InnerFolds:
    """They depend on neither C nor the kernel's settings, so a sweep poses them once."""

    classifier: Any
    codes: Indices
    weights: Floats
    folds: list[Fold]

    @classmethod
    def of(cls, classifier: Any, X: Rows, targets: Targets, whole: Task) -> Self:
        codes, n_classes = targets.y[whole.origins], len(targets.classes)
        weights = targets.weights[whole.origins] * classifier._class_weights(targets)[codes]
        dealt = _deal(_keys(classifier, X, len(targets.y))[whole.origins], whole.edges)
        folds, members = [], np.concatenate([part.members for part in whole.parts])
        for fold in np.unique(dealt):
            kept, task = weights * (dealt != fold), whole
            if fold >= 0:
                formulation = classifier._fold_formulation(np.bincount(codes, kept))
                task = Task.of_classes(
                    formulation, whole.rows, codes, kept, n_classes, classifier._against_rest()
                )
            folds.append(Fold(np.flatnonzero(dealt == fold), task, dealt[members] != fold))
        return cls(classifier, codes, weights, folds)

    def calibrations(self, whole: Fits, gram: Gram, solver: Solver) -> list[Calibration]:
        """One for each of the whole fits' Cs."""
        n_steps, n_classes = len(whole.Cs), len(whole.task.edges) - 1
        pairs = pair_numbers(n_classes)
        values = np.empty((n_steps, n_classes, len(self.codes)))
        ballot = self.classifier._ballot(n_classes)
        gram, at_once = _side_by_side(gram, whole.task)

        def hold_out(fold: Fold) -> None:
            held, task, kept = fold
            fits = whole
            if task is not whole.task:
                start = whole.answers.betas[0, kept]
                fits = task.solve(gram, solver, whole.Cs, Effort.TOLERANCE, start)
            for chunk in fits.decisions(gram, whole.task.rows[held]):
                rows, held = np.split(held, [chunk.shape[1]])
                outputs = chunk.reshape(n_steps, -1, len(rows)).swapaxes(0, 1)
                own = pairs[:, self.codes[rows]], slice(None), np.arange(len(rows))
                values[:, :, rows] = ballot.by_pair(outputs)[own].transpose(2, 0, 1)

        parallel_map(hold_out, self.folds, at_once)
        return [Calibration.fit(lines, whole.task.edges, self.weights) for lines in values]


def _side_by_side(gram: Gram, whole: Task) -> tuple[Gram, int]:
    """The matrix with one fold's budget, and how many folds may run at once.

    Threads gain more on folds than on the tiles of one problem, but most on pairs of classes.
    """
    if gram.held is not None:
        return gram, FOLDS
    if len(whole.parts) > 1:
        return gram, 1
    own = copy.copy(gram)
    own.budget = budget_share(gram.budget, FOLDS)
    return own, gram.budget // own.budget


def _keys(classifier: Any, X: Rows, n_rows: int) -> Floats:
    """A random number for each row. Where rows are vectors, their values alone decide it."""
    random = check_random_state(classifier.random_state or 0)
    if callable(classifier.kernel) or X.ndim != 2:
        return random.random_sample(n_rows)
    direction = random.standard_normal(X.shape[1])
    # BLAS might round two copies of a row differently.
    return X @ direction if sparse.issparse(X) else np.einsum("ij,j->i", X, direction)


def _deal(keys: Floats, edges: Indices) -> Indices:
    """Deal each class's distinct rows out to the folds, in the order of their keys.

    So copies of a row stay together, and neither row order nor weights for copies matter. A lone
    row gets -1: were it held out, its class would vanish from that fold's fit.
    """
    folds = []
    for members in np.split(keys, edges[1:-1]):
        distinct, ranks = np.unique(members, return_inverse=True)
        folds.append(ranks % FOLDS if len(distinct) > 1 else ranks - 1)
    return np.concatenate(folds)
