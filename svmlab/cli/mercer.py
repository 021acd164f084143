"""`svmlab mercer`: is this kernel a Mercer kernel on this data?"""

import numpy as np

from svmlab.cli.overrides import expand
from svmlab.cli.runner import job_of
from svmlab.core.workers import threads
from svmlab.estimators.mercer import mercer_check
from svmlab.storage.local_plugins import load_local_plugins


def mercer(words: list[str]) -> None:
    """Read and preprocess the training rows as a run would. Nothing is tuned, fitted or logged."""
    load_local_plugins()
    plan = job_of(expand(words, multirun=False)[0]).plan
    features = plan.load().train.features
    X = plan.preprocessor(features).transform(features)
    kernel = plan.engine.kernel.resolved(X, np.ones(X.shape[0]))
    with threads(plan.engine.threads):
        report = mercer_check(kernel, X)
    settings = ", ".join(
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in kernel.settings().items()
    )
    lines = {
        "kernel": f"{kernel.name} ({settings})" if settings else kernel.name,
        "rows": f"{report.n_rows:,} of {X.shape[0]:,}",
        "asymmetry": f"{report.asymmetry:.3g}",
        "least eigenvalue": f"{report.least_eigenvalue:.6g}",
        "largest eigenvalue": f"{report.eigenvalues[-1]:.6g}",
        "negative eigenvalues": f"{report.n_negative:,} below {-report.tolerance:.2g}",
        "verdict": report.verdict,
    }
    for name, text in lines.items():
        print(f"{name:<22}{text}")
    print(f"\n{report}")
