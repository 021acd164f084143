"""From one job's overrides to its config, as plain dictionaries."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from hydra.version import VersionBase
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from svmlab.cli.options import CONF, GROUPS, yaml_options
from svmlab.cli.overrides import Override
from svmlab.cli.plugins import CONTRACTS
from svmlab.core.errors import UserError, unknown
from svmlab.registry import names

# Two ways to give one setting, so that either of them replaces both in an experiment.
WIDTHS = ("sigma", "gamma")


def compose_config(overrides: list[Override]) -> dict[str, Any]:
    """Any key passes here. The dataclass that receives it is the one schema."""
    selectors = (*GROUPS, "experiment")
    chosen = {each.key: each.text for each in overrides if each.key in selectors}
    # For any other group, null leaves the choice to the experiment or the default.
    if chosen.get("analysis") == "none":
        chosen["analysis"] = "null"
    chosen = {g: option for g, option in chosen.items() if option != "null" or g == "analysis"}
    values = [each for each in overrides if each.key not in selectors]
    if any(each.key == "dataset.path" for each in values):
        chosen.setdefault("dataset", "file")
    for each in values:
        if each.key.partition(".")[0] == "hydra":
            raise UserError(f"{each.key} has no effect here. The run folder is output=.")
    words = [f"{group}={option}" for group, option in chosen.items() if option != "null"]
    words += [f"++{each}" for each in values if not each.literal]
    try:
        with _own_hydra():
            _offer_options(chosen, {each.key for each in values})
            config: Any = OmegaConf.to_container(compose("config", words), resolve=True)
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        reason = " ".join(str(error).partition("\n\n")[0].split()) or error.__cause__
        raise UserError(f"Cannot compose the config: {reason}") from error
    for each in values:
        if each.literal:
            put(config, each)
    return config


@contextmanager
def _own_hydra() -> Iterator[None]:
    """Hydra's state is global, and the caller may be a Hydra application with a `config` too."""
    store, base = ConfigStore.instance(), VersionBase.instance()
    outer = GlobalHydra.instance().hydra, store.repo, base.version_base
    GlobalHydra.instance().clear()
    store.repo = {"hydra": store.repo["hydra"]}
    try:
        with initialize_config_dir(str(CONF), version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra, store.repo, base.version_base = outer


def _offer_options(chosen: dict[str, str], given: set[str]) -> None:
    """Give Hydra the experiment, and an option for each plugin that has no YAML file."""
    store = ConfigStore.instance()
    for group in (*GROUPS, "experiment"):
        files = yaml_options(group)
        bare = set(names(CONTRACTS[group])) - set(files) if group in CONTRACTS else set()
        for name in bare:
            store.store(name, {"name": name}, group)
        if group != "experiment":
            _offer_presets(group, files, chosen.get(group))
        if chosen.get(group, "null") not in {*files, *bare, "null"}:
            raise unknown(group, chosen[group], sorted({*files, *bare}))
    if "experiment" in chosen:
        path = yaml_options("experiment")[chosen["experiment"]]
        experiment = _load_experiment(path, chosen, given)
        store.store(path.stem, experiment, "experiment", package="_global_")


def _offer_presets(group: str, files: dict[str, Path], chosen: str | None) -> None:
    """The user's own, in ./conf/. One that names no plugin is for the plugin of its own name."""
    for name, path in files.items():
        built_in = CONF / group / path.name
        if not built_in.exists():
            ConfigStore.instance().store(name, {"name": name} | _load(path), group)
        elif name == chosen and not built_in.samefile(path):
            raise UserError(f"{path} has the name of a built-in option. Rename it.")


def _load(path: Path) -> dict[Any, Any]:
    content = OmegaConf.to_container(OmegaConf.load(path))
    if not isinstance(content, dict):
        raise UserError(f"{path} must hold keys and their values.")
    return content


def _load_experiment(path: Path, chosen: dict[str, str], given: set[str]) -> dict[Any, Any]:
    """An experiment's settings for one plugin do not pass to another that replaces it."""
    experiment = _load(path)
    for group, option in chosen.items():
        for default in experiment.get("defaults", ()):
            if isinstance(default, dict) and default.get(f"override /{group}", option) != option:
                experiment.pop(group, None)
    if chosen.get("analysis") == "null":
        defaults = experiment.get("defaults", ())
        experiment["defaults"] = [each for each in defaults if "override /analysis" not in each]
    if given & {f"kernel.{name}" for name in WIDTHS} and isinstance(experiment.get("kernel"), dict):
        experiment["kernel"] = {k: v for k, v in experiment["kernel"].items() if k not in WIDTHS}
    return experiment


def put(config: dict[str, Any], override: Override) -> None:
    *sections, name = override.key.split(".")
    for section in sections:
        config = config.setdefault(section, {})
        if not isinstance(config, dict):
            raise UserError(f"There is no key {override.key}: {section} takes one value.")
    config[name] = override.literal_value()
