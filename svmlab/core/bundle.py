"""Several problems on one matrix, laid end to end, and their answers.

A sweep over many classes makes thousands of small problems, which cost less than a call each.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.problem import DualProblem, make_feasible, times
from svmlab.core.solution import RANKS, Solutions, StopReason

# A pass over a row goes straight through gaps as short as this.
SPAN_GAP = 32
_BY_RANK = tuple(RANKS)


class Layout(NamedTuple):
    """Problem i has the variables from edges[i] to edges[i + 1], and its spans likewise.

    Spans are the starts and stops of a few runs of the matrix's columns that cover its rows.
    A `unit` of zero stands for None.
    """

    rows: Indices
    targets: Floats
    lower: Floats
    upper: Floats
    edges: Indices
    splits: Indices
    units: Floats
    spans: Indices
    span_edges: Indices


@dataclass(frozen=True, eq=False)
class Bundle:
    problems: Sequence[DualProblem]
    layout: Layout
    sums: Floats

    @classmethod
    def of(cls, problems: Sequence[DualProblem]) -> Self:
        def join(name: str) -> Floats:
            return _joined([getattr(problem, name) for problem in problems])

        rows, edges = join("rows"), _edges([len(problem) for problem in problems])
        spans, span_edges = _spans(rows, edges)
        layout = Layout(
            rows=rows,
            targets=join("targets"),
            lower=join("lower"),
            upper=join("upper"),
            edges=edges,
            splits=np.array([problem.split for problem in problems]),
            units=np.array([problem.unit or 0.0 for problem in problems], float),
            spans=spans,
            span_edges=span_edges,
        )
        return cls(problems, layout, np.array([s for each in problems for s in each.sums], float))

    def feasible(self, C: float, near: Floats | None) -> Floats:
        """What each problem, scaled by C, makes of its share of `near`."""
        layout = self.layout
        beta = np.zeros(len(layout.rows)) if near is None else np.array(near, float)
        if near is not None or self.sums.any():
            edges = np.union1d(layout.edges, layout.edges[:-1] + layout.splits)
            bounds = times(layout.lower, C), times(layout.upper, C)
            make_feasible(beta, *bounds, edges, times(self.sums, C))
        return beta


@dataclass(frozen=True, eq=False)
class Answers:
    """Each problem's Solutions. `betas` have a line for each C, and are laid end to end.

    The other arrays have a line for each problem. `ranks` are the stop reasons' places in order.
    """

    edges: Indices
    betas: Floats
    offsets: Floats
    doubts: Floats
    squared_norms: Floats
    iterations: Indices
    ranks: Indices
    mistakes: Indices | None = None

    @classmethod
    def of(cls, found: Sequence[Solutions]) -> Self:
        mistakes = [each.mistakes for each in found if each.mistakes is not None]
        return cls(
            edges=_edges([each.betas.shape[1] for each in found]),
            betas=_joined([each.betas for each in found], axis=1),
            offsets=np.array([each.offsets for each in found]),
            doubts=np.array([each.doubts for each in found]),
            squared_norms=np.array([each.squared_norms for each in found]),
            iterations=np.array([each.iterations for each in found]),
            ranks=np.array([[RANKS[why] for why in each.stop_reasons] for each in found]),
            mistakes=_joined(mistakes, axis=1) if mistakes else None,
        )

    def __getitem__(self, index: int) -> Solutions:
        own = slice(self.edges[index], self.edges[index + 1])
        return Solutions(
            betas=self.betas[:, own],
            offsets=self.offsets[index],
            doubts=self.doubts[index],
            squared_norms=self.squared_norms[index],
            iterations=self.iterations[index],
            stop_reasons=[_BY_RANK[rank] for rank in self.ranks[index]],
            mistakes=None if self.mistakes is None else self.mistakes[:, own],
        )

    def __iter__(self) -> Iterator[Solutions]:
        return map(self.__getitem__, range(len(self.ranks)))

    def stop_reasons(self) -> list[StopReason]:
        """For each C, the worst among the problems."""
        return [_BY_RANK[rank] for rank in self.ranks.max(axis=0).tolist()]


def parted(betas: Floats | None, problems: Sequence[DualProblem]) -> Sequence[Floats | None]:
    """Each problem's share of multipliers that lie end to end."""
    if betas is None:
        return [None] * len(problems)
    return np.split(betas, _edges([len(problem) for problem in problems])[1:-1])


def _spans(rows: Indices, edges: Indices) -> tuple[Indices, Indices]:
    """One sort serves every problem, once each one's rows are moved past those of the last."""
    stride = int(rows.max()) + SPAN_GAP + 1
    origins = np.arange(len(edges)) * stride
    ordered = np.sort(rows + origins[:-1].repeat(edges[1:] - edges[:-1]))
    breaks = np.concatenate([[True], ordered[1:] - ordered[:-1] > SPAN_GAP, [True]])
    starts, stops = ordered[breaks[:-1]], ordered[breaks[1:]] + 1
    return np.column_stack([starts, stops]) % stride, starts.searchsorted(origins)


def _joined(arrays: Sequence[np.ndarray], axis: int = 0) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis)


def _edges(sizes: Sequence[int]) -> Indices:
    return np.array([0, *sizes]).cumsum()
