"""The `predict` command."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from svmlab.cli.locate import Locator
from svmlab.cli.schema import build, sections_of
from svmlab.core.errors import UserError
from svmlab.core.resources import available_cores
from svmlab.data.new_data import read_batches
from svmlab.data.options import FileOptions
from svmlab.data.paths import require_file, user_path
from svmlab.storage import LATEST, MODEL
from svmlab.storage.prediction_file import Tally, write_predictions
from svmlab.storage.saved_model import load_model
from svmlab.study.printable import printable
from svmlab.tracking.settings import Tracking


@dataclass(frozen=True)
class Request:
    run: str = LATEST
    predictions: str | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.threads is not None and self.threads < 1:
            raise UserError(f"threads must be at least 1, not {self.threads}.")


@dataclass(frozen=True)
class NewData(FileOptions):
    path: str | None = None
    target: str | None = None


def predict(words: list[str]) -> None:
    own, dataset, tracking = sections_of(words, "dataset", "tracking")
    request, data = (
        build(Request, own, "", "predict"),
        build(NewData, dataset, "dataset.", "predict"),
    )
    if not data.path:
        raise UserError("predict needs the rows to predict: dataset.path=FILE.")
    source = user_path(data.path)
    output = user_path(
        request.predictions or f"./{source.name.removesuffix('.csv')}_predictions.csv"
    )
    require_file(source)
    if os.path.realpath(output) == os.path.realpath(source):
        raise UserError(f"predictions={output} is the file to be predicted. Name a new one.")
    with Locator(build(Tracking, tracking, "tracking."), [MODEL]) as locator:
        folder = locator.folder(request.run)
        model, run = load_model(folder), locator.title(folder)
    learnt = model.schema.target
    if data.target is not None and (learnt is None or data.target != learnt.name):
        raise UserError("The model knows its target column. Leave out dataset.target.")
    batches = read_batches(model.schema, source, data)
    tally = write_predictions(model, batches, output, request.threads or available_cores())
    _print(f"{run}: {model.params.get('model')} on {model.params.get('dataset')}", tally, output)


def _print(model: str, tally: Tally, output: Path) -> None:
    rows = {"Model": model, "Predicted": f"{tally.n_rows:,} row(s), in {output}"}
    if scores := tally.scores():
        figures = "  ".join(f"{name}={value:.6g}" for name, value in scores.items())
        rows["Score"] = f"{figures}  on the {tally.n_scored:,} row(s) that have a label"
    for label, text in rows.items():
        print(printable(f"{label:<10}{text}"), flush=True)
    for sentence in tally.cautions.sentences():
        print(printable(f"Warning: {sentence}"), file=sys.stderr)
