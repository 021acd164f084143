"""Each experiment shows what its file says to expect."""

import io
import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from svmlab.analysis.contract import Analysis
from svmlab.core.solver import Solver
from svmlab.registry import names, registered
from svmlab_plugins.datasets.structured import BOXES

ROOT = Path(__file__).parents[2]
EXPERIMENTS = sorted(path.stem for path in ROOT.glob("experiments/*.yaml"))


@pytest.fixture
def find(run, store):
    """An experiment's finding, having checked that the folder and MLflow hold it."""

    def call(line):
        result = run(f"experiment={line}")
        finding = result.finding
        assert not any("dataset.ignore" in warning for warning in result.warnings)
        assert json.loads((result.folder / "result.json").read_text())["finding"] == finding.lines
        logged = {each.path for each in store.client.list_artifacts(result.run_id, "figures")}
        assert finding.figures
        for name in finding.figures:
            assert f"figures/{name}" in logged
            with Image.open(result.folder / "figures" / name) as picture:
                assert len(picture.getcolors()) > 10
        return finding

    return call


def test_five_points(find):
    finding = find("five_points")
    assert list(finding.table.alpha) == pytest.approx([0, 5 / 2, 0, 22 / 3, 29 / 6])
    assert finding.lines[1].split() == ["4", "9", "25", "36", "49"]
    assert "f(x) = 0.666667 x^2 - 5.33333 x + 9" in finding.lines
    assert "3 hidden units" in finding.lines[-1]


def test_xor(find):
    lines = find("xor").lines
    assert f"w = (0, 0, 0, 0, {-1 / math.sqrt(2):.6g}, 0)" in lines[-3]
    assert lines[-3].endswith("sqrt(2) x1 x2, x2^2)")
    assert lines[-2] == "f(x) = -x1 x2"


def test_hyperplanes(find):
    table = find("hyperplanes").table
    assert table.method.nunique() == 5
    assert not table.errors.any()
    assert table.geometric_margin[0] > table.geometric_margin[1:].max()
    assert table.geometric_margin[table.method == "perceptron"].nunique() > 1


def test_perceptron(find):
    finding = find("perceptron")
    by_distance = finding.table.sort_values("distance").mistakes
    assert by_distance[: len(by_distance) // 4].sum() > 0.75 * by_distance.sum()
    assert "separated" in finding.lines[0]
    assert "linear kernel still has" in finding.lines[2]
    assert "quadratic kernel separates" in finding.lines[3]
    animation = Image.open(io.BytesIO(finding.figures["perceptron.gif"]))
    assert animation.n_frames == by_distance.sum()


def test_soft_margin(find):
    finding = find("soft_margin")
    table = finding.table
    assert (np.diff(table.margin) < 1e-6).all()
    soft, hard = table.iloc[0], table.iloc[-1]
    assert soft.misclassified > 0
    assert soft.n_support > 10 * hard.n_support
    assert hard.inside_margin == hard.misclassified == hard.n_support_bounded == 0
    assert "this is the hard margin" in finding.lines[-1]


def test_capacity(find):
    table = find("capacity").table
    for setting in ("sigma", "degree"):
        own = table[table.setting == setting]
        stiff, flexible = own.iloc[0], own.iloc[-1]
        assert stiff.train_accuracy < 0.9 < 0.98 < flexible.train_accuracy
        assert own.test_accuracy.max() > max(stiff.test_accuracy, flexible.test_accuracy) + 0.02


def test_primal_dual(find):
    finding = find("primal_dual analysis.rows=[50,100] analysis.features=[2,30,400]")
    assert finding.metrics["largest_difference"] < 1e-5
    assert finding.metrics["largest_gap"] < 1e-6
    assert list(finding.table.lifted) == [14, 14, 5, 495]


def test_solvers(find):
    paths = find("solvers").table.groupby("solver")
    ends = paths.last()
    assert set(ends.index) == {name for name, cls in registered(Solver).items() if cls.optimises}
    assert (paths.first().gap > 0.1).all()
    assert (ends.gap < 1e-4).all()
    assert set(ends.stop_reason) == {"optimal"}
    assert list(ends.objective) == pytest.approx([ends.objective["cvxopt"]] * len(ends), rel=1e-5)


def test_mercer(find):
    finding = find("mercer")
    assert finding.table.sigmoid.min() == finding.metrics["least_eigenvalue"] < -1
    assert finding.table.rbf.min() > 0
    assert "ended with stationary" in finding.lines[2]


def test_bounds(find):
    table = find("bounds analysis.added=[0,30,1000]").table
    for bound in ("loo_bound", "radius_margin_bound"):
        assert (table[bound] >= table[["loo_error", "test_error"]].max(axis=1)).all()
    shared, separate = table[table.dimension == 1002].itertuples()
    assert max(shared.loo_bound, shared.radius_margin_bound) < 0.3
    assert separate.test_error > shared.test_error + 0.05
    assert min(separate.loo_bound, separate.radius_margin_bound) > 0.5


def test_neural_network(find):
    table = find("neural_network").table
    svm, networks = table[table.model == "SVM"], table[table.model == "network"]
    assert not svm.disputed_rows.any()
    assert networks.disputed_rows.max() > 10
    assert np.ptp(networks.test_accuracy[networks.hidden_units == 2]) > 0.03
    assert svm.test_accuracy.min() > networks.test_accuracy.max() - 0.02


def test_stability(find):
    table = find("stability").table
    # The middle point's Lagrange basis polynomial, on 13 evenly spaced points.
    x = np.linspace(0, 12, 2000)
    basis = np.prod([(x - k) / (6 - k) for k in range(13) if k != 6], axis=0)
    assert table["Lagrange polynomial"][6] == pytest.approx(np.abs(basis).max(), rel=0.01)
    assert table["cubic spline"].between(0.99, 1.1).all()
    assert table.SVR.median() < 0.2 < table.SVR.max() < 1


def test_seismic(find):
    finding = find("seismic")
    assert "synthetic" in finding.lines[0]
    linear, quadratic, svm = finding.table.itertuples()
    assert linear.accuracy < quadratic.accuracy < svm.accuracy
    assert 0 < linear.snr_db < svm.snr_db
    assert float(re.search(r"(\S+) dB", finding.lines[0])[1]) < 0


def test_density(find):
    table = find("density").table
    assert table.nu.between(table.outside, table.support_vectors).all()
    assert (table.support_vectors - table.outside).max() < 0.1
    assert table.normal_accepted.is_monotonic_decreasing
    assert min(table.normal_accepted[0], table.novel_rejected[0]) > 0.85


def test_digits(find):
    finding = find("digits evaluation=holdout")
    table = finding.table
    missed, tested = table["count"][table.label != table.prediction].sum(), table["count"].sum()
    assert 0 < missed < 0.02 * tested
    assert finding.lines[0].startswith(f"{missed} of {tested} ")


def test_dna(find):
    finding = find("dna evaluation=holdout")
    scores = finding.table.set_index("k").test_accuracy
    assert scores.idxmax() in (4, 5, 6)
    assert scores.max() > max(0.88, scores[1] + 0.1)
    strongest = re.findall(r"'(\w+)'", finding.lines[-1])[:2]
    assert [any(piece in box or box in piece for box in BOXES) for piece in strongest] == [True] * 2


def test_trees(find):
    last = find("trees").table.iloc[-1]
    assert min(last["subset trees"], last["partial trees"]) > 0.95
    assert last["bag of node labels"] < 0.6


def test_ranking(find):
    scores = find("ranking evaluation=holdout").table.set_index("method").ndcg_at_10
    assert scores["the ranking SVM"] > max(0.9, scores.drop("the ranking SVM").max() + 0.1)
    assert scores["the best single feature"] > scores["a random order"] + 0.1


def test_promoters_from_a_file(find, public_data):
    finding = find(f"dna dataset.path={public_data}/strings/promoters.data analysis.lengths=[1,5]")
    assert finding.table.test_accuracy.max() > 0.85


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_experiment_is_asserted_and_in_the_gallery(name):
    assert f"test_{name}" in globals()
    gallery = (ROOT / "docs" / "gallery.md").read_text()
    assert f"experiment={name}\n" in gallery
    assert f"(figures/{name}.png)" in gallery
    assert (ROOT / "docs" / "figures" / f"{name}.png").is_file()


def test_every_analysis_has_an_experiment():
    text = "".join(path.read_text() for path in ROOT.glob("experiments/*.yaml"))
    built_in = {n for n in names(Analysis) if (ROOT / "conf" / "analysis" / f"{n}.yaml").exists()}
    assert set(re.findall(r"/analysis: (\w+)", text)) == built_in
