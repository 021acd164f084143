"""Shuffled splits that keep classes in proportion and groups whole.

scikit-learn's StratifiedGroupKFold loops over groups in Python, and here most rows are a group.
"""

from typing import TypeAlias

import numpy as np

from svmlab.data.dataset import Indices

Split: TypeAlias = tuple[Indices, Indices]


def folds(strata: np.ndarray, groups: Indices, wanted: int, seed: int) -> list[Split]:
    """Up to `wanted` folds: fewer where classes are small, and none where they are too small."""
    places, sizes = _line_up(strata, groups, seed)
    # Every training part needs two classes, so the second largest sets the limit.
    n_folds = min(wanted, int(np.sort(sizes)[-2:][0]))
    if n_folds < 2:
        return []
    return _if_trainable(strata, [_split(places % n_folds == fold) for fold in range(n_folds)])


def holdout(strata: np.ndarray, groups: Indices, share: float, seed: int) -> list[Split]:
    """One split that holds out this share of the groups, or none if there are too few."""
    places, _ = _line_up(strata, groups, seed)
    held_out = np.floor((places + 1) * share) > np.floor(places * share)
    return _if_trainable(strata, [_split(held_out)]) if held_out.any() else []


def _line_up(strata: np.ndarray, groups: Indices, seed: int) -> tuple[Indices, Indices]:
    """Shuffle the groups within each stratum: each row's place in line, and each stratum's size."""
    _, first_rows, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(seed).permutation(len(first_rows))
    places = np.argsort(np.lexsort((shuffled, strata[first_rows])))
    return places[group_of_row], np.unique(strata[first_rows], return_counts=True)[1]


def _split(held_out: np.ndarray) -> Split:
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def _if_trainable(strata: np.ndarray, splits: list[Split]) -> list[Split]:
    needed = min(2, len(np.unique(strata)))
    return splits if all(len(np.unique(strata[train])) >= needed for train, _ in splits) else []
