"""From a composed config to typed plugins. No config goes further in than this."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import yaml
from pydantic import ByteSize

from svmlab.analysis.contract import Analysis
from svmlab.cli.plugins import CONTRACTS
from svmlab.cli.schema import build, build_plugin, keys_of
from svmlab.core.errors import UserError, unknown
from svmlab.core.resources import available_cores, default_memory
from svmlab.data.paths import user_path
from svmlab.data.preprocess import Preprocess
from svmlab.registry import describe, lookup
from svmlab.search.backend import Backend
from svmlab.study.model import Engine
from svmlab.study.plan import Evaluation, Plan
from svmlab.tracking.settings import Tracking, redact

SECTIONS = {
    "evaluation": Evaluation,
    "preprocess": Preprocess,
    "tracking": Tracking,
    "backend": Backend,
}
TUNABLE_GROUPS = ("model", "kernel")
SEEDED_GROUPS = ("model", "kernel", "solver")
LEAST_MEMORY = 10**6


@dataclass(frozen=True)
class RunSettings:
    """The keys that belong to no section."""

    output: str | None = None
    seed: int = 0
    threads: int | None = None
    memory: ByteSize | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32:
            raise UserError(f"seed must be from 0 to {2**32 - 1}, not {self.seed}.")
        if self.threads is not None and self.threads < 1:
            raise UserError(f"threads must be at least 1, not {self.threads}.")
        if self.memory is not None and self.memory < LEAST_MEMORY:
            raise UserError(
                f"memory={int(self.memory)} is in bytes. Give 1MB or more, such as 2GB."
            )


@dataclass(frozen=True)
class Job:
    """One run to make. `config` has every key, with no password, and null where tuning decides.

    A job that repeats or resumes another needs its data to have that one's `data_sha256`.
    """

    plan: Plan
    analysis: Analysis | None
    tracking: Tracking
    output: Path | None
    config: dict[str, Any]
    command: str
    data_sha256: str | None = None

    def with_engine(self, **changes: Any) -> "Job":
        return replace(self, plan=replace(self.plan, engine=replace(self.plan.engine, **changes)))

    def with_default_memory(self, earlier: int | None) -> "Job":
        """A solver's path depends on its memory, so take what an earlier try had, if it is free."""
        if earlier is None or self.config["memory"] is not None:
            return self
        return self.with_engine(memory=max(LEAST_MEMORY, min(earlier, 2 * default_memory())))

    def config_yaml(self) -> str:
        return yaml.safe_dump(self.config, sort_keys=False, allow_unicode=True)

    def flat_config(self) -> dict[str, Any]:
        """The keys that have a value, by their dotted names."""
        return {
            f"{group}.{name}": value
            for group, section in self.config.items()
            if isinstance(section, dict)
            for name, value in section.items()
            if name != "name" and value not in (None, [], {})
        }


def make_job(config: Mapping[str, Any], command: str) -> Job:
    sections = [*(group for group in CONTRACTS if group in config), *SECTIONS]
    loose = {key: value for key, value in config.items() if key not in sections}
    _refuse_strays(loose, config)
    settings = build(RunSettings, loose, "")
    parts = {group: _build_section(group, config.get(group) or {}) for group in sections}
    pinned = frozenset(
        name
        for group in TUNABLE_GROUPS
        for name, value in config[group].items()
        if name != "name" and value is not None
    )
    for group in SEEDED_GROUPS:
        if "seed" in keys_of(parts[group]) and config[group].get("seed") is None:
            parts[group] = replace(parts[group], seed=settings.seed)
    threads, memory = settings.threads or available_cores(), settings.memory or default_memory()
    plan = Plan(
        dataset=parts["dataset"],
        preprocess=parts["preprocess"],
        model=parts["model"],
        engine=Engine(parts["kernel"], parts["solver"], threads, int(memory)),
        tuning=parts["tuning"],
        evaluation=parts["evaluation"],
        pinned=pinned,
        seed=settings.seed,
        backend=parts["backend"],
    )
    resolved = {group: _resolved(group, part, config) for group, part in parts.items()}
    resolved["tracking"]["uri"] = redact(resolved["tracking"]["uri"])
    if address := resolved["backend"]["address"]:
        resolved["backend"]["address"] = redact(address)
    output = user_path(settings.output) if settings.output else None
    resolved |= _plain(asdict(settings))
    return Job(plan, parts.get("analysis"), parts["tracking"], output, resolved, redact(command))


def _build_section(group: str, section: Any) -> Any:
    if not isinstance(section, dict):
        raise UserError(f"{group} is a section. Set one of its keys: {group}.KEY={section}.")
    if group in SECTIONS:
        return build(SECTIONS[group], section, f"{group}.")
    of_parts = {k: v for k, v in section.items() if group == "kernel" and _is_of_a_part(k, section)}
    plugin = build_plugin(
        CONTRACTS[group], {k: section[k] for k in section if k not in of_parts}, group
    )
    given = {key: value for key, value in of_parts.items() if value is not None}
    return plugin.replace(**given) if given else plugin


def _is_of_a_part(key: str, kernel: Mapping[str, Any]) -> bool:
    """As sigma_2 is the sigma of a sum's second part."""
    own = keys_of(lookup(CONTRACTS["kernel"], str(kernel.get("name"))))
    return key not in own and re.search(r"_\d+$", str(key)) is not None


def _refuse_strays(loose: Mapping[str, Any], config: Mapping[str, Any]) -> None:
    """Name the section that a key belongs in, as in model.C for C, or else the nearest key."""
    own = keys_of(RunSettings)
    for key in (key for key in loose if key not in own):
        classes: dict[str, Any] = SECTIONS | {
            g: lookup(c, config[g]["name"])
            for g, c in CONTRACTS.items()
            if "name" in config.get(g, ())
        }
        for group, cls in classes.items():
            if key in keys_of(cls):
                raise UserError(f"Unknown key {key!r}. Did you mean '{group}.{key}'?")
        raise unknown("key", key, [*CONTRACTS, *SECTIONS, "experiment", *own])


def _resolved(group: str, part: Any, config: Mapping[str, Any]) -> dict[str, Any]:
    values = _plain(describe(part) if group in CONTRACTS else asdict(part))
    if group not in TUNABLE_GROUPS:
        return values
    # As they were given: the defaults of a sum's parts, once written out, would be pinned.
    return {key: config[group].get(key) for key in {**values, **config[group]}}


def _plain(values: dict[str, Any]) -> dict[str, Any]:
    """The fields in types that YAML can hold."""
    return json.loads(json.dumps(values, default=str))
