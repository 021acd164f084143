"""Building a Certificate from the problem, the kernel, the data and the multipliers alone."""

import copy
import math
import time
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import numpy as np

from svmlab.core.arrays import Floats
from svmlab.core.ball import enclosing_radius
from svmlab.core.bundle import Answers
from svmlab.core.certificate import Certificate, Proof, kind_ranks
from svmlab.core.convexity import all_convex
from svmlab.core.gram import Gram
from svmlab.core.kernel import Kernel
from svmlab.core.part import Part
from svmlab.core.points import Points
from svmlab.core.problem import DualProblem
from svmlab.core.ridge import absorb_ridge
from svmlab.core.solution import Solutions, StopReason
from svmlab.core.solver import Solver
from svmlab.core.standing import Standing
from svmlab.core.streaming_gram import make_gram
from svmlab.core.task import Fits
from svmlab.core.workers import parallel_map

PATH_RATIO = 1.3
COPIED_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Untested:
    """A certificate that presumes convexity, and the matrices whose test would show it."""

    presumed: Certificate
    matrices: list[Floats]

    def certify(self) -> Certificate:
        if all_convex(self.matrices):
            return self.presumed
        parts = [
            replace(part, stop_reason=StopReason.STATIONARY) if part.stop_reason.converged else part
            for part in self.presumed.parts
        ]
        return replace(self.presumed, parts=tuple(parts), convex=False, radius=None)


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
        return self._certify(make_gram(self.kernel, self.points, self.budget))

    def detached(self, gram: Gram) -> "Evidence | Untested":
        """What can wait for first use, where the points are the user's own, and may change."""
        if len(self.points) <= COPIED_ROWS:
            return replace(self, points=copy.deepcopy(self.points))
        return Untested(self._certify(gram), list(gram.test_matrices()) if gram.convex else [])

    def _certify(self, gram: Gram) -> Certificate:
        task, convex = self.fits.task, gram.convex

        def prove(index: int) -> Proof:
            part, found = task.parts[index], self.fits.answers[index]
            return self._prove(
                part, *part.focus(gram, self.budget), found, self.step, self.fits.Cs[self.step]
            )

        proofs = parallel_map(prove, range(len(task.parts)))
        has_ball = task.formulation.separates and convex
        return Certificate(
            tuple(proofs),
            self.n_rows,
            convex,
            radius=enclosing_radius(gram, task.rows) if has_ball else None,
            path=self._replay(gram) if self.solver.record_path else None,
        )

    def _replay(self, whole: Gram) -> dict[str, Floats]:
        """The path on the longest problem: solve it again and again, stopping later each time.

        So every solver has a path, each point is certified, and no clock runs during the proofs.
        """
        lengths = self.fits.answers.iterations[:, self.step].tolist()
        part, Cs = self.fits.task.parts[int(np.argmax(lengths))], [self.fits.Cs[self.step]]
        lines = []
        for limit in [*_stops_before(max(lengths)), self.solver.max_iter]:
            solver, started = replace(self.solver, max_iter=limit), time.perf_counter()
            problem, gram = part.focus(whole, self.budget)
            found = part.solve(problem, Cs, gram, solver, None, self.fits.effort)
            seconds = time.perf_counter() - started
            proof = self._prove(part, problem, gram, found, 0, Cs[0])
            lines.append(_path_line(int(found.iterations[0]), seconds, proof))
        lines = sorted(
            {line["iteration"]: line for line in lines}.values(), key=itemgetter("iteration")
        )
        path = {name: np.array([line[name] for line in lines]) for name in lines[0]}
        # No point takes longer than a later one, except by the machine's noise.
        return path | {"seconds": np.minimum.accumulate(path["seconds"][::-1])[::-1]}

    def _prove(
        self, part: Part, posed: DualProblem, gram: Gram, found: Solutions, step: int, C: float
    ) -> Proof:
        task, optimises = self.fits.task, self.solver.optimises
        factor, bias = (values[0, step] for values in task.formulation.decode(Answers.of([found])))
        scaled = posed.scaled(C if self.solver.uses_C else math.inf)
        problem, gram = absorb_ridge(scaled, gram)
        beta, sides = found.betas[step], problem.sides
        standing = Standing.of(problem, gram, beta)
        ridge_terms = beta * (0.0 if scaled.ridge is None else scaled.ridge)
        fitted = standing.fitted - ridge_terms
        # The offsets are the model's own, so the slacks and the primal objective are too.
        offsets = np.where(np.arange(len(beta)) < problem.split, *found.offsets[step])
        shortfalls = part.largest(sides * (problem.targets - fitted - offsets)) * factor
        coefficients = part.coefficients(beta)
        bounded = part.bounded(beta, problem.upper - problem.lower)
        dropped = self.kernel.dropped_constant * sum(problem.sums) ** 2
        squared_norm = float(beta @ fitted) + dropped
        length = math.sqrt(max(squared_norm, 0.0)) * factor
        near = min(standing.violation, self.solver.tol * standing.unit) + 4 * standing.noise
        on_margin = np.abs(shortfalls) <= (near * factor if optimises else 0)
        wrong = (shortfalls >= 1) & task.formulation.separates
        displacement = (
            self.points.displacement()[task.rows[part.members]] + self.kernel.dropped_constant
        )
        primal = _primal(scaled, beta, fitted, offsets, standing) - dropped / 2
        dual = float(beta @ (problem.targets - ridge_terms / 2)) - squared_norm / 2
        return Proof(
            classes=part.classes and tuple(self.classes[list(part.classes)].tolist()),
            stop_reason=standing.verdict(found.stop_reasons[step], self.solver.tol, gram),
            primal_objective=primal if optimises else None,
            dual_objective=dual if optimises else None,
            kkt_violation=float(standing.violation * factor) if optimises else None,
            resolution=self.solver.tol * standing.unit * float(np.abs(beta).sum()),
            bias=float(task.biases[part.output] + bias - factor * coefficients @ displacement),
            margin=1 / length if length else math.inf,
            functional_margin=float(1 - shortfalls.max()) if task.formulation.separates else None,
            rows=task.origins[part.members],
            coefficients=coefficients * factor,
            slacks=np.maximum(shortfalls, 0),
            free=(coefficients != 0) & ~bounded,
            bounded=bounded,
            kind_ranks=kind_ranks(wrong, on_margin, shortfalls > 0),
            mistakes=None if found.mistakes is None else found.mistakes[step],
        )


def _stops_before(length: int) -> list[int]:
    """Iterations in about equal ratios. Running to each costs four or five whole runs in all."""
    count = math.ceil(math.log(max(length, 1), PATH_RATIO))
    return sorted({round(length / PATH_RATIO**k) for k in range(1, count + 1)} - {length})


def _path_line(iteration: int, seconds: float, proof: Proof) -> dict[str, float]:
    line = {
        "iteration": iteration,
        "seconds": seconds,
        "objective": proof.dual_objective,
        "gap": proof.relative_gap,
        "violation": proof.kkt_violation,
        "mistakes": None if proof.functional_margin is None else int((proof.slacks >= 1).sum()),
    }
    return {name: value for name, value in line.items() if value is not None}


def _primal(
    problem: DualProblem, beta: Floats, fitted: Floats, offsets: Floats, standing: Standing
) -> float:
    """|w|^2 / 2, plus each row's loss at its own price, plus what the offsets cost the sums.

    Any w and offsets bound the optimum from above. Beside the model itself, this tries it scaled
    up to clear the margin, since at a large C the tolerance's tiny slacks would swamp the rest.
    The hard margin's price is twice the largest multiplier: any higher gives the same optimum.
    """
    prices, ridge = problem.upper - problem.lower, problem.ridge
    prices[np.isinf(prices)] = 2 * np.abs(beta).max()
    values, sides = fitted + offsets, problem.sides
    fixed = sum(
        offsets[g][0] * total for g, total in zip(problem.groups, problem.sums, strict=True)
    )

    def objective(scale: float) -> float:
        losses = np.maximum(sides * (problem.targets - scale * values), 0)
        cost = losses**2 @ (0.5 / ridge) if ridge is not None and ridge.all() else prices @ losses
        return float(scale**2 * (beta @ fitted) / 2 + scale * fixed + cost)

    miss = min(standing.violation + 4 * standing.noise, 0.5)
    return min(objective(1.0), objective(1 / (1 - miss)))
