"""An analysis follows the overrides, or refuses them before any fit."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from svmlab.core.errors import UserError

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("five_points model.C=5", "alpha = (0, 1.9375, 0.375, 5, 3.4375), b = 7"),
        ("xor kernel=linear", "No hard margin exists"),
        ("xor kernel=linear preprocess.degree=2", "f(x) = -0.707107 z4"),
        ("xor kernel=rbf", "The rbf kernel lists no features"),
        ("hyperplanes dataset=moons model.C=10", "The SVM errs too"),
        ("soft_margin dataset=iris analysis.Cs=[0.1,1]", "the margin is still soft"),
        ("soft_margin model.loss=squared_hinge analysis.Cs=[1,9]", "only nears the hard margin"),
        ("mercer kernel=linear dataset=iris", "linear: A Mercer kernel"),
    ],
)
def test_the_finding_follows_the_overrides(run, line, expected):
    assert expected in "\n".join(run(f"experiment={line}").finding.lines)


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("experiments/*.yaml")), ids=lambda path: path.stem
)
def test_an_experiment_names_each_plugin_that_it_sets(path):
    """Or its settings would pass to a plugin that an override puts in that one's place."""
    experiment = yaml.safe_load(path.read_text())
    named = {key.removeprefix("override /") for each in experiment["defaults"] for key in each}
    assert experiment.keys() & {"dataset", "kernel", "model"} <= named


def test_nu_bounds_the_shares_by_weight(run):
    random = np.random.default_rng(0)
    table = np.column_stack([random.normal(size=(80, 3)), random.choice([0, 0.5, 3], 80)])
    np.savetxt("weighted.csv", table, delimiter=",", header="a,b,c,w", comments="")
    data = "dataset.path=weighted.csv dataset.weights=w dataset.target=none"
    finding = run(f"experiment=density {data} analysis.nus=[0.3,0.8]").finding
    assert finding.lines[-1].endswith("in 2 of 2 fits.")


def test_the_printed_polynomial_is_the_models(run):
    result = run("experiment=five_points kernel.degree=3 kernel.gamma=0.3 kernel.coef0=2")
    terms = result.finding.lines[-2].removeprefix("f(x) = ").replace("- ", "+ -").split(" + ")
    factors = [float(term.split()[0]) for term in terms]
    x = np.array([0.0, 3.0, 7.0])
    expected = result.final.estimator.decision_function(x[:, None])
    assert np.polyval(factors, x) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("xor dataset=moons", "at most 16 rows, not 200"),
        ("hyperplanes kernel=rbf", "needs kernel=linear"),
        ("hyperplanes dataset=iris", "exactly two classes"),
        ("perceptron dataset=breast_cancer", "two numeric features"),
        ("soft_margin solver=perceptron", "needs an optimiser"),
        ("soft_margin analysis.Cs=[1,0.1]", "increasing values"),
        ("density analysis.nus=[0.5,2]", "at most 1"),
        ("seismic dataset=moons", "needs dataset=synthetic_seismic"),
        ("digits evaluation=none", "needs held-out rows"),
        ("bounds analysis.added=[0,1000000]", "from 0 to 10,000"),
        ("bounds kernel=sigmoid", "needs a positive semidefinite kernel"),
        ("dna dataset.noise=2", "from 0 to 1"),
    ],
)
def test_what_does_not_suit_the_question_is_refused(run, line, message):
    with pytest.raises(UserError, match=message):
        run(f"experiment={line}")
    assert not list(Path().glob("outputs/*/*"))


def test_loading_the_analyses_leaves_matplotlib_alone():
    script = (
        "import sys, svmlab; from svmlab.registry import registered;"
        "assert registered(svmlab.Analysis); sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
