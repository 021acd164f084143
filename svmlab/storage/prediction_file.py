"""Predicting a file a batch at a time, into a CSV file that appears whole or not at all."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from svmlab.core.errors import UserError
from svmlab.data.batches import Batch
from svmlab.data.dataset import Rows, Task
from svmlab.data.schema import Role
from svmlab.estimators.rank_scores import with_queries
from svmlab.storage.answers import (
    FAR,
    OWN_COLUMNS,
    PROBABILITY,
    ROW,
    Cautions,
    answer_table,
    id_heading,
)
from svmlab.storage.replacing import header_names, replacing
from svmlab.storage.saved_model import SavedModel
from svmlab.storage.spreadsheet import csv_header, csv_lines
from svmlab.study.scores import score_predictions
from svmlab.study.target import Target

ID_ROLES = (Role.ID, Role.GROUP, Role.QUERY, Role.SET)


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
            truth = with_queries(truth, np.concatenate(queries))
        return score_predictions(self.target.task, truth, np.concatenate(predicted))


def write_predictions(model: SavedModel, batches: Iterable[Batch], path: Path) -> Tally:
    tally = Tally(model.target)
    with replacing(path, "predictions", partial(_are_predictions, model)) as file:
        for batch in batches:
            answers = model.answer_batch(batch, tally.cautions)
            table = answer_table(model.target, batch, answers)
            if not file.tell():
                file.write(csv_header(table.columns))
            file.write(csv_lines(table))
            tally.add(batch, answers.predicted)
        if not tally.n_rows:
            raise UserError("The file has no rows to predict.")
    return tally


def _are_predictions(model: SavedModel, header: list[str]) -> bool:
    """Whether svmlab wrote this header, and nobody has added a column to it."""
    ids = [id_heading(column.name, set()) for column in model.schema.having(*ID_ROLES)]
    ours = {*header_names(csv_header(ids).decode()), *OWN_COLUMNS}
    is_known = all(name in ours or name.startswith(PROBABILITY) for name in header)
    return is_known and header[:1] == [ROW] and header[-1] == FAR
