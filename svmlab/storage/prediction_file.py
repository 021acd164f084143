"""Predicting a file a batch at a time, into a CSV file that appears whole or not at all."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from svmlab.core.errors import UserError
from svmlab.data.batch import Batch
from svmlab.data.dataset import Rows, Task
from svmlab.data.schema import Role
from svmlab.storage.answer_table import FAR, OWN_COLUMNS, PROBABILITY, ROW, answer_table, id_heading
from svmlab.storage.cautions import Cautions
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
        y, predicted, queries = (
            None if parts[0] is None else np.concatenate(parts)
            for parts in zip(*self.scored, strict=True)
        )
        if y is None or predicted is None or (self.target.task is Task.RANKING and queries is None):
            return {}
        return score_predictions(self.target.task, y, predicted, queries=queries)


def write_predictions(
    model: SavedModel, batches: Iterator[Batch], path: Path, threads: int
) -> Tally:
    tally = Tally(model.target)
    with (
        replacing(path, "predictions", partial(_are_predictions, model)) as file,
        ThreadPoolExecutor(2) as pool,
    ):
        # While one batch meets the kernel, the next is read and the last is written.
        start: Any = pool.submit if threads > 1 else _at_once
        reading, writing = start(next, batches, None), None
        while (batch := reading.result()) is not None:
            reading = start(next, batches, None)
            answers, far = model.answer_batch(batch, tally.cautions, threads)
            tally.add(batch, answers.predicted)
            table = answer_table(model.target, batch, answers, far)
            file.write(writing.result() if writing else csv_header(table.columns))
            writing = start(csv_lines, table)
        if writing is None:
            raise UserError("The file has no rows to predict.")
        file.write(writing.result())
    return tally


def _at_once(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    done: Future[Any] = Future()
    done.set_result(function(*arguments))
    return done


def _are_predictions(model: SavedModel, header: list[str]) -> bool:
    """Whether svmlab wrote this header, and nobody has added a column to it."""
    ids = [id_heading(column.name, set()) for column in model.schema.having(*ID_ROLES)]
    ours = {*header_names(csv_header(ids).decode()), *OWN_COLUMNS}
    is_known = all(name in ours or name.startswith(PROBABILITY) for name in header)
    return is_known and header[:1] == [ROW] and header[-1] == FAR
