"""Building a Certificate from the problem, the kernel, the data and the multipliers alone."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmlab.core.arrays import Floats
from svmlab.core.certificate import Certificate, Proof
from svmlab.core.gram import Gram
from svmlab.core.kernel import Kernel
from svmlab.core.points import Points
from svmlab.core.problem import DualProblem
from svmlab.core.solver import Solver
from svmlab.core.standing import Standing
from svmlab.core.streaming_gram import make_gram
from svmlab.core.task import Fits
from svmlab.core.workers import parallel_map


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that it takes to certify the model at one step of some fits, whenever that is wanted."""

    kernel: Kernel
    points: Points
    solver: Solver
    fits: Fits
    step: int
    classes: Any
    n_rows: int
    budget: int

    def certify(self) -> Certificate:
        gram = make_gram(self.kernel, self.points, self.budget)
        proofs = parallel_map(lambda k: self._prove(k, gram), range(len(self.fits.task.parts)))
        return Certificate(tuple(proofs), self.n_rows)

    def _prove(self, index: int, whole: Gram) -> Proof:
        fits, step, task, optimises = self.fits, self.step, self.fits.task, self.solver.optimises
        part, found, factor = task.parts[index], fits.solutions[index], fits.factors[step, index]
        posed = part.problem.scaled(fits.Cs[step] if self.solver.uses_C else math.inf)
        problem, gram = whole.focus(posed, self.budget)
        beta, sides = found.betas[step], problem.sides
        standing = Standing.of(problem, gram, beta)
        # The offsets are the model's own, so the slacks and the primal objective are too.
        offsets = np.where(np.arange(len(beta)) < problem.split, *found.offsets[step])
        shortfalls = (
            part.by_row(sides * (problem.targets - standing.fitted - offsets)).max(0) * factor
        )
        coefficients = part.by_row(beta).sum(0)
        bounded = np.abs(coefficients) >= part.by_row(problem.upper - problem.lower)[0]
        free = (coefficients != 0) & ~bounded
        dropped = self.kernel.dropped_constant * sum(problem.sums) ** 2
        squared_norm = float(beta @ standing.fitted) + dropped
        length = math.sqrt(max(squared_norm, 0.0)) * factor
        near = min(standing.violation, self.solver.tol * standing.unit) + 4 * standing.noise
        on_margin = np.abs(shortfalls) <= (near * factor if optimises else 0)
        wrong = (shortfalls >= 1) & task.formulation.separates
        displacement = (
            self.points.displacement()[task.rows[part.members]] + self.kernel.dropped_constant
        )
        return Proof(
            classes=part.pair and tuple(self.classes[list(part.pair)].tolist()),
            stop_reason=standing.verdict(found.stop_reasons[step], self.solver.tol, gram),
            primal_objective=_primal(problem, beta, standing, offsets) - dropped / 2
            if optimises
            else None,
            dual_objective=float(problem.targets @ beta) - squared_norm / 2 if optimises else None,
            kkt_violation=float(standing.violation * factor) if optimises else None,
            resolution=self.solver.tol * standing.unit * float(np.abs(beta).sum()),
            bias=float(fits.biases[step, part.output] - factor * coefficients @ displacement),
            margin=1 / length if length else math.inf,
            geometric_margin=(
                (float(1 - shortfalls.max()) / length if length else 0.0)
                if task.formulation.separates
                else None
            ),
            rows=task.origins[part.members],
            coefficients=coefficients * factor,
            slacks=np.maximum(shortfalls, 0),
            free=free,
            bounded=bounded,
            kind_ranks=np.select([wrong, on_margin, shortfalls > 0], [4, 2, 3], 1).astype(np.int8),
        )


def _primal(problem: DualProblem, beta: Floats, standing: Standing, offsets: Floats) -> float:
    """|w|^2 / 2, plus each row's loss at its own price, plus what the offsets cost the sums.

    Any w and offsets bound the optimum from above. Beside the model itself, this tries it scaled
    up to clear the margin, since at a large C the tolerance's tiny slacks would swamp the rest.
    The hard margin's price is twice the largest multiplier: any higher gives the same optimum.
    """
    prices = problem.upper - problem.lower
    prices[np.isinf(prices)] = 2 * np.abs(beta).max()
    values, sides = standing.fitted + offsets, problem.sides
    fixed = sum(
        offsets[g][0] * total for g, total in zip(problem.groups, problem.sums, strict=True)
    )

    def objective(scale: float) -> float:
        losses = np.maximum(sides * (problem.targets - scale * values), 0)
        return float(scale**2 * (beta @ standing.fitted) / 2 + scale * fixed + prices @ losses)

    miss = min(standing.violation + 4 * standing.noise, 0.5)
    return min(objective(1.0), objective(1 / (1 - miss)))
