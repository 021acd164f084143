"""The command's job as a plain scikit-learn and MLflow script: plain_script.py PLAN THREADS.

It is spared the intervals, the certificate and the report.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import joblib
import mlflow
import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_svmlight_files
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def load(files: list[str]) -> tuple[Any, Any, Any, Any]:
    if not files:
        bunch = load_breast_cancer()
        return bunch.data, bunch.target_names[bunch.target], None, None
    X, y, X_test, y_test = load_svmlight_files(files)
    return X.toarray(), y, X_test.toarray(), y_test


def baselines(tests: list[tuple[Any, ...]]) -> dict[str, float]:
    trivial, linear = [], []
    for X, y, X_test, y_test in tests:
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
        trivial.extend(y_test == pd.Series(y).mode()[0])
        linear.extend(y_test == model.predict(X_test))
    return {"trivial_accuracy": float(np.mean(trivial)), "linear_accuracy": float(np.mean(linear))}


def main(plan: dict[str, Any], threads: int) -> None:
    X, y, X_test, y_test = load(plan["files"])
    grid = [{"C": [C], "gamma": [0.5 / sigma**2]} for C, sigma in plan["points"]]

    def tuned(rows: Any, folds: Any) -> Pipeline:
        cv = [(np.array(train), np.array(test)) for train, test in folds]
        search = GridSearchCV(SVC(), grid, cv=cv, n_jobs=threads)
        return make_pipeline(StandardScaler(), search).fit(X[rows], y[rows])

    def table(model: Pipeline, X: Any, y: Any) -> pd.DataFrame:
        decision = model.decision_function(X)
        prediction = model.classes_[(decision > 0).astype(int)]
        return pd.DataFrame({"label": y, "prediction": prediction, "decision": decision})

    final = tuned(slice(None), plan["folds"])
    nested = [table(tuned(train, folds), X[test], y[test]) for train, test, folds in plan["outer"]]
    held_out = pd.concat(nested) if nested else table(final, X_test, y_test)
    search, seen = final[-1], table(final, X, y)
    svc = search.best_estimator_
    support = seen.iloc[svc.support_].assign(alpha=np.abs(svc.dual_coef_[0]))
    squared_norm = svc.dual_coef_[0] @ (support["decision"] - svc.intercept_[0])
    metrics = {"cv_accuracy": search.best_score_, "margin": squared_norm**-0.5}
    metrics |= {"n_support": len(support), "n_support_free": int((support["alpha"] < svc.C).sum())}
    for part, rows in {"test": held_out, "train": seen}.items():
        metrics[f"{part}_accuracy"] = accuracy_score(rows.label, rows.prediction)
        metrics[f"{part}_balanced_accuracy"] = balanced_accuracy_score(rows.label, rows.prediction)
    metrics["test_roc_auc"] = roc_auc_score(held_out.label, held_out.decision)
    tests = [(X[train], y[train], X[test], y[test]) for train, test, _ in plan["outer"]]
    metrics |= baselines(tests or [(X, y, X_test, y_test)])

    folder = Path("outputs", str(time.time_ns()))
    folder.mkdir(parents=True)
    trials = pd.DataFrame(plan["points"], columns=["C", "sigma"])
    trials.assign(score=search.cv_results_["mean_test_score"]).to_csv(folder / "trials.csv")
    joblib.dump(final, folder / "model.joblib")
    held_out.to_csv(folder / "predictions.csv")
    support.to_csv(folder / "support_vectors.csv")
    (folder / "result.json").write_text(
        json.dumps({"params": svc.get_params(), "metrics": metrics})
    )
    mlflow.set_tracking_uri("sqlite:///mlflow.db")
    with mlflow.start_run():
        mlflow.log_params(svc.get_params())
        mlflow.log_metrics(metrics)
        mlflow.log_artifacts(str(folder))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()), int(sys.argv[2]))
