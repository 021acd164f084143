"""Every kernel from the command: a file, its own tuning, a saved model and new predictions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from engine.kernel_rows import rows_for
from svmlab import Kernel
from svmlab.core.input_kinds import Input
from svmlab.registry import registered

KERNELS = registered(Kernel)


def write_sample(kind, n=90):
    """Write rows.csv as a user would have it, and return the keys that read it."""
    X, y = rows_for(kind, n)
    labels, keys = np.array(["no", "yes"])[y], "dataset.path=rows.csv"
    if kind is Input.SETS:
        sizes = [len(each) for each in X]
        table = pd.DataFrame(np.concatenate(X)).assign(bag=np.repeat(np.arange(n), sizes))
        labels, keys = labels.repeat(sizes), f"{keys} dataset.sets=bag"
    else:
        table = pd.DataFrame(X[:, 1:] if kind is Input.SIMILARITIES else X)
    table = table.rename(columns=lambda name: name if name == "bag" else f"x{name}")
    table.assign(label=labels).to_csv("rows.csv", index=False)
    return keys


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_learns_a_file_and_its_saved_model_predicts_the_same(name, run, command):
    kernel = KERNELS[name]()
    result = run(f"kernel={name} {write_sample(kernel.input)} evaluation=holdout output=run")
    assert result.metrics["cv_accuracy"] > 0.75
    assert (result.stop_reason == "optimal") == (kernel.positive_semidefinite is not False)
    assert command("predict run=run dataset.path=rows.csv predictions=new.csv")[0] == 0
    new, final = pd.read_csv("new.csv"), result.final
    expected = final.estimator.decision_function(final.matrix(result.data.train))
    assert_allclose(new["decision"], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("key", "source", "tree"), [("path", "bad.csv", "(S (A b)"), ("test_path", "the test file", "")]
)
def test_a_malformed_tree_is_refused_at_once_by_its_row(key, source, tree, command):
    keys = write_sample(Input.TREES, 20)
    table = pd.read_csv("rows.csv")
    table.loc[7, "x0"] = tree
    table.to_csv("bad.csv", index=False)
    status, _, errors = command(f"kernel=tree {keys} dataset.{key}=bad.csv")
    assert (status, errors.partition(" is not")[0]) == (2, f"Error: Row 9 of {source}: {tree!r}")
    assert not Path("outputs").exists()


def test_kernels_compose_in_yaml(run):
    Path("experiments").mkdir()
    Path("experiments/mixed.yaml").write_text(
        """# @package _global_
defaults:
  - override /kernel: sum
  - override /dataset: moons
  - override /evaluation: none
kernel:
  weights: [0.1, 1]
  parts:
    - linear
    - name: product
      parts: [{name: polynomial, degree: 3}, rbf]
"""
    )
    result = run("experiment=mixed output=run")
    assert result.metrics["cv_accuracy"] > 0.9
    tuned = {"C", "sigma_2_2", "degree_1_2"}.intersection(pd.read_csv("run/trials.csv"))
    assert (tuned, result.params["degree_1_2"]) == ({"C", "sigma_2_2"}, 3)


def test_a_parts_setting_is_pinned_by_the_name_that_results_give_it(run):
    result = run("dataset=iris kernel=product kernel.gamma_2=0.5 evaluation=none output=run")
    tuned = {"gamma_1", "sigma_2"}.intersection(pd.read_csv("run/trials.csv"))
    assert (tuned, result.params["sigma_2"]) == ({"gamma_1"}, 1)


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [("kernel=sigmoid", "indefinite"), ("kernel=polynomial", "positive_semidefinite")],
)
def test_the_mercer_command_gives_a_verdict_and_writes_nothing(keys, verdict, command):
    status, output, _ = command(f"mercer dataset=iris {keys}")
    lines = dict(line.rsplit(maxsplit=1) for line in output.splitlines() if line)
    assert (status, lines["verdict"], list(Path().iterdir())) == (0, verdict, [])
    assert (float(lines["least eigenvalue"]) < -0.01) == (verdict == "indefinite")


@pytest.mark.parametrize(
    ("kernel", "file", "least"),
    [
        ("spectrum", "strings/SMSSpamCollection", 0.97),
        ("spectrum", "strings/promoters.data", 0.85),
        ("pyramid", "sets/musk1.data", 0.75),
        ("tree", "trees/questions.train.tsv", 0.85),
    ],
)
def test_default_tuning_learns_public_data(kernel, file, least, run, public_data):
    keys = f"kernel={kernel} 'dataset.path={public_data / file}'"
    if "train" in file:
        keys += f" 'dataset.test_path={public_data / file.replace('train', 'test')}'"
    assert run(keys).metrics["test_accuracy"] >= least
