"""RankingSVM: a function that scores the more relevant row of each pair higher."""

from dataclasses import replace
from typing import Any, ClassVar, Self

from svmlab.core.arrays import Floats, Indices, Rows
from svmlab.core.errors import UserError
from svmlab.core.kernel import Kernel
from svmlab.core.proving import Evidence
from svmlab.core.task import Task
from svmlab.estimators.base import BaseSVM
from svmlab.estimators.inputs import Targets, checked_column
from svmlab.estimators.parameters import C_RANGE
from svmlab.estimators.rank_scores import ndcg, with_queries


class RankingSVM(BaseSVM):
    """Learns to order the rows of a query. C is the price of slack in each pair of its rows.

    Wherever y and `qid` go, y alone may hold both, as `with_queries` joins them. Searches need
    that form. The support vectors are rows, not pairs. Other parameters are as in `SVC`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **BaseSVM._parameter_constraints,
        "C": C_RANGE,
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: bool | int = False,
        max_iter: int = -1,
        solver: Any = "smo",
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None, qid: Any = None) -> Self:
        """A larger y is more relevant. Rows are compared only within one `qid`."""
        return super().fit(X, y if qid is None else with_queries(y, qid), sample_weight)

    def predict(self, X: Any) -> Floats:
        """Scores, of which only the order within a query means anything."""
        return self._decide(X, lambda values: values[0])

    def score(self, X: Any, y: Any, qid: Any = None) -> float:
        """NDCG@10, over the queries that have a relevant row."""
        return ndcg(with_queries(y, qid), self.predict(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _read_targets(self, y: Any, weights: Floats) -> Targets:
        return Targets(with_queries(checked_column(self, y) if y is None else y), weights)

    def _pose(self, rows: Indices, targets: Targets) -> Task:
        relevance, queries = targets.y.T
        task = Task.of_queries(rows, relevance, queries, targets.weights)
        if not task.parts:
            raise UserError(
                "There is no pair to rank: each query has 1 sample, or only one class of relevance."
            )
        return task

    def _adopt(self, X: Rows, targets: Targets, kernel: Kernel, evidence: Evidence) -> None:
        # The points may be centred. This leaves no constant in the user's own coordinates.
        fits = evidence.fits
        biases = fits.coefficients @ evidence.points.displacement()[fits.task.rows]
        fits = replace(fits, biases=biases, task=replace(fits.task, biases=biases[evidence.step]))
        super()._adopt(X, targets, kernel, replace(evidence, fits=fits))
