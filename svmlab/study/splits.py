"""Shuffled splits that keep classes in proportion and groups whole.

scikit-learn's StratifiedGroupKFold loops over groups in Python, and here most rows are a group.
"""

from typing import TypeAlias

import numpy as np

from svmlab.core.arrays import Indices

Split: TypeAlias = tuple[Indices, Indices]


def folds(strata: np.ndarray, groups: Indices, wanted: int, seed: int) -> list[Split]:
    """Up to `wanted` folds: fewer where classes are small, and none where they are too small."""
    places, sizes = _line_up(strata, groups, seed)
    # Every training part needs two classes, so the second largest sets the limit.
    for n_folds in range(min(wanted, int(np.sort(sizes)[-2:][0])), 1, -1):
        parts = [_split(places % n_folds == fold) for fold in range(n_folds)]
        if _if_trainable(strata, parts):
            return parts
    return []


def holdout(strata: np.ndarray, groups: Indices, share: float, seed: int) -> list[Split]:
    """One split that holds out this share of the groups, or none if there are too few."""
    places, _ = _line_up(strata, groups, seed)
    held_out = np.floor((places + 1) * share) > np.floor(places * share)
    return _if_trainable(strata, [_split(held_out)]) if held_out.any() else []


def _line_up(strata: np.ndarray, groups: Indices, seed: int) -> tuple[Indices, Indices]:
    """Shuffle the groups within each stratum: each row's place in line, and each one's groups.

    A group with rows of several strata stands with the rarest, which most needs spreading.
    """
    group_of_row = np.unique(groups, return_inverse=True)[1]
    stratum_of_row = np.unique(strata, return_inverse=True)[1]
    n_groups = group_of_row.max() + 1
    sizes = np.bincount(np.unique(stratum_of_row * n_groups + group_of_row) // n_groups)
    by_rarity = np.argsort(sizes, kind="stable")
    rarest = np.full(n_groups, len(sizes))
    np.minimum.at(rarest, group_of_row, np.argsort(by_rarity)[stratum_of_row])
    shuffled = np.random.default_rng(seed).permutation(n_groups)
    places = np.argsort(np.lexsort((shuffled, by_rarity[rarest])))
    return places[group_of_row], sizes


def _split(held_out: np.ndarray) -> Split:
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def _if_trainable(strata: np.ndarray, splits: list[Split]) -> list[Split]:
    needed = min(2, len(np.unique(strata)))
    return splits if all(len(np.unique(strata[train])) >= needed for train, _ in splits) else []
