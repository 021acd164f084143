"""What one would write in place of each command: script.py NAME THREADS."""

import sys


def run(threads: int, kernels: tuple[str, ...] = ("rbf",)) -> None:
    import joblib
    import mlflow
    import pandas as pd
    from sklearn.model_selection import GridSearchCV, train_test_split
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    table = pd.read_csv("rows.csv")
    X, X_test, y, y_test = train_test_split(table.drop(columns="y"), table["y"], random_state=0)
    mlflow.set_tracking_uri("sqlite:///script.db")
    for kernel in kernels:
        search = GridSearchCV(SVC(kernel=kernel), {"C": [0.1, 1, 10, 100]})
        with joblib.parallel_config("threading", n_jobs=threads):
            model = make_pipeline(StandardScaler(), search).fit(X, y)
        joblib.dump(model, f"{kernel}.joblib")
        with mlflow.start_run():
            mlflow.log_params(search.best_estimator_.get_params())
            mlflow.log_metric("accuracy", model.score(X_test, y_test))
            mlflow.log_artifact(f"{kernel}.joblib")


def multirun(threads: int) -> None:
    run(threads, ("rbf", "sigmoid"))


def predict(threads: int) -> None:
    import joblib
    import pandas as pd

    X = pd.read_csv("rows.csv").drop(columns="y")
    decision = joblib.load("rbf.joblib").decision_function(X)
    pd.DataFrame({"prediction": decision > 0, "decision": decision}).to_csv("script.csv")


def compare(threads: int) -> None:
    import mlflow

    mlflow.set_tracking_uri("sqlite:///script.db")
    print(mlflow.search_runs(order_by=["metrics.accuracy DESC"]))


def mercer(threads: int) -> None:
    import numpy as np
    import pandas as pd
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.preprocessing import scale

    X = scale(pd.read_csv("rows.csv").drop(columns="y"))
    print(np.linalg.eigvalsh(rbf_kernel(X[:2000]))[0])


def check(threads: int) -> None:
    from sklearn.svm import SVC
    from sklearn.utils.estimator_checks import check_estimator

    check_estimator(SVC(), on_fail=None)


def catalogue(threads: int) -> None:
    from sklearn.utils import all_estimators

    print(all_estimators())


if __name__ == "__main__":
    globals()[sys.argv[1]](int(sys.argv[2]))
