"""The unit of work in a sweep: one split and one kernel, for every C."""

import time
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from svmlab.core.arrays import Floats
from svmlab.core.gram import Gram
from svmlab.core.kernel import Kernel
from svmlab.core.solution import Effort
from svmlab.core.task import Fits, Task
from svmlab.estimators.probability import Calibration
from svmlab.search.cells import Cell, Outcomes
from svmlab.search.scoring import matrix_scores, scorer_scores
from svmlab.search.settings import Setting
from svmlab.search.table import Fold, Posed, Table


@dataclass(frozen=True, eq=False)
class Leg:
    """One task and solver, for settings (and their kernels) that give one matrix."""

    posed: Posed
    settings: list[tuple[Setting, Kernel]] = field(default_factory=list)

    @property
    def first(self) -> Setting:
        return self.settings[0][0]

    @property
    def Cs(self) -> list[float]:
        return sorted({C for setting, _ in self.settings for C in setting.Cs.values()})

    def cells(self) -> Iterator[tuple[int, int, Setting, Kernel]]:
        """Each candidate's number, and its step along C."""
        steps = {C: step for step, C in enumerate(self.Cs)}
        for setting, kernel in self.settings:
            for number, C in setting.Cs.items():
                yield number, steps[C], setting, kernel


@dataclass(frozen=True, eq=False)
class Chain:
    table: Table
    fold: Fold
    working: Kernel
    legs: dict[Hashable, Leg] = field(default_factory=dict)

    @cached_property
    def first_cell(self) -> Cell:
        """It names the chain, to a journal and between processes."""
        return next(iter(next(iter(self.legs.values())).first.Cs)), self.fold.split

    def run(self, gram: Gram, outcomes: Outcomes) -> None:
        """Legs with the same variables start from each other, and are scored together."""
        alike = defaultdict(list)
        for leg in sorted(self.legs.values(), key=lambda leg: _held_sum(leg.posed.task)):
            alike[leg.first.vote_key, leg.posed.task.rows.tobytes()].append(leg)
        for legs in alike.values():
            outcomes |= self._run_alike(gram, legs)

    def _run_alike(self, gram: Gram, legs: list[Leg]) -> Outcomes:
        solved: list[Fits] = []
        calibrations: list[Calibration] = []
        seconds = []
        for leg in legs:
            started, posed, solver = time.perf_counter(), leg.posed, leg.first.solver
            start = _start(solved[-1], posed.task) if solved else None
            solved.append(posed.task.solve(gram, solver, leg.Cs, Effort.TOLERANCE, start))
            if posed.inner_folds is not None:
                calibrations += posed.inner_folds.calibrations(solved[-1], gram, solver)
            seconds.append(time.perf_counter() - started)
        started, table, fold = time.perf_counter(), self.table, self.fold
        scores = matrix_scores(table, fold, legs[0].first, solved, calibrations, gram)
        cells = [list(leg.cells()) for leg in legs]
        score_time = (time.perf_counter() - started) / sum(map(len, cells))
        outcomes, first_model = {}, 0
        for fits, own, spent in zip(solved, cells, seconds, strict=True):
            n_support, margins = fits.n_support().tolist(), fits.margins(self.working).tolist()
            reasons = fits.stop_reasons()
            for number, step, setting, kernel in own:
                model = first_model + step
                if scores is None:
                    calibration = calibrations[model] if calibrations else None
                    found = scorer_scores(table, fold, setting, kernel, fits, step, calibration)
                else:
                    found = scores[model]
                outcomes[number, fold.split] = {
                    "n_support": n_support[step],
                    "margin": margins[step],
                    "stop_reason": reasons[step],
                    "fit_error": None,
                    "fit_time": spent / len(own),
                    "score_time": score_time,
                    **found,
                }
            first_model += len(fits.Cs)
        return outcomes


def _held_sum(task: Task) -> float:
    """It is in proportion to nu, or zero where there is none."""
    return task.parts[0].problem.sums[0]


def _start(last: Fits, task: Task) -> Floats:
    """The last leg's first answer, grown with nu. A smaller nu is the better one to start from."""
    growth = _held_sum(task) / _held_sum(last.task) if _held_sum(last.task) else 1.0
    return last.answers.betas[0] * growth
