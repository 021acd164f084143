"""From a section of the config to the dataclass whose fields are its schema."""

import math
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from svmlab.cli.overrides import as_typed
from svmlab.core.errors import UserError, unknown
from svmlab.core.plugin import Plugin
from svmlab.registry import lookup, registered

T = TypeVar("T")

LENIENT = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True)


def build(cls: type[T], section: Mapping[str, Any], prefix: str, owner: str = "") -> T:
    """A null value leaves the field's default. `prefix` and `owner` are for messages."""
    known = {field.name: field for field in fields(cls) if field.init}  # type: ignore[arg-type]
    hints = get_type_hints(cls)
    values = {}
    for name, value in section.items():
        if name not in known:
            error = unknown("key", f"{prefix}{name}", [f"{prefix}{each}" for each in known])
            raise UserError(f"{owner}: {error}") if owner else error
        if value is not None:
            values[name] = _convert(f"{prefix}{name}", value, hints[name])
    for name, field in known.items():
        if name not in values and field.default is field.default_factory is MISSING:
            raise UserError(f"{owner} needs a value for {prefix}{name}.")
    return cls(**values)


def build_plugin(contract: type[Plugin], section: Mapping[str, Any], key: str) -> Any:
    """`section` holds a plugin's `name` and its fields."""
    values = dict(section)
    if "name" not in values:
        raise UserError(f"Choose a plugin with {key}=NAME before setting its keys.")
    name = str(values.pop("name"))
    plugin = lookup(contract, name)
    _require_complete(plugin)
    for stray in values.keys() - keys_of(plugin):
        if owners := [n for n, other in registered(contract).items() if stray in keys_of(other)]:
            raise UserError(f"{key}={name} has no {key}.{stray}. Use {key}={' or '.join(owners)}.")
    return build(plugin, values, f"{key}.", f"{key}={name}")


def sections_of(words: list[str], *names: str) -> list[dict[str, Any]]:
    """For a command that composes no config: its own keys, then those of each named section."""
    sections: dict[str, dict[str, Any]] = {name: {} for name in ("", *names)}
    for each in map(as_typed, words):
        section, _, key = each.key.partition(".")
        section, key = (section, key) if key and section in names else ("", each.key)
        sections[section][key] = each.literal_value()
    return list(sections.values())


def keys_of(cls: Any) -> list[str]:
    return [field.name for field in fields(cls) if field.init] if is_dataclass(cls) else []


def _require_complete(plugin: type[Plugin]) -> None:
    """Name the two slips that are easy to make in a first plugin."""
    owner = f"The {plugin.kind} {plugin.name!r} ({plugin.__qualname__})"
    if not is_dataclass(plugin):
        raise UserError(f"{owner} needs @dataclass(frozen=True) under its @register line.")
    if missing := sorted(getattr(plugin, "__abstractmethods__", ())):
        raise UserError(f"{owner} must define {', '.join(missing)}.")


def _convert(key: str, value: Any, hint: Any) -> Any:
    options = (hint, *get_args(hint))
    if isinstance(value, bool) and not {bool, Any}.intersection(options):
        raise UserError(f"{key} cannot be {str(value).lower()}.")
    try:
        converted = TypeAdapter(hint, config=LENIENT).validate_python(value)
    except ValidationError as error:
        choices = [
            str(c) for each in options if get_origin(each) is Literal for c in get_args(each)
        ]
        if isinstance(value, dict) and dict[Any, float] in options:
            raise UserError(f"{key} needs a number for each name, as in {{yes:5,no:1}}.") from None
        if choices:
            raise unknown(key, value, choices) from None
        problem = error.errors()[0]["msg"].partition(",")[0].removeprefix("Input ")
        problem = problem.replace("a valid tuple", "a list, such as [1,2]")
        raise UserError(f"{key}={value} is refused: it {problem}.") from None
    if isinstance(converted, float) and math.isnan(converted):
        raise UserError(f"{key} must be a number, not nan.")
    return converted
