"""The entry point. It has its own few flags, as Hydra's parser fails on Python 3.14."""

import atexit
import gc
import os
import sys
import textwrap
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from importlib import import_module
from types import ModuleType

from svmlab.cli.options import GROUPS, yaml_options
from svmlab.cli.overrides import as_typed, is_setting
from svmlab.core.errors import UserError, unknown
from svmlab.data.paths import user_path
from svmlab.imports import import_for_good
from svmlab.storage import LATEST
from svmlab.storage.pending import pending
from svmlab.tracking.settings import redact
from svmlab.tracking.tracker import TRACKER

FLAGS = ("-m", "--multirun", "-h", "--help", "--version")
# Each has a module of this package, and in it a function of that name, which takes the other words.
COMMANDS = {name: name for name in ("predict", "compare", "mercer", "check", "ui")} | {
    "list": "catalogue"
}
USER_ERROR, INTERRUPTED, OUTPUT_CLOSED = 2, 130, 141

HELP = """\
Tune a support vector machine, score it on held-out rows, and log the run to MLflow.

  svmlab [KEY=VALUE ...]             one run
  svmlab -m KEY=A,B [KEY=VALUE ...]  a run for each combination
  svmlab -m hydra/launcher=joblib    the same, side by side
  svmlab resume=FOLDER|latest        finish a run or a multirun that was stopped
  svmlab repeat=FOLDER               that run again
  svmlab predict [run=latest|RUN_ID|FOLDER] dataset.path=FILE [predictions=FILE]
  svmlab compare [RUN ...|runs=all]  the last multirun, or these runs, ranked
  svmlab mercer [KEY=VALUE ...]      is this kernel valid on this data?
  svmlab check [GROUP=NAME ...]      test your own plugins against their contracts
  svmlab list [GROUP ...]            each plugin's keys and defaults, and each experiment
  svmlab ui [port=N]                 the MLflow UI, on this machine only

Examples
  svmlab dataset.path=patients.csv dataset.target=outcome
  svmlab predict run=latest dataset.path=new.csv predictions=out.csv
  svmlab dataset.path=a9a dataset.test_path=a9a.t tuning=none model.C=8 kernel.gamma=0.05
  svmlab -m kernel=linear,polynomial,rbf solver=smo,cvxopt
  svmlab kernel=sum 'kernel.parts=[linear,{{name:rbf,sigma:2}}]'
  svmlab experiment=xor

Groups
{groups}

Common keys
  dataset.    path, test_path, target, task, ignore, groups, weights, query, sets
  preprocess. scale, degree
  model.      C, nu, epsilon, loss, multi_class
  kernel.     sigma, gamma, degree, coef0, normalise, parts
  solver.     tol, time_limit, record_path
  tuning.     folds, metric
  tracking.uri, output, seed, threads, memory

A value given to a setting of the model or the kernel pins it, and tuning searches the rest."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if argv is None:
        # Collecting garbage just before the process ends would only delay that.
        atexit.register(gc.freeze)
        # A label that the terminal's encoding lacks must not crash a finished run.
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        if argv is None:
            _dispatch(sys.argv[1:], import_for_good)
        else:
            _dispatch(list(argv), import_module)
    except UserError as error:
        print(f"Error: {redact(str(error))}", *getattr(error, "__notes__", ()), file=sys.stderr)
        return USER_ERROR
    except KeyboardInterrupt as error:
        print("Interrupted.", *getattr(error, "__notes__", ()), file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # As after `| head`. Python would flush the pipe again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return OUTPUT_CLOSED
    return 0


def _dispatch(words: list[str], load: Callable[[str], ModuleType]) -> None:
    flags = {word for word in words if word.startswith("-")}
    overrides = [word for word in words if word not in flags]
    if strange := flags.difference(FLAGS):
        raise unknown("flag", min(strange), FLAGS)
    if flags & {"-h", "--help"}:
        print(HELP.format(groups="\n".join(map(_options_line, (*GROUPS, "experiment")))))
    elif "--version" in flags:
        from importlib.metadata import version

        print(f"svmlab {version('svmlab')}")
    elif command := next((word for word in overrides if word in COMMANDS), None):
        if flags:
            raise UserError(f"{command} takes no {min(flags)}.")
        overrides.remove(command)
        if "runs=all" in overrides:  # Only the store knows them, so MLflow loads meanwhile.
            TRACKER.launch()
        getattr(load(f"svmlab.cli.{COMMANDS[command]}"), COMMANDS[command])(overrides)
    else:
        _make_runs(overrides, sorted(flags), load)


def _make_runs(overrides: list[str], flags: list[str], load: Callable[[str], ModuleType]) -> None:
    settings = map(as_typed, filter(is_setting, overrides))
    given = {each.key: each.literal_value() for each in settings}
    folder = user_path(given.get("output") or LATEST)
    words = [*flags, *map(redact, overrides)]
    with nullcontext() if "resume" in given else pending(folder, words):
        # First, so that MLflow loads on another core while the engine loads on this one.
        TRACKER.launch()
        load("svmlab.cli.runs").make_runs(overrides, is_multirun=bool(flags))


def _options_line(group: str) -> str:
    heading, options = f"  {group:<12}", ", ".join(yaml_options(group))
    return textwrap.fill(options, 96, initial_indent=heading, subsequent_indent=" " * len(heading))
