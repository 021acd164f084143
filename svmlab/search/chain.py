"""The unit of work in a sweep: one split and one kernel, for every C."""

import time
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

from svmlab.core.gram import Gram
from svmlab.core.kernel import Kernel
from svmlab.core.proving import Evidence
from svmlab.core.solution import Effort
from svmlab.core.task import Fits, Task
from svmlab.search.cells import Cell, Outcome, Outcomes, Search
from svmlab.search.scoring import matrix_scores, scorer_scores
from svmlab.search.settings import Setting
from svmlab.search.table import Fold, Table


@dataclass(frozen=True, eq=False)
class Chain:
    """Each leg is one task and solver, for settings (and their kernels) that give one matrix."""

    fold: Fold
    working: Kernel
    legs: dict[Hashable, list[tuple[Setting, Kernel, Task]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    @cached_property
    def first_cell(self) -> Cell:
        """It names the chain, to a journal and between processes."""
        setting = next(iter(self.legs.values()))[0][0]
        return next(iter(setting.Cs)), self.fold.split

    def run(self, search: Search, table: Table, gram: Gram, outcomes: Outcomes) -> None:
        """Add to `outcomes` leg by leg, so that one that fails loses no earlier one."""
        fits: Fits | None = None
        for leg in self.legs.values():
            started = time.perf_counter()
            (first, _, task), n_cells = leg[0], sum(len(setting.Cs) for setting, *_ in leg)
            Cs = sorted({C for setting, *_ in leg for C in setting.Cs.values()})
            fits = task.solve(gram, first.solver, Cs, Effort.TOLERANCE, near=fits)
            solved = time.perf_counter()
            scores = matrix_scores(search, table, self.fold, first, fits, gram)
            times = {
                "fit_time": (solved - started) / n_cells,
                "score_time": (time.perf_counter() - solved) / n_cells,
            }
            figures = list(
                zip(fits.n_support(), fits.margins(self.working), fits.stop_reasons(), strict=True)
            )
            for setting, kernel, _ in leg:
                for number, C in setting.Cs.items():
                    step = Cs.index(C)
                    outcome = dict(
                        zip(_FIGURES, figures[step], strict=True), fit_error=None, **times
                    )
                    if scores is None:
                        outcome |= self._ask_scorer(search, table, setting, kernel, fits, step)
                    else:
                        outcome |= {key: values[step] for key, values in scores.items()}
                    outcomes[number, self.fold.split] = outcome

    def _ask_scorer(
        self, search: Search, table: Table, setting: Setting, kernel: Kernel, fits: Fits, step: int
    ) -> Outcome:
        started, targets = time.perf_counter(), self.fold.targets
        evidence = Evidence(
            setting.working(kernel, table.points),
            table.points,
            setting.solver,
            fits,
            step,
            targets.classes,
            len(targets.y),
            setting.svm._budget(),
        )
        scores = scorer_scores(search, table, self.fold, setting, kernel, evidence)
        return scores | {"score_time": time.perf_counter() - started}


_FIGURES = ("n_support", "margin", "stop_reason")
