"""A pytest plugin: scikit-learn's own SVM tests then run on svmlab's estimators."""

import inspect
import re

import sklearn.svm

import svmlab

NAMES = ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM")

for name in NAMES:
    setattr(sklearn.svm, name, getattr(svmlab, name))


def pytest_collection_modifyitems(items):
    """Leave out the tests that use LIBLINEAR and none of the five estimators."""

    def is_ours(item):
        parameters = repr(getattr(getattr(item, "callspec", None), "params", ""))
        code = re.sub(r"#.*", "", inspect.getsource(item.function))
        body = code[code.index("def ") :]
        text = item.name + parameters + body
        uses_ours = re.search(rf"\b({'|'.join(NAMES)})\b", text)
        return uses_ours or not re.search(r"LinearSV|liblinear|_validate_dual", text)

    items[:] = filter(is_ours, items)
