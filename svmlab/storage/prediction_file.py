"""Predicting a file a batch at a time, into a CSV file that appears whole or not at all."""

import csv
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from svmlab.core.errors import UserError
from svmlab.data.batches import Batch
from svmlab.data.dataset import Rows, Task
from svmlab.storage.answers import FAR, OWN_COLUMNS, PROBABILITY, ROW, Cautions, answer_table
from svmlab.storage.saved_model import SavedModel
from svmlab.storage.spreadsheet import csv_header, csv_lines
from svmlab.study.scores import score_predictions
from svmlab.study.target import Target

OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".parquet", ".json", ".tsv", ".gz", ".bz2", ".xz", ".zip"}
LONGEST_HEADER = 2**20


@dataclass
class Tally:
    """What a whole file came to. Only the labelled rows' targets and predictions are kept."""

    target: Target
    n_rows: int = 0
    cautions: Cautions = field(default_factory=Cautions)
    scored: list[tuple[Any, Any, Any]] = field(default_factory=list)

    def add(self, batch: Batch, predicted: Any) -> None:
        self.n_rows += len(predicted)
        rows, known = batch.rows, batch.labelled
        is_unlabelled = self.target.task is Task.NOVELTY and self.target.classes is None
        if rows.labels is None or is_unlabelled or not known.any():
            return
        y = self.target.encode(Rows(rows.features, rows.labels[known], rows.numbers[known]))
        if self.target.task is Task.CLASSIFICATION:
            remark = "have a label that the model never saw, and count as wrong"
            self.cautions.remarks[remark] += int((y < 0).sum())
        queries = None if rows.queries is None else rows.queries[known]
        self.scored.append((y, predicted[known], queries))

    @property
    def n_scored(self) -> int:
        return sum(len(y) for y, _, _ in self.scored)

    def scores(self) -> dict[str, float]:
        if not self.scored:
            return {}
        y, predicted, queries = zip(*self.scored, strict=True)
        truth = np.concatenate(y)
        if self.target.task is Task.RANKING:
            if queries[0] is None:
                return {}
            truth = np.column_stack([truth, pd.factorize(np.concatenate(queries))[0]])
        return score_predictions(self.target.task, truth, np.concatenate(predicted))


def write_predictions(model: SavedModel, batches: Iterable[Batch], path: Path) -> Tally:
    tally = Tally(model.target)
    with _replacing(path) as file:
        for batch in batches:
            answers = model.answer_batch(batch, tally.cautions)
            table = answer_table(model.target, batch, answers)
            if not file.tell():
                _require_replaceable(path, table.columns)
                file.write(csv_header(table.columns))
            file.write(csv_lines(table))
            tally.add(batch, answers.predicted)
        if not tally.n_rows:
            raise UserError("The file has no rows to predict.")
    return tally


def require_usable(path: Path, source: Path) -> None:
    """Refuse, before the work, what is known to be no place for predictions."""
    if path.suffix.lower() in OTHER_FORMATS:
        raise UserError(f"Predictions are plain CSV. Give predictions={path.with_suffix('.csv')}.")
    try:
        if path.exists() and not path.is_file():
            raise UserError(f"predictions={path} is not a file. Name one, such as out.csv.")
        if path.exists() and path.samefile(source):
            raise UserError(f"predictions={path} is the file to be predicted. Name a new one.")
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error


def _require_replaceable(path: Path, columns: Iterable[str]) -> None:
    """Only earlier predictions are, and only if nobody has added a column to them."""
    if not path.exists() or not path.stat().st_size:
        return
    with path.open(encoding="utf-8", errors="replace") as file:
        old = _names(file.readline(LONGEST_HEADER))
    ours = {*_names(csv_header(columns).decode()), *OWN_COLUMNS}
    is_ours = all(name in ours or name.startswith(PROBABILITY) for name in old)
    if not (is_ours and old[:1] == [ROW] and old[-1] == FAR):
        raise UserError(
            f"{path} already exists, and holds something other than such predictions. "
            "Remove it, or name a new predictions=."
        )


def _names(header: str) -> list[str]:
    try:
        return next(csv.reader([header]), [])
    except csv.Error:
        return []


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    final = path.resolve()
    draft = final.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("xb")
        try:
            with file:
                yield file
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error
