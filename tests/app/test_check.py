"""`svmlab check` on models and analyses."""

from pathlib import Path

import pytest

from svmlab import registry
from svmlab.cli.main import main

PLUGINS = """
from dataclasses import dataclass
import numpy as np
from sklearn.linear_model import RidgeClassifier
import svmlab
from svmlab.study.finding import Finding
from svmlab_plugins.models.linear import LeastSquares

@svmlab.register("own")
@dataclass(frozen=True)
class Own(LeastSquares):
    def state(self, estimator):
        return super().state(estimator)

@svmlab.register("own")
@dataclass(frozen=True)
class Count(svmlab.Analysis):
    def examine(self, study, result):
        return Finding(["Counted."], metrics={"rows": len(result.final.sample.y)})
"""
SAVED = "super().state(estimator)"
UPSIDE_DOWN = "super().state(RidgeClassifier().fit(-np.eye(3, 4), [0, 1, 2]))"


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("", "", "model=own: keeps its contract\nanalysis=own: keeps its contract"),
        (SAVED, UPSIDE_DOWN, "once restored, it predicts otherwise"),
        ('["Counted."]', '"Counted."', "a list of strings"),
        ("len(result.final.sample.y)", "result", "must be numbers"),
    ],
)
def test_check_finds_what_is_wrong(capsys, right, wrong, words):
    Path("plugins").mkdir()
    Path("plugins/own.py").write_text(PLUGINS.replace(right, wrong))
    try:
        assert main(["check"]) == (2 if wrong else 0)
    finally:
        for loaded in registry._loaded.values():
            loaded.pop("own", None)
    assert words in capsys.readouterr().out


@pytest.mark.parametrize("name", ["svr", "one_class", "ranking", "logistic"])
def test_each_task_has_data_to_check_a_model_on(name, capsys):
    assert main(["check", f"model={name}", "tuning=none"]) == 0, capsys.readouterr()
