"""A saved model, with its reading and preprocessing: loading it, and using it."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from svmlab.core.arrays import Flags, Floats
from svmlab.core.errors import UserError
from svmlab.core.kernel import Kernel
from svmlab.core.plugin import Plugin
from svmlab.core.resources import available_cores
from svmlab.data.batch import Batch
from svmlab.data.dataset import Task
from svmlab.data.new_data import batch_of
from svmlab.data.preprocessor import Preprocessor
from svmlab.data.schema import Schema
from svmlab.registry import lookup, names
from svmlab.storage import MODEL
from svmlab.storage.answer_table import answer_table
from svmlab.storage.cautions import Cautions
from svmlab.storage.local_plugins import load_local_plugins
from svmlab.storage.machines import Machine
from svmlab.storage.model_files import DESCRIPTION, UnreadableModel, blaming, read_state
from svmlab.storage.predictor import Answers, Predictor, Restored
from svmlab.storage.soundness import check_parts
from svmlab.study.model import Model
from svmlab.study.target import Target


@dataclass(frozen=True, eq=False)
class SavedModel:
    """Takes rows as the run's data had them: unscaled, with text and gaps, columns in any order.

    Unseen categories and rows far outside the training range are answered, with a warning.
    """

    params: dict[str, Any]
    schema: Schema = field(repr=False)
    preprocessor: Preprocessor = field(repr=False)
    target: Target = field(repr=False)
    predictor: Predictor = field(repr=False)

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of the columns of probabilities and of class scores."""
        if self.target.task is not Task.CLASSIFICATION:
            raise AttributeError(f"A model for {self.target.task} has no classes_.")
        return self.target.decode(self.predictor.classes)

    def predict(self, X: Any) -> NDArray[Any]:
        """An answer for each row, in the user's own labels."""
        return self.target.decode(self._answer(X)[1].predicted)

    @property
    def decision_function(self) -> Callable[[Any], Floats]:
        """Positive for `classes_[1]`, or for a normal row. With more classes, a score for each."""
        self._require("decision_function")
        return lambda X: self._answer(X)[1].scores

    @property
    def predict_proba(self) -> Callable[[Any], Floats]:
        """A column for each of `classes_`."""
        self._require("predict_proba")
        return lambda X: self._answer(X)[1].probabilities

    def predict_table(self, X: Any) -> pd.DataFrame:
        """The table that the `predict` command writes."""
        return answer_table(self.target, *self._answer(X))

    def answer_batch(self, batch: Batch, cautions: Cautions, threads: int) -> tuple[Answers, Flags]:
        """The answers, and which rows lie far outside the training range."""
        surprises = self.preprocessor.surprises(batch.rows.features)
        cautions.add(batch, surprises)
        X = self.preprocessor.transform(batch.rows.features)
        return self.predictor.answer(X, threads), surprises.far

    def _answer(self, X: Any) -> tuple[Batch, Answers, Flags]:
        batch, cautions = batch_of(self.schema, X), Cautions()
        answers, far = self.answer_batch(batch, cautions, available_cores())
        cautions.warn(stacklevel=4)
        return batch, answers, far

    def _require(self, method: str) -> None:
        """So that `hasattr` tells which methods a model has, as it does in scikit-learn."""
        if not self.predictor.has(method):
            raise AttributeError(f"This model has no {method}, since the fitted one had none.")


def load_model(folder: str | os.PathLike[str]) -> SavedModel:
    """The model in a run folder, or in its model/ folder. Nothing in it is run as code."""
    home = _model_folder(Path(folder).expanduser())
    state = read_state(home)
    with blaming(home, "its parts do not fit together"):
        preprocessing = state["preprocessing"]
        model = SavedModel(
            dict(state["params"]),
            Schema.from_state(state["schema"]),
            Preprocessor.from_state(preprocessing["layout"], preprocessing["quantities"]),
            Target.from_state(state["target"]),
            _restore(home, state),
        )
        check_parts(model.schema, model.preprocessor, model.target, model.predictor)
    return model


def _model_folder(folder: Path) -> Path:
    folder = folder.parent if folder.name == DESCRIPTION else folder
    try:
        if not folder.is_dir():
            raise UnreadableModel(f"There is no folder {folder}. Name a run's, or its {MODEL}/.")
        if (folder / MODEL).is_dir():
            return folder / MODEL
        if folder.name == MODEL or (folder / DESCRIPTION).exists():
            return folder
        inner = sorted(folder.glob(f"*/{MODEL}/{DESCRIPTION}"))
    except OSError as error:
        raise UnreadableModel(f"Cannot read {folder}: {error.strerror}.") from error
    hint = f" Name one of its runs, such as {inner[-1].parents[1]}." if inner else ""
    raise UnreadableModel(f"{folder} holds no saved model.{hint}")


def _restore(folder: Path, state: Mapping[str, Any]) -> Predictor:
    if "machine" in state:
        _require_kernels(folder, state["machine"]["kernel"])
        return Machine.from_state(state["machine"])
    _require_plugin(folder, Model, state["plugin"]["name"])
    plugin: Any = lookup(Model, state["plugin"]["name"])
    return Restored(plugin().restore(state["plugin"]["state"]))


def _require_kernels(folder: Path, description: Any) -> None:
    if isinstance(description, dict) and "name" in description:
        _require_plugin(folder, Kernel, description["name"])
        description = list(description.values())
    for each in description if isinstance(description, list) else ():
        _require_kernels(folder, each)


def _require_plugin(folder: Path, contract: type[Plugin], name: str) -> None:
    if name not in names(contract):
        try:
            load_local_plugins()
        except UserError as error:
            raise UnreadableModel(str(error)) from error
    if name not in names(contract):
        raise UnreadableModel(
            f"The model in {folder} needs the {contract.kind} {name!r}. "
            "Install its package, or put its file in ./plugins/."
        )
