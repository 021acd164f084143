"""docs/configuration.md has every option and key once, with the default that the code has."""

import json
import re
from dataclasses import MISSING, fields

import pytest
from omegaconf import OmegaConf

from docs.pages import ROOT, table_rows
from svmlab.cli.job import SECTIONS, RunSettings
from svmlab.cli.multirun import Launcher
from svmlab.cli.options import CONF, GROUPS
from svmlab.cli.plugins import CONTRACTS
from svmlab.registry import registered

ROWS = list(table_rows(ROOT / "docs" / "configuration.md"))
# A section's name is chosen as a group's option is.
CHOICES = {"evaluation.name": None, "backend.name": None, "hydra.launcher.name": "hydra/launcher"}


def code_in(cell):
    return re.findall(r"`([^`]+)`", cell)


def built_in(group):
    plugins = registered(CONTRACTS[group]).items()
    return {name: cls for name, cls in plugins if cls.__module__.startswith("svmlab_plugins.")}


def defaults_in_code():
    """By key and option. A key that needs no option has None."""
    owners = [("", None, RunSettings), ("hydra.launcher.", None, Launcher)]
    owners += [(f"{section}.", None, cls) for section, cls in SECTIONS.items()]
    owners += [(f"{g}.", name, cls) for g in CONTRACTS for name, cls in built_in(g).items()]
    for prefix, option, cls in owners:
        for field in fields(cls):
            default = field.default_factory() if field.default is MISSING else field.default
            if field.init and (key := CHOICES.get(prefix + field.name, prefix + field.name)):
                yield (key, option), json.loads(json.dumps(default))


def defaults_on_page():
    """A row gives the default of its keys, or else of each key that heads a column."""
    for row in ROWS:
        if "Key" in row:
            cells = dict.fromkeys(code_in(row["Key"]), row["Default"])
        else:
            cells = {key: cell for heading, cell in row.items() for key in code_in(heading)}
        for key, cell in cells.items():
            of = row.get("Of", "")
            options = built_in(key.partition(".")[0]) if of == "all" else code_in(of) or [None]
            typed = OmegaConf.from_dotlist([f"value={code_in(cell)[0]}"])
            for option in options:
                yield (key, option), OmegaConf.to_container(typed)["value"]


def test_every_key_has_its_default():
    assert dict(defaults_on_page()) == dict(defaults_in_code())


def test_no_key_stands_twice():
    keys = [key for key, _ in defaults_on_page()]
    assert len(set(keys)) == len(keys)


@pytest.mark.parametrize("group", GROUPS)
def test_every_option_is_listed_with_the_default_first(group):
    [row] = [row for row in ROWS if code_in(row.get("Group", "")) == [group]]
    listed = code_in(row["Options (the first is the default)"])
    [default] = [
        each[group] or "none"
        for each in OmegaConf.to_container(OmegaConf.load(CONF / "config.yaml").defaults)
        if group in each
    ]
    files = {path.stem for path in (CONF / group).glob("*.yaml")}
    assert listed[0] == default
    assert set(listed) == {default, *files, *(built_in(group) if group in CONTRACTS else ())}
