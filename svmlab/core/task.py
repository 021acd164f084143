"""All the problems of one fit: one, or one for each class or pair of classes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from typing import Self

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.bundle import Answers, Bundle
from svmlab.core.expansion import add_up, chunks, group_terms
from svmlab.core.formulations import Formulation, Ranking
from svmlab.core.gram import Gram, WholeGram
from svmlab.core.held_out import matrix_decisions
from svmlab.core.kernel import Kernel
from svmlab.core.pairs import PairsPart, ordered_pairs
from svmlab.core.part import Part
from svmlab.core.sharing import solve_parts
from svmlab.core.solution import Effort, StopReason
from svmlab.core.solver import Solver

# Fits of up to this many rows go on to the exact optimum, which costs them next to nothing.
POLISHED_ROWS = 300
# Multipliers this large would overflow, so a larger C is the hard margin.
LARGEST_C = 1e100
# Against the rest, a class of no weight has this decision value: finite, and below any other.
NO_CHANCE = -1e30


@dataclass(frozen=True, eq=False)
class Task:
    """The training rows of positive weight, by class, and the problems that they pose at C = 1.

    `rows` index the Gram matrix, and `origins` the fit's own input. `edges` bound the classes.
    `biases` start each output off: a class of no weight has no problems, and loses every vote.
    The table of coefficients has `n_lines`: one for each other class as in LIBSVM, or one for each
    class against the rest.
    """

    formulation: Formulation
    rows: Indices
    origins: Indices
    edges: Indices
    parts: list[Part]
    biases: Floats
    n_lines: int = 1

    @classmethod
    def of_queries(cls, rows: Indices, relevance: Floats, queries: Floats, weights: Floats) -> Self:
        """A pair's weight is the product of its rows'. Rows in no pair are left out."""
        kept = _kept_in_order(weights, rows)
        paired, pairs = np.unique(
            ordered_pairs(relevance[kept], queries[kept]), return_inverse=True
        )
        kept, pairs, members = kept[paired], pairs.reshape(2, -1), np.arange(len(paired))
        parts: list[Part] = []
        if n_pairs := pairs.shape[1]:
            problem = Ranking().pose(
                np.arange(n_pairs), np.ones(n_pairs), weights[kept][pairs].prod(0)
            )
            parts = [PairsPart(problem, 0, None, members, members, pairs, rows[kept])]
        return cls(Ranking(), rows[kept], kept, np.array([0, len(kept)]), parts, np.zeros(1))

    @classmethod
    def of_values(cls, formulation: Formulation, rows: Indices, y: Floats, weights: Floats) -> Self:
        kept = _kept_in_order(weights, rows)
        problem = formulation.pose(rows[kept], y[kept], weights[kept])
        members, edges = np.arange(len(kept)), np.array([0, len(kept)])
        parts = [Part(problem, 0, None, members, members)]
        return cls(
            formulation, rows[kept], kept, edges, parts, np.array([formulation.level(y[kept])])
        )

    @classmethod
    def of_classes(
        cls,
        formulation: Formulation,
        rows: Indices,
        codes: Indices,
        weights: Floats,
        n_classes: int,
        against_rest: bool = False,
    ) -> Self:
        kept = _kept_in_order(weights, rows, codes)
        rows, weights, n = rows[kept], weights[kept], len(kept)
        edges = np.searchsorted(codes[kept], np.arange(n_classes + 1))
        by_class = np.split(np.arange(n), edges[1:-1])
        parts = []
        if against_rest and n_classes > 2:
            for code, positive in enumerate(by_class):
                if 0 < len(positive) < n:
                    members = np.roll(np.arange(n), -edges[code])
                    signs = np.where(np.arange(n) < len(positive), 1.0, -1.0)
                    problem = formulation.pose(rows[members], signs, weights[members])
                    parts.append(Part(problem, code, (code,), members, members + code * n))
            biases = np.where(np.diff(edges) > 0, 0.0, NO_CHANCE)
            return cls(formulation, rows, kept, edges, parts, biases, n_classes)
        biases = np.zeros(n_classes * (n_classes - 1) // 2)
        for output, (a, b) in enumerate(combinations(range(n_classes), 2)):
            negative, positive = by_class[a], by_class[b]
            if not (len(negative) and len(positive)):
                biases[output] = 1.0 if len(positive) else -1.0
                continue
            members = np.concatenate([positive, negative])
            signs = np.where(members >= edges[b], 1.0, -1.0)
            problem = formulation.pose(rows[members], signs, weights[members])
            places = np.concatenate([positive + a * n, negative + (b - 1) * n])
            parts.append(Part(problem, output, (a, b), members, places))
        return cls(formulation, rows, kept, edges, parts, biases, n_classes - 1)

    def solve(
        self,
        gram: Gram,
        solver: Solver,
        Cs: Sequence[float],
        effort: Effort,
        start: Floats | None = None,
    ) -> "Fits":
        """Solve every problem for each of the increasing Cs. `start` is near the first answers."""
        effort = Effort.EXACT if len(self.rows) <= POLISHED_ROWS else effort
        if not any(self.parts[0].problem.sums):
            Cs = [C if C < LARGEST_C else math.inf for C in Cs]
        answers = solve_parts(self, gram, solver, Cs, effort, start)
        factors, own_biases = self.formulation.decode(answers)
        biases = np.tile(self.biases, (len(Cs), 1))
        biases[:, self.outputs] += own_biases.T
        # Where there are several parts, each variable is one coefficient.
        values = answers.betas if len(self.parts) > 1 else self.parts[0].coefficients(answers.betas)
        if (factors != 1).any():
            values = values * factors.T.repeat([len(part.places) for part in self.parts], axis=1)
        table = np.zeros((len(Cs), self.n_lines, len(self.rows)))
        table.reshape(len(Cs), -1)[:, self._places] = values
        return Fits(self, list(Cs), answers, factors.T, table, biases, effort)

    @cached_property
    def outputs(self) -> Indices:
        return np.array([part.output for part in self.parts])

    @cached_property
    def _places(self) -> Indices:
        return np.concatenate([part.places for part in self.parts])

    @cached_property
    def bundle(self) -> Bundle:
        return Bundle.of([part.problem for part in self.parts])


@dataclass(frozen=True, eq=False)
class Fits:
    """A task's models along C. The first axis of each array is the step along C."""

    task: Task
    Cs: list[float]
    answers: Answers
    factors: Floats
    coefficients: Floats
    biases: Floats
    effort: Effort

    def decisions(
        self, gram: Gram, at: Indices, steps: Indices | slice = slice(None)
    ) -> Iterator[Floats]:
        """Decision values at rows of the matrix, in chunks: a line for each step and output."""
        task, tables, biases = self.task, self.coefficients[steps], self.biases[steps]
        parts = [at[chunk] for chunk in chunks(len(at), biases.size)]
        if isinstance(gram, WholeGram):
            return (matrix_decisions(gram, p, task.rows, tables, task.edges, biases) for p in parts)
        groups = group_terms(tables, task.edges)

        def product(rows: Indices, index: int) -> Floats:
            terms = groups[index]
            return gram.product(rows, task.rows[terms.support], terms.coefficients)

        return (add_up(groups, biases, len(rows), partial(product, rows)) for rows in parts)

    def stop_reasons(self) -> list[StopReason]:
        return self.answers.stop_reasons()

    def distinct(self) -> tuple[Indices, Indices]:
        """The steps whose model is not the one before, and which of those each step has."""
        tables, biases = self.coefficients, self.biases
        changed = (tables[1:] != tables[:-1]).any(axis=(1, 2)) | (biases[1:] != biases[:-1]).any(1)
        is_new = np.concatenate([[True], changed])
        return np.flatnonzero(is_new), is_new.cumsum() - 1

    def n_support(self) -> Indices:
        return self.coefficients.any(axis=1).sum(axis=1)

    def margins(self, kernel: Kernel) -> Floats:
        """1 / |w|, the least over class pairs."""
        squared = self.answers.squared_norms.T * self.factors**2
        squared += kernel.dropped_constant * sum(self.task.parts[0].problem.sums) ** 2
        with np.errstate(divide="ignore"):
            return 1 / np.sqrt(np.maximum(squared.max(axis=1), 0))


def _kept_in_order(weights: Floats, *keys: Indices) -> Indices:
    order = np.lexsort(keys)
    return order[weights[order] > 0]
