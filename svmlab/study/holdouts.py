"""Which rows a run's honest score comes from."""

from dataclasses import dataclass

import numpy as np

from svmlab.core.arrays import Indices
from svmlab.core.errors import UserError
from svmlab.data.dataset import Data, Rows
from svmlab.study import splits
from svmlab.study.duplicates import compared, fingerprints, repeats_are_expected
from svmlab.study.plan import Plan
from svmlab.study.target import Target


@dataclass(frozen=True, eq=False)
class Part:
    """Positions in the training rows to learn from, and the rows that then test the result."""

    train: Indices
    test: Rows | None = None


@dataclass(frozen=True, eq=False)
class Holdouts:
    """The first part makes the final model. Any others only estimate how good it is."""

    parts: list[Part]
    description: str
    warnings: tuple[str, ...] = ()


def choose_holdouts(plan: Plan, data: Data, target: Target, groups: Indices) -> Holdouts:
    evaluation, rows = plan.evaluation, data.train
    everything = np.arange(len(rows))
    if data.test is not None:
        if evaluation.name in ("nested", "none"):
            raise UserError(
                f"evaluation={evaluation.name} would not use the test file. Remove one of the two."
            )
        description = f"{len(data.test):,} rows of the test file"
        return Holdouts([Part(everything, data.test)], description, _overlap(data, data.test))
    if evaluation.name == "none":
        return Holdouts([Part(everything)], "nothing (evaluation=none)")

    strata = target.strata(target.encode(rows))
    is_small = len(rows) <= evaluation.nested_up_to
    holds_out = evaluation.name == "holdout" or (evaluation.name == "auto" and not is_small)
    if holds_out and (held := splits.holdout(strata, groups, evaluation.test_size, plan.seed)):
        [(train, test)] = held
        return Holdouts([Part(train, rows.take(test))], f"a holdout of {len(test):,} rows")
    # Many rows in a few groups may allow folds, though no holdout.
    if evaluation.name != "holdout" and (
        folds := splits.folds(strata, groups, evaluation.folds, plan.seed)
    ):
        parts = [Part(everything), *(Part(train, rows.take(test)) for train, test in folds)]
        return Holdouts(parts, f"every row, by nested {len(folds)}-fold cross-validation")
    too_few = "There are too few distinct rows or groups of each class to hold any out"
    if evaluation.name != "auto":
        larger = "a larger evaluation.test_size, or " if evaluation.name == "holdout" else ""
        raise UserError(f"{too_few}. Use {larger}evaluation=none.")
    return Holdouts([Part(everything)], "nothing", (f"{too_few}, so there is no test score.",))


def _overlap(data: Data, test: Rows) -> tuple[str, ...]:
    """A test file is never altered, so say where it repeats the training file."""
    features = compared(data.train, data.schema.form)
    trained, tested = fingerprints(features), fingerprints(compared(test, data.schema.form))
    if np.array_equal(trained, tested):
        raise UserError(
            "The test file has the same rows as the training file, so a score would mean nothing. "
            "Leave out dataset.test_path, and svmlab will hold rows out itself."
        )
    seen = np.isin(tested, trained).sum()
    if not seen or repeats_are_expected(features):
        return ()
    return (f"{seen:,} of {len(test):,} test rows are also training rows, which flatters test_*.",)
