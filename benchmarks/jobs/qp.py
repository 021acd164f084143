"""solver=cvxopt against the textbook call: the same dual QP, with every matrix dense."""

from collections.abc import Iterator, Mapping
from functools import partial

from benchmarks.answers import Verdict, judge
from benchmarks.contenders import estimator
from benchmarks.datasets import SETTINGS, Sample, read
from benchmarks.options import Options
from benchmarks.rows import Race, Table
from benchmarks.textbook import Textbook
from benchmarks.timing import Watch, attempt

QP = Table("solver=cvxopt against the textbook call, 1,500 rows", 5, 5)
ROWS = 1500
# The textbook call stops at cvxopt's default relative gap of 1e-6.
OBJECTIVE_TOLERANCE = 1e-5


def _fit(sample: Sample, name: str, watch: Watch, who: str, options: Options) -> None:
    if who == "textbook":
        textbook = Textbook(**SETTINGS[name])
        watch("fit", partial(textbook.fit, sample.X, sample.y), lambda m: m.objective)
        return
    model = estimator(who, options.threads, "SVC", solver="cvxopt", **SETTINGS[name])
    watch("fit", partial(model.fit, sample.X, sample.y), lambda m: m.certificate_.dual_objective)


def _same_objective(ours: float, theirs: Mapping[str, float]) -> Verdict:
    other = theirs["textbook"]
    agrees = abs(ours - other) <= OBJECTIVE_TOLERANCE * abs(other)
    return Verdict(agrees, f"objective {ours:.7g} to {other:.7g}")


def qp(options: Options) -> Iterator[Race]:
    for name in options.chosen(["a9a", "ijcnn1", "phishing"]):
        task = partial(
            _fit, read(name, options).draw(options.rows(ROWS), options.seed).dense(), name
        )
        timings = {who: attempt(task, who, options)["fit"] for who in ("svmlab", "textbook")}
        yield Race(QP, name, timings, judge(_same_objective, timings))
