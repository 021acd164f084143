"""How good the model is on held-out rows: its figures, their intervals, and its rivals'."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from svmlab.core.arrays import Flags
from svmlab.data.dataset import Task
from svmlab.study.intervals import Interval, Tally, jackknife
from svmlab.study.model import Targets
from svmlab.study.responses import Responses
from svmlab.study.scores import (
    SCORER_FAILURES,
    SCORERS,
    is_loss,
    mean_auc,
    metric_name,
    prefixed,
    scores_of,
)
from svmlab.study.target import NORMAL, NOVEL, Target

if TYPE_CHECKING:
    from svmlab.study.baselines import Baseline

UNBOUNDED = ("mutual_info_score", "positive_likelihood_ratio")
ONE_SIDED = ("normal_accepted", "novel_rejected")
SHARES = ("accuracy", "balanced_accuracy", *ONE_SIDED)


@dataclass(frozen=True, eq=False)
class Standing:
    """One model's held-out figures, and intervals for the main ones."""

    scores: dict[str, float]
    intervals: dict[str, Interval]


@dataclass(frozen=True, eq=False)
class Rival(Standing):
    """A baseline. `lead` is how much better the model is than it, on the answer's metric."""

    key: str
    title: str
    lead: Interval | None


@dataclass(frozen=True, eq=False)
class Answer(Standing):
    """`metric` is the figure that the model is judged by: the user's choice, or the task's."""

    metric: str
    rivals: list[Rival]
    responses: Responses

    def metrics(self) -> dict[str, float]:
        found = prefixed("test", self.scores)
        for name, interval in self.intervals.items():
            found |= {f"test_{name}_low": interval.low, f"test_{name}_high": interval.high}
        for rival in self.rivals:
            found |= prefixed(f"baseline_{rival.key}", rival.scores)
        return found


def classes_of(target: Target) -> Targets | None:
    """The classes as estimators see them."""
    if target.task is Task.NOVELTY:
        return np.array([NOVEL, NORMAL])
    return None if target.classes is None else np.arange(len(target.classes))


@dataclass(frozen=True, eq=False)
class Judge:
    """Scores every contender by the same rules. `scorer` is the user's, if they named one."""

    target: Target
    scorer: str | None
    seed: int

    def answer(self, own: Responses, others: Mapping["Baseline", Responses]) -> Answer:
        standing = self._standing(own, complain=True)
        metric = list(standing.intervals)[-1]
        rivals = []
        # Where the rows are all normal, or all novel, one answer for every row is unbeatable.
        for baseline, theirs in () if metric in ONE_SIDED else others.items():
            other = self._standing(theirs, complain=False)
            lead = self.lead(metric, own, theirs) if metric in other.intervals else None
            rivals.append(Rival(other.scores, other.intervals, baseline.key, baseline.title, lead))
        return Answer(standing.scores, standing.intervals, metric, rivals, own)

    @cached_property
    def _classes(self) -> Targets | None:
        return classes_of(self.target)

    def _standing(self, said: Responses, complain: bool) -> Standing:
        scores = scores_of(self.target.task, said)
        if self._classes is not None:
            scores |= mean_auc(said, self._classes)
        # Held-out rows of one kind lack the task's usual figure.
        usual = SCORERS[self.target.task][0]
        main = usual if metric_name(usual) in scores else next(iter(scores))
        intervals = {main: self._interval(main, said)}
        if self.scorer is not None and self.scorer != usual and main not in ONE_SIDED:
            try:
                intervals[self.scorer] = self._interval(self.scorer, said)
            except SCORER_FAILURES as error:
                if complain:
                    message = f"The held-out rows have no {self.scorer} score: {error}"
                    warnings.warn(message, stacklevel=1)
        named = {metric_name(scorer): interval for scorer, interval in intervals.items()}
        return Standing(scores | {name: each.value for name, each in named.items()}, named)

    def _interval(self, scorer: str, said: Responses) -> Interval:
        if (tally := _tally(scorer, said)) is not None:
            return tally.share() if scorer in SHARES else tally.root()
        interval = jackknife(partial(self._score, scorer, said), said.groups, self.seed)
        # A negated loss is at most 0, and nearly every other score at most 1.
        best = 0.0 if is_loss(scorer) else np.inf if scorer in UNBOUNDED else 1.0
        interval = replace(interval, high=min(interval.high, best))
        # A perfect score does not move, which is no proof that it is exact.
        interval = interval if interval.low < interval.high else Interval(interval.value)
        return -interval if is_loss(scorer) else interval

    def lead(self, metric: str, own: Responses, theirs: Responses) -> Interval:
        """How much better `own` is on the same rows. For RMSE, it is in squared units."""
        known = (*SCORERS[self.target.task], self.scorer or metric)
        scorer = next((name for name in known if metric_name(name) == metric), metric)
        ours, other = _tally(scorer, own), _tally(scorer, theirs)
        if ours is not None and other is not None:
            return other.lead_over(ours) if is_loss(scorer) else ours.lead_over(other)

        def lead(rows: Flags) -> float:
            return self._score(scorer, own, rows) - self._score(scorer, theirs, rows)

        return jackknife(lead, own.groups, self.seed)

    def _score(self, scorer: str, said: Responses, rows: Flags) -> float:
        """The run's own figure of that name, so that it lies within its interval; or any other."""
        said = said.take(rows)
        if self.target.task is Task.RANKING:
            return scores_of(Task.RANKING, said).get(scorer, np.nan)
        classes = self._classes
        if scorer == "roc_auc" and classes is not None and (auc := mean_auc(said, classes)):
            return auc[scorer]
        # Imported here, since `compare` starts a second sooner without scikit-learn.
        from svmlab.study.scorers import apply_scorer

        return apply_scorer(scorer, said, classes)


def _tally(scorer: str, said: Responses) -> Tally | None:
    """For a score that rests on a mean over rows."""
    if metric_name(scorer) == "rmse":
        return Tally((said.y - said.predicted) ** 2, said.weights, said.groups)
    if scorer not in SHARES:
        return None
    weights = said.weights
    if scorer == "balanced_accuracy":
        codes = np.unique(said.y, return_inverse=True)[1]
        weights = weights / np.bincount(codes, weights)[codes]
    return Tally((said.y == said.predicted).astype(float), weights, said.groups)
