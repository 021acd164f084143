"""Plugins and experiments of one's own, and how their settings meet the command line's."""

from dataclasses import make_dataclass
from pathlib import Path

import hydra
import pytest
from hydra.core.config_store import ConfigStore
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import svmlab
from svmlab import registry
from svmlab.cli.main import main
from svmlab.core.input_kinds import Input
from svmlab.study.study import Study

QUICK = "dataset=moons tuning=none evaluation=holdout"


@pytest.fixture
def own_plugins():
    Path("plugins").mkdir()
    yield Path("plugins")
    for loaded in registry._loaded.values():
        loaded.pop("own", None)


def test_a_local_plugin_needs_no_yaml(run, own_plugins):
    (own_plugins / "own.py").write_text("""
from dataclasses import dataclass
import svmlab

@svmlab.register("own")
@dataclass(frozen=True)
class Own(svmlab.Kernel):
    power: int = 1

    def block(self, A, B):
        return (A @ B.T + 1) ** self.power
""")
    assert run("experiment=xor kernel=own kernel.power=2").metrics["margin"] == pytest.approx(
        2**0.5
    )
    tuned = run("dataset=circles kernel=own tuning=grid tuning.values.power=[1,2]")
    assert tuned.params["power"] == 2
    del registry._loaded[svmlab.Kernel.entry_point_group]["own"]
    assert len(set(svmlab.load_model(tuned.folder).predict([[0, 0], [1, 0]]))) == 2


def test_a_model_without_a_kernel_is_tuned_on_its_own_settings(run, own_plugins):
    (own_plugins / "own.py").write_text("""
from dataclasses import dataclass
from sklearn.linear_model import LogisticRegression
from svmlab import register
from svmlab.core.axis import Axis
from svmlab.study.model import Model

@register("own")
@dataclass(frozen=True)
class Own(Model):
    task = None
    C: float = 1.0

    def build(self, engine, y):
        return LogisticRegression()

    def axes(self, y):
        return (Axis("C", (0.1, 1.0), limits=(0.1, 1.0)),)
""")
    result = run("model=own evaluation=none")
    X, y = load_breast_cancer(return_X_y=True)
    peer = LogisticRegression(C=result.params["C"]).fit(scale(X), y)
    assert [trial.params for trial in result.trials] == [{"C": 0.1}, {"C": 1.0}]
    assert result.metrics["train_accuracy"] == pytest.approx(peer.score(scale(X), y))
    assert "kernel" not in result.params
    assert any(each.startswith("No model is saved: model=own needs") for each in result.warnings)


@pytest.mark.parametrize(
    ("decorator", "words"), [("", "needs @dataclass"), ("@dataclass", "must define block")]
)
def test_an_unfinished_plugin_is_told_what_it_lacks(command, own_plugins, decorator, words):
    imports = "import svmlab\nfrom dataclasses import dataclass"
    source = f"{imports}\n@svmlab.register('own')\n{decorator}\nclass Own(svmlab.Kernel): ..."
    (own_plugins / "own.py").write_text(source)
    status, _, errors = command("kernel=own")
    assert (status, words in errors) == (2, True)


def test_an_experiment_gives_way_to_the_command_line(run):
    Path("experiments").mkdir()
    text = "defaults:\n  - override /dataset: xor\n  - override /analysis: by_hand\n"
    Path("experiments/mine.yaml").write_text(text + "kernel: {sigma: 2}")
    result = run("experiment=mine analysis=none kernel.gamma=2 tuning=none evaluation=none")
    assert (result.finding, result.params["sigma"]) == (None, 0.5)


def test_a_setting_of_a_kernels_part_can_be_pinned(run):
    result = run(
        "dataset=moons dataset.rows=40 evaluation=none kernel=sum kernel.sigma_2=3 output=run"
    )
    assert (result.params["sigma_2"], list(result.trials[0].params)) == (3, ["C"])
    assert run("repeat=run").params == result.params


def test_a_plugins_seed_is_the_runs_unless_it_is_given(run):
    line = "dataset=xor solver=perceptron tuning=none evaluation=none seed=5"
    assert [run(line + rest).plan.engine.solver.seed for rest in ("", " solver.seed=1")] == [5, 1]


@pytest.mark.parametrize(
    ("data", "size"),
    [
        ("moons", "1,000"),
        ("sinc", "2,000"),
        ("moons model=one_class", "500"),
        ("synthetic_queries", ""),
    ],
)
def test_cvxopt_refuses_before_any_fit_what_would_pass_the_memory(command, monkeypatch, data, size):
    monkeypatch.setattr(Study, "conduct", lambda *_: pytest.fail("the work began"))
    status, _, errors = command(f"dataset={data} dataset.rows=1000 solver=cvxopt memory=4MB")
    assert (status, f"{size} variables, and memory is 4MB. Use solver=smo" in errors) == (2, True)


def test_null_restores_the_default_of_a_group(run):
    assert run(f"{QUICK} kernel=linear kernel=null experiment=null").params["kernel"] == "rbf"


def test_a_broken_plugin_is_named(command, own_plugins):
    (own_plugins / "oops.py").write_text("def (")
    status, _, errors = command(QUICK)
    assert (status, "oops.py: SyntaxError" in errors) == (2, True)


def test_an_experiment_of_ones_own_pins_its_values(run):
    Path("experiments").mkdir()
    text = "defaults:\n  - override /dataset: moons\nmodel: {C: 1e-1}\nevaluation: {name: none}\n"
    Path("experiments/mine.yaml").write_text(text)
    result = run("experiment=mine")
    assert (result.params["C"], list(result.trials[0].params)) == (0.1, ["sigma"])


SQUARE = """
from dataclasses import dataclass
import svmlab

@svmlab.register("own")
@dataclass(frozen=True)
class Own(svmlab.Kernel):
    positive_semidefinite = True

    def block(self, A, B):
        return (A @ B.T + 1) ** 2
"""


def test_jobs_side_by_side_share_the_cores_and_give_the_same_results(command, run, own_plugins):
    (own_plugins / "own.py").write_text(SQUARE)
    line = "dataset=iris evaluation=none"
    status, out, _ = command(f"-m hydra/launcher=joblib {line} kernel=own,rbf threads=2 output=all")
    assert (status, out.count("optimal")) == (0, 2)
    alone = run(f"{line} kernel=own").folder
    assert Path("all/0_kernel-own/trials.csv").read_text() == (alone / "trials.csv").read_text()


def test_a_clash_of_names_is_named(command, own_plugins):
    (own_plugins / "mine.py").write_text(SQUARE.replace("own", "rbf"))
    status, _, errors = command(QUICK)
    assert (status, "mine.py" in errors, "define the kernel 'rbf'" in errors) == (2, True, True)


def test_a_preset_of_ones_own_is_found(run):
    Path("conf/kernel").mkdir(parents=True)
    Path("conf/kernel/quintic.yaml").write_text("name: polynomial\ndegree: 5")
    assert run("dataset=iris evaluation=none tuning=none kernel=quintic").params["degree"] == 5


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("(A @ B.T + 1) ** 2", "keeps its contract"),
        ("A @ B.T + A[:, :1]", "is not K(z, x)"),
        ("(A - A.mean()) @ (B - B.mean()).T", "depends on the other rows"),
        ("-A @ B.T", "claims to be semidefinite"),
        ("A @ B", "ValueError"),
    ],
)
def test_check_finds_what_is_wrong_with_a_local_kernel(own_plugins, capsys, body, words):
    (own_plugins / "own.py").write_text(SQUARE.replace("(A @ B.T + 1) ** 2", body))
    assert main(["check"]) == (0 if "keeps" in words else 2)
    assert words in capsys.readouterr().out


def test_built_in_plugins_pass_the_checks_that_authors_run(capsys):
    bundled = {Input.VECTORS, Input.STRINGS, Input.TREES}
    kernels = registry.registered(svmlab.Kernel)
    lines = [f"kernel={name}" for name, kernel in kernels.items() if kernel().input in bundled]
    lines += [f"solver={name}" for name in registry.names(svmlab.Solver)]
    lines += ["tuning=auto dataset=moons", "tuning=sigma_sweep dataset=wine"]
    statuses = {main(["check", *line.split()]) for line in lines}
    assert statuses == {0}, capsys.readouterr()


def test_a_calling_hydra_application_and_svmlab_keep_their_configs_apart(run, monkeypatch):
    nodes = ConfigStore.instance()
    monkeypatch.setattr(nodes, "repo", dict(nodes.repo))
    nodes.store("config", make_dataclass("Own", [("epochs", int, 3)]))
    before = nodes.list("")
    with hydra.initialize(config_path=None, version_base="1.2"):
        assert run("experiment=xor").metrics["n_support"] == 4
        assert hydra.compose("config") == {"epochs": 3}
        assert (str(hydra.version.getbase()), nodes.list("")) == ("1.2", before)
