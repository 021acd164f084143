"""How well scores order the rows of each query.

Targets here have two columns, relevance and query, so that splits and scorers carry both.
"""

import math
from typing import Any

import numpy as np
from sklearn.metrics import make_scorer
from sklearn.utils import assert_all_finite, check_consistent_length, column_or_1d

from svmlab.core.arrays import Floats
from svmlab.core.errors import UserError
from svmlab.core.pairs import ordered_pairs


def with_queries(y: Any, qid: Any = None) -> Floats:
    """Each row's relevance, and a number for its query. With no `qid`, there is one query."""
    y = np.asarray(y, float)
    assert_all_finite(y, input_name="y")
    if y.ndim == 2 and y.shape[1] == 2:
        if qid is not None:
            raise UserError("y already has a column of queries. Give that or qid, not both.")
        return y
    y, qid = column_or_1d(y, warn=True), column_or_1d(np.zeros(len(y)) if qid is None else qid)
    check_consistent_length(y, qid)
    assert_all_finite(qid, input_name="qid")
    return np.column_stack([y, np.unique(qid, return_inverse=True)[1]])


def ndcg(y: Any, scores: Any, k: int = 10) -> float:
    """NDCG@k with gains 2^relevance - 1, averaged over the queries that have a relevant row.

    Rows of equal score share their places, so the order of the rows never matters.
    """
    relevance, queries = with_queries(y).T
    queries = np.unique(queries, return_inverse=True)[1]
    tops = np.zeros(queries.max() + 1)
    np.maximum.at(tops, queries, relevance)
    # As shares of 2^top, which cancels within a query, so that no relevance can overflow.
    gains = np.maximum(np.exp2(relevance - tops[queries]) - np.exp2(-tops[queries]), 0)
    found, best = (_gain(gains, queries, np.asarray(by, float), k) for by in (scores, relevance))
    return float(np.mean(found[best > 0] / best[best > 0])) if best.any() else math.nan


def pairwise_accuracy(y: Any, scores: Any) -> float:
    """The share of ordered pairs within queries that the scores order alike. A tie counts half."""
    above, below = np.asarray(scores, float)[ordered_pairs(*with_queries(y).T)]
    return float(np.mean(1 + np.sign(above - below)) / 2) if len(above) else math.nan


def _gain(gains: Floats, queries: Any, scores: Floats, k: int) -> Floats:
    """Each query's discounted cumulative gain."""
    order = np.lexsort((-scores, queries))
    gains, queries, scores = gains[order], queries[order], scores[order]
    places = np.arange(len(order)) - np.searchsorted(queries, queries)
    ties = np.cumsum((places == 0) | (scores != np.roll(scores, 1))) - 1
    discounts = np.bincount(ties, (places < k) / np.log2(places + 2)) / np.bincount(ties)
    return np.bincount(queries, gains * discounts[ties])


RANK_SCORERS = {"ndcg": make_scorer(ndcg), "pairwise_accuracy": make_scorer(pairwise_accuracy)}
