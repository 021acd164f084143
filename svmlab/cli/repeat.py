"""The job that a run folder records, for repeat= and resume=."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from svmlab.cli.compose import put
from svmlab.cli.job import Job, make_job
from svmlab.cli.overrides import Override
from svmlab.core.errors import UserError
from svmlab.data.paths import user_path
from svmlab.storage.stored_run import CONFIG, PLACE_KEYS, read_run

REPEAT = "repeat"
MOVED_DATA_KEYS = ("dataset.path", "dataset.test_path")
NAMED_GROUPS = ("dataset", "kernel", "solver", "model", "tuning")


def repeated_job(overrides: list[Override]) -> Job:
    """The folder may be anyone's, so the store and the cluster that it names are not used."""
    [named] = [each for each in overrides if each.key == REPEAT]
    stored = read_run(user_path(str(named.literal_value())))
    saved = saved_config(stored.folder, stored.command)
    config = {key: value for key, value in saved.items() if key not in PLACE_KEYS}
    config = changed(config, [each for each in overrides if each is not named], stored.command)
    job = make_job(config, stored.command).with_default_memory(stored.memory)
    return replace(job, data_sha256=stored.data_sha256)


def saved_config(folder: Path, command: str) -> dict[str, Any]:
    try:
        config = yaml.safe_load((folder / CONFIG).read_bytes())
        for group in NAMED_GROUPS:
            config[group]["name"] = str(config[group]["name"])
    except (OSError, ValueError, yaml.YAMLError, KeyError, TypeError, RecursionError):
        raise UserError(
            f"{folder / CONFIG} is missing or damaged. Its run was: {command}"
        ) from None
    return dict(config)


def changed(config: Mapping[str, Any], given: Iterable[Override], command: str) -> dict[str, Any]:
    """With the changes that leave the results as they were. Any other is refused."""
    config = dict(config)
    for each in sorted(given, key=lambda each: each.key):
        if each.key.partition(".")[0] not in PLACE_KEYS and each.key not in MOVED_DATA_KEYS:
            raise UserError(
                f"{each.key} comes from the run folder. Only {', '.join(PLACE_KEYS)} and the "
                f"data's paths may change. For another run, edit its command: {command}"
            )
        if each.key == "backend":
            config["backend"] = {"name": each.text}
        else:
            put(config, each)
    return config
