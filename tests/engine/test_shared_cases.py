"""The certified cases and the reported faults that are kept beside the checkout."""

import importlib.util
import json

import numpy as np
import pytest

import svmlab
from engine.samples import python, shared


def test_every_certified_numerical_case_is_right():
    """The script's own fit and verdict, without its new interpreter for each case."""
    script = shared("cases/check_numerical.py")
    spec = importlib.util.spec_from_file_location(script.stem, script)
    checker = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(checker)
    folder, misses = script.parent / "numerical", {}
    for case in json.loads((folder / "cases.json").read_text()):
        table = np.loadtxt(folder / f"{case['name']}.csv", delimiter=",", skiprows=1)
        values = checker.fit_values(getattr(svmlab, case["estimator"]), case, table)
        misses[case["name"]] = checker.miss(case, table[:, -1], values)
    assert len(misses) == 29
    assert misses == pytest.approx(dict.fromkeys(misses, 0), abs=1)


def test_no_reported_fault_is_present(tmp_path):
    checks = shared("cases/test_reported_faults.py")
    arguments = "-m", "pytest", "-q", "-p", "no:cacheprovider", checks
    done = python(*arguments, cwd=tmp_path, env={"SVM_MODULE": "svmlab"})
    assert done.returncode == 0, done.stdout
