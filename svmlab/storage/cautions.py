"""What a saved model finds odd in new rows."""

import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from svmlab.data.batch import Batch
from svmlab.data.preprocessor import Surprises
from svmlab.storage.answer_table import FAR

MOST_COLUMNS_NAMED = 5


@dataclass
class Cautions:
    """Counts of rows, summed over batches."""

    n_far: int = 0
    far_columns: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)
    remarks: Counter[str] = field(default_factory=Counter)

    def add(self, batch: Batch, surprises: Surprises) -> None:
        self.n_far += int(surprises.far.sum())
        self.far_columns.update(surprises.far_columns)
        self.unseen.update(surprises.unseen)
        self.remarks.update(batch.remarks)

    def sentences(self) -> Iterator[str]:
        if self.unseen:
            yield (
                f"{self.unseen.total():,} value(s) are categories unseen in training"
                f"{_by_column(self.unseen)}. Each counts as none of the known ones."
            )
        if self.n_far:
            yield (
                f"{self.n_far:,} row(s) lie far outside the training range"
                f"{_by_column(self.far_columns)}, so their predictions are doubtful. "
                f"The column {FAR} of the predictions marks them."
            )
        yield from (f"{n:,} row(s) {remark}" for remark, n in self.remarks.items() if n)

    def warn(self, stacklevel: int) -> None:
        for sentence in self.sentences():
            warnings.warn(sentence, stacklevel=stacklevel)


def _by_column(counts: Counter[str]) -> str:
    named = [f"{n:,} in {column!r}" for column, n in counts.most_common(MOST_COLUMNS_NAMED)]
    more = ", ..." if len(counts) > MOST_COLUMNS_NAMED else ""
    return f" ({', '.join(named)}{more})" if counts else ""
