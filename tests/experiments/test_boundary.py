"""What is drawn for a model of one or two features is what the model says."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.contour import ContourSet

from svmlab.analysis.boundary import boundary_png, draw_model
from svmlab.data.dataset import Rows

QUICK = "tuning=none evaluation=none"


def marks(axes):
    """The places of the marks, by their label in the legend."""
    return {each.get_label(): np.asarray(each.get_offsets()) for each in axes.collections}


def test_the_lines_lie_where_f_is_0_and_1_in_the_users_units(run, drawn):
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 80))
    table = pd.DataFrame(
        {"a": 5 + a / 100, "b": 300 * b, "y": a + b**2 + random.normal(size=80) > 1}
    )
    table.to_csv("units.csv", index=False)
    result = run(f"dataset.path=units.csv {QUICK}")
    fit = result.final
    axes = drawn(lambda axes: draw_model(axes, fit, result.target))
    levels = []
    for lines in (each for each in axes.collections if isinstance(each, ContourSet)):
        for level, path in zip(
            lines.levels, [] if lines.filled else lines.get_paths(), strict=False
        ):
            rows = Rows.of(pd.DataFrame(path.vertices, columns=["a", "b"]))
            assert fit.estimator.decision_function(fit.matrix(rows)) == pytest.approx(
                level, abs=0.01
            )
            levels.append(level)
    assert sorted(levels) == [-1, 0, 1]
    counts = {label: len(places) for label, places in marks(axes).items()}
    assert counts["free support vector"] == result.metrics["n_support_free"]
    assert counts["bounded, misclassified"] == round(80 * (1 - result.metrics["train_accuracy"]))
    bounded = counts["bounded support vector"] + counts["bounded, misclassified"]
    assert bounded == result.metrics["n_support_bounded"]
    assert (result.folder / "figures" / "boundary.png").is_file()


def test_five_points_are_ringed_on_their_margins(run, drawn):
    result = run("experiment=five_points analysis=none")
    axes = drawn(lambda axes: draw_model(axes, result.final, result.target))
    assert marks(axes)["free support vector"] == pytest.approx(np.array([[2, 1], [5, -1], [6, 1]]))


@pytest.mark.parametrize("model", ["svr", "nu_svr"])
def test_free_support_vectors_lie_on_the_edge_of_the_tube(run, drawn, model):
    result = run(f"dataset=sinc model={model} {QUICK}")
    axes = drawn(lambda axes: draw_model(axes, result.final, result.target))
    [tube] = (each for each in axes.collections if each.get_label() == "tube")
    edge = tube.get_paths()[0].vertices
    half_width = np.ptp(edge[edge[:, 0] == edge[0, 0], 1]) / 2
    x, y = marks(axes)["free support vector"].T
    errors = np.abs(y - np.interp(x, *axes.lines[0].get_data()))
    assert errors == pytest.approx(half_width, abs=0.002)


def test_labels_stay_text_and_gaps_are_no_obstacle(run, drawn):
    labels = np.resize([r"$\nothing{$", "_hidden", "漢字"], 60)
    a, b = np.random.default_rng(0).normal(size=(2, 60)) + np.resize([0, 3, 6], 60)
    b[5] = np.nan
    pd.DataFrame({r"$\frac$": a, "b": b, "y": labels}).to_csv("odd.csv", index=False)
    result = run(f"dataset.path=odd.csv {QUICK}")
    axes = drawn(lambda axes: draw_model(axes, result.final, result.target))
    shown = {text.get_text() for text in axes.figure.legends[0].get_texts()}
    assert shown >= {"margins", *(f"class {label}" for label in labels)}
    assert axes.get_xlabel() == r"$\frac$"


@pytest.mark.parametrize("ignored", ["c", "[b,c]"])
def test_a_ranking_is_drawn_with_its_support_vectors(run, drawn, ignored):
    a, b, c = np.random.default_rng(0).normal(size=(3, 40))
    grades = np.digitize(a + c / 2, [0, 1])
    table = pd.DataFrame({"a": a, "b": b, "c": c, "q": np.arange(40) // 8, "y": grades})
    table.to_csv("queries.csv", index=False)
    result = run(f"dataset.path=queries.csv dataset.query=q dataset.ignore={ignored} {QUICK}")
    axes = drawn(lambda axes: draw_model(axes, result.final, result.target))
    ringed = sum(len(places) for label, places in marks(axes).items() if "support" in label)
    assert ringed == result.metrics["n_support"] > 0
    assert (result.folder / "figures" / "boundary.png").is_file()


def test_more_features_have_no_picture(run):
    result = run(f"dataset=iris {QUICK}")
    assert boundary_png(result.final, result.target) is None
