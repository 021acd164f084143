"""The package works outside the checkout, from a wheel and from a git URL."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCES = ["svmlab", "plugins", "conf", "experiments"]
UV = [sys.executable, "-m", "uv"]
# One process does it all, since loading the libraries costs more than these runs do.
SCRIPT = """
import runpy, sys
for words in (["output=main"], ["-m", "experiment=xor,five_points", "output=lab"]):
    sys.argv[1:] = words
    try:
        runpy.run_module("svmlab", run_name="__main__")
    except SystemExit as end:
        assert not end.code

import svmlab, svmlab_plugins
from svmlab.cli.options import CONF
print(CONF, svmlab_plugins)
for name in ("local", "packaged"):
    result = svmlab.run(["dataset=circles", f"kernel={name}", "evaluation=none", "threads=1"])
    print(*svmlab.load_model(result.folder).predict([[0, 0], [1, 0]]))
"""


def call(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(requirement, target):
    options = ["--no-deps", "--no-build-isolation", "--offline", "--no-cache", "--link-mode=copy"]
    call(
        *UV, "pip", "install", *options, "--python", sys.executable, "--target", target, requirement
    )


def contents(site):
    """Each installed file, but for the installer's own records of where it came from."""
    files = [path for path in site.rglob("*") if path.is_file()]
    return {
        path.relative_to(site): path.read_bytes()
        for path in files
        if path.parent.suffix != ".dist-info" or path.name in ("METADATA", "entry_points.txt")
    }


def lend_compiled_loops(site):
    """Compiling would take most of the test's time. Numba checks each loop against its source."""
    for root, package in ((ROOT, "svmlab"), (ROOT / "plugins", "svmlab_plugins")):
        for path in (root / package).rglob("*.nb[ic]"):
            copy = site / path.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)


def write_plugins(package):
    source = """
from dataclasses import dataclass
import svmlab

@svmlab.register("NAME")
@dataclass(frozen=True)
class Square(svmlab.Kernel):
    def block(self, A, B):
        return (A @ B.T + 1) ** 2
"""
    for folder, name in {Path("plugins"): "local", package: "packaged"}.items():
        folder.mkdir()
        (folder / f"{name}.py").write_text(source.replace("NAME", name))
    project = '[project]\nname = "packaged"\nversion = "1"\n'
    entry = '[project.entry-points."svmlab.kernels"]\npackaged = "packaged"\n'
    (package / "pyproject.toml").write_text(project + entry)


@pytest.mark.skipif(shutil.which("git") is None, reason="git is not installed")
def test_an_installed_package_runs_the_main_job_and_the_experiments(tmp_path, run):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in SOURCES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-verify", "--no-gpg-sign", "-m", "All"]):
        call(*git, *step)
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=source)
    [wheel] = source.glob("dist/*.whl")
    install(wheel, site)
    install(f"svmlab @ git+{source.as_uri()}", tmp_path / "from_git")
    # Both routes install the same bytes, so one of them stands for both.
    assert contents(tmp_path / "from_git") == contents(site)

    # A kernel in ./plugins/, and one that another package declares, on the circle that they part.
    here = run().metrics
    lend_compiled_loops(site)
    write_plugins(tmp_path / "extra")
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=tmp_path / "extra")
    install(next(tmp_path.glob("extra/dist/*.whl")), site)
    environment = os.environ | {"PYTHONPATH": str(site)}
    assert "five_points" in call(site / "bin" / "svmlab", "--help", env=environment)
    *_, where, local, packaged = call(sys.executable, "-c", SCRIPT, env=environment).splitlines()
    assert where.count(str(site)) == 2
    assert local == packaged
    assert len(set(local.split())) == 2

    results = [Path("main/result.json"), *sorted(Path().glob("lab/*/result.json"))]
    main, xor, five_points = (json.loads(path.read_text())["metrics"] for path in results)
    assert main["test_accuracy"] == here["test_accuracy"] >= 0.95
    assert xor["margin"] == pytest.approx(2**0.5)
    assert five_points["bias"] == pytest.approx(9)
    assert Path("mlflow.db").is_file()
