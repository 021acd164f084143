"""A nested run and its report as a pandas and scikit-learn script: nested_script.py PLAN THREADS.

It is spared guessing the columns, the intervals, the certificate and MLflow.
"""

import io
import json
import sys
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC


def prepared(model: Any) -> Pipeline:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    is_number = make_column_selector(dtype_include="number")
    return make_pipeline(make_column_transformer((numbers, is_number), remainder=categories), model)


def report(held_out: pd.DataFrame, trials: pd.DataFrame, scores: dict[str, float]) -> str:
    figure, picture = Figure(), io.StringIO()
    axes = figure.subplots(subplot_kw={"xscale": "log", "yscale": "log"})
    figure.colorbar(axes.scatter(trials["C"], trials["sigma"], c=trials["score"]))
    figure.savefig(picture, format="svg")
    labels, predictions = held_out["label"], held_out["prediction"]
    by_class = classification_report(labels, predictions, output_dict=True, zero_division=0)
    tables = [pd.DataFrame([scores]), pd.crosstab(labels, predictions), pd.DataFrame(by_class)]
    return "".join(table.to_html() for table in [*tables, trials]) + picture.getvalue()


def main(plan: dict[str, Any], threads: int) -> None:
    X = pd.read_csv(plan["path"], na_values="?", **plan["reading"]).rename(columns=str)
    y = X.pop(X.columns[-1]).to_numpy()
    grid = [{"C": [C], "gamma": [0.5 / sigma**2]} for C, sigma in plan["points"]]

    def tuned(rows: Any, folds: Any) -> Pipeline:
        cv = [(np.array(train), np.array(test)) for train, test in folds]
        return prepared(GridSearchCV(SVC(), grid, cv=cv, n_jobs=threads)).fit(X.iloc[rows], y[rows])

    final, parts = tuned(slice(None), plan["folds"]), []
    for train, test, folds in plan["outer"]:
        linear = prepared(LogisticRegression()).fit(X.iloc[train], y[train])
        said = {"prediction": tuned(train, folds), "linear": linear}
        said = {name: model.predict(X.iloc[test]) for name, model in said.items()}
        trivial = pd.Series(y[train]).mode()[0]
        parts.append(pd.DataFrame({"label": y[test], **said, "trivial": trivial}, test))
    held_out = pd.concat(parts).sort_index()
    right = held_out.drop(columns="label").eq(held_out["label"], axis=0).mean()
    scores = right.rename({"prediction": "test"}).add_suffix("_accuracy").to_dict()
    trials = pd.DataFrame(plan["points"], columns=["C", "sigma"])
    trials["score"] = final[-1].cv_results_["mean_test_score"]

    folder = Path("outputs", "run")
    folder.mkdir(parents=True, exist_ok=True)
    trials.to_csv(folder / "trials.csv")
    held_out.to_csv(folder / "predictions.csv")
    joblib.dump(final, folder / "model.joblib")
    (folder / "report.html").write_text(report(held_out, trials, scores), encoding="utf-8")
    (folder / "result.json").write_text(json.dumps({"metrics": scores}))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()), int(sys.argv[2]))
