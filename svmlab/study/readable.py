"""Refusing, before any fit, a string or tree that the kernel cannot take."""

from svmlab.core.errors import RowError, UserError
from svmlab.data.dataset import Data
from svmlab.data.preprocessor import AS_TEXT
from svmlab.study.plan import Plan


def require_readable(plan: Plan, data: Data) -> None:
    """A fit sees only some of the rows, and would meet a test file's after the whole search."""
    if plan.input not in AS_TEXT:
        return
    preprocessor = plan.preprocess.fit(data.train.features, plan.engine.memory, plan.input)
    for source, rows in ((plan.dataset.title, data.train), ("the test file", data.test)):
        if rows is None:
            continue
        try:
            plan.engine.kernel.check_rows(preprocessor.transform(rows.features))
        except RowError as error:
            raise UserError(f"Row {rows.numbers[error.index]} of {source}: {error}") from error
