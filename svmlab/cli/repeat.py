"""repeat=FOLDER: the job that a run folder records."""

from dataclasses import replace

import yaml

from svmlab.cli.compose import put
from svmlab.cli.job import Job, make_job
from svmlab.cli.overrides import Override
from svmlab.core.errors import UserError
from svmlab.data.text import user_path
from svmlab.storage.stored_run import CONFIG, read_run

REPEAT = "repeat"
# Where and how fast a run is made changes none of its results.
PLACE_KEYS = ("output", "threads", "memory", "tracking")
FREE_KEYS = (
    *("output", "threads", "memory", "tracking.uri", "tracking.experiment"),
    *("dataset.path", "dataset.test_path"),
)
GROUPS = ("dataset", "kernel", "solver", "model", "tuning")


def repeated_job(overrides: list[Override]) -> Job:
    """The folder may be anyone's, so the store that it names is not used."""
    given = {each.key: each for each in overrides}
    stored = read_run(user_path(str(given.pop(REPEAT).literal_value())))
    for key in given.keys() - FREE_KEYS:
        raise UserError(
            f"{REPEAT}= takes {key} from the run folder, and only {', '.join(FREE_KEYS)} may "
            f"change. For another run, edit its command: {stored.command}"
        )
    path = stored.folder / CONFIG
    try:
        saved = yaml.safe_load(path.read_bytes())
        config = {key: value for key, value in saved.items() if key not in PLACE_KEYS}
        for group in GROUPS:
            config[group]["name"] = str(config[group]["name"])
    except (OSError, yaml.YAMLError, AttributeError, KeyError, TypeError, RecursionError):
        raise UserError(
            f"{path} is missing or damaged. Its command was: {stored.command}"
        ) from None
    for each in given.values():
        put(config, each)
    return replace(make_job(config, stored.command), repeats=stored)
