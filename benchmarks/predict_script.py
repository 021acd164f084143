"""`svmlab predict` as a pandas and scikit-learn script: predict_script.py MODEL ROWS OUTPUT.

It is as quick as such a script can be: one pass over the kernel, or w itself where there is one.
"""

import sys

import joblib
import pandas as pd


def main(model_path: str, rows_path: str, output: str) -> None:
    pipeline = joblib.load(model_path)
    rows, svc = pd.read_csv(rows_path), pipeline[-1]
    X = pipeline[:-1].transform(rows)
    is_linear = svc.kernel == "linear"
    decision = X @ svc.coef_[0] + svc.intercept_[0] if is_linear else svc.decision_function(X)
    prediction = svc.classes_[(decision > 0).astype(int)]
    table = {"customer_id": rows["customer_id"], "prediction": prediction, "decision": decision}
    pd.DataFrame(table).to_csv(output, index_label="row")
    print("accuracy", (prediction == rows["outcome"]).mean())


if __name__ == "__main__":
    main(*sys.argv[1:])
