"""scikit-learn's estimator checks, and its own SVM tests with svmlab's estimators swapped in."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
import sklearn.svm
from sklearn.utils.estimator_checks import check_estimator

from engine.samples import TESTS, every_estimator, python

pytestmark = pytest.mark.filterwarnings("ignore")


@every_estimator
def test_every_estimator_check_passes(make):
    results = check_estimator(make(), on_fail=None, on_skip=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 40


def test_only_the_documented_tests_of_scikit_learn_fail(tmp_path):
    folder, report = Path(sklearn.svm.__file__).parent / "tests", tmp_path / "report.xml"
    done = python(
        *("-m", "pytest", "-q", "-p", "engine.swap_in_svmlab", "-p", "no:cacheprovider"),
        *("-c", "/dev/null", "--rootdir", folder, f"--junitxml={report}"),
        *(folder / "test_svm.py", folder / "test_sparse.py"),
        cwd=tmp_path,
    )
    cases = list(ElementTree.parse(report).iter("testcase"))
    not_passed = [case.get("name") for case in cases if len(case)]
    page = (TESTS.parent / "docs" / "scikit-learn.md").read_text()
    documented = set(re.findall(r"^\| `(test_\w+)`", page, re.MULTILINE))
    assert {name.partition("[")[0] for name in not_passed} == documented, done.stdout[-3000:]
    assert len(cases) > 240
    assert len(not_passed) <= 0.1 * len(cases)
