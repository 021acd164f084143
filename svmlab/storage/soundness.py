"""Whether a loaded model's parts fit together. Checksums catch accidents; this catches edits."""

import warnings
from typing import Any

import numpy as np

from svmlab.core.input_kinds import Input
from svmlab.data.dataset import Task
from svmlab.data.preprocessor import Preprocessor
from svmlab.data.schema import Schema
from svmlab.storage.predictor import Predictor
from svmlab.study.target import Target


def check_parts(
    schema: Schema, preprocessor: Preprocessor, target: Target, predictor: Predictor
) -> None:
    preprocessor.check_suits(schema)
    form, row = predictor.example(preprocessor.width)
    shape = row[0].shape if form is Input.SETS else row.shape
    if form is not preprocessor.layout.form or shape[1:] not in ((), (preprocessor.width,)):
        raise ValueError("its estimator does not take what its preprocessing gives")
    with warnings.catch_warnings(action="ignore"):
        found = predictor.answer(row, 1)
    if (target.task is Task.CLASSIFICATION) != (found.classes is not None):
        raise ValueError(f"its estimator is not one for {target.task}")
    n_classes = 1 if found.classes is None else _count_classes(target, found.classes)
    has_scores = found.scores is None or found.scores.shape in ((1,), (1, n_classes))
    has_shares = found.probabilities is None or found.probabilities.shape == (1, n_classes)
    if not (found.predicted.shape == (1,) and has_scores and has_shares):
        raise ValueError("its answers do not match its classes")


def _count_classes(target: Target, codes: Any) -> int:
    assert target.classes is not None
    known = np.intersect1d(codes, np.arange(len(target.classes)))
    if codes.dtype.kind not in "iu" or len(known) < 2 or not np.array_equal(codes, known):
        raise ValueError("its estimator's classes are not its target's")
    return len(codes)
