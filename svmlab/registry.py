"""Names to plugins. Installed ones are found through entry points and load at first look-up."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

from svmlab.core.errors import UserError, unknown
from svmlab.core.plugin import Plugin

P = TypeVar("P", bound=Plugin)

_loaded: defaultdict[str, dict[str, Any]] = defaultdict(dict)


def register(name: str) -> Callable[[type[P]], type[P]]:
    """Class decorator: offer a kernel, solver, data set, model or strategy under this name."""

    def add(cls: type[P]) -> type[P]:
        if not issubclass(cls, Plugin):
            raise UserError(f"{cls.__name__} must subclass a contract, such as svmlab.Kernel.")
        group = cls.entry_point_group
        owner = _owner(group, name)
        # The same module may run again, as a notebook's cell does.
        if owner is not None and not f"{cls.__module__}.".startswith(f"{owner}."):
            raise UserError(f"Both {owner} and {cls.__module__} define the {cls.kind} {name!r}.")
        cls.name = name
        _loaded[group][name] = cls
        return cls

    return add


def names(contract: type[Plugin]) -> list[str]:
    """The names of a contract's plugins, without loading any."""
    group = contract.entry_point_group
    return sorted({*_installed(group), *_loaded[group]})


def lookup(contract: type[P], name: str) -> type[P]:
    """The plugin class of this name."""
    group = contract.entry_point_group
    if name not in _loaded[group] and name in _installed(group):
        _installed(group)[name].load()
    if name not in _loaded[group]:
        raise unknown(contract.kind, name, names(contract))
    return _loaded[group][name]


def registered(contract: type[P]) -> dict[str, type[P]]:
    """Every plugin of a contract, by name."""
    return {name: lookup(contract, name) for name in names(contract)}


def describe(plugin: Any) -> dict[str, Any]:
    """A plugin as JSON can hold it: its registered name, then its fields. Plugins may nest."""
    if _loaded[plugin.entry_point_group].get(plugin.name) is not type(plugin):
        raise UserError(
            f"The {plugin.kind} {type(plugin).__name__} has no registered name to be saved under. "
            'Put @svmlab.register("NAME") above its class.'
        )
    own = {field.name: getattr(plugin, field.name) for field in fields(plugin) if field.init}
    return {"name": plugin.name} | {name: _plain(value) for name, value in own.items()}


def from_description(contract: type[P], description: Any) -> P:
    """The plugin that a name, or what `describe` gave, stands for. A null leaves the default."""
    given = {"name": description} if isinstance(description, str) else description
    if not isinstance(given, Mapping) or not isinstance(given.get("name"), str):
        raise UserError(
            f"A {contract.kind} is given by its name, or as {{name: NAME, SETTING: VALUE}}, "
            f"not as {description!r}."
        )
    plugin: Any = lookup(contract, given["name"])
    known = [field.name for field in fields(plugin) if field.init]
    for key in given.keys() - {"name", *known}:
        raise unknown(f"setting of the {plugin.name} {contract.kind}", key, known)
    values = {key: given[key] for key in known if given.get(key) is not None}
    return plugin(**{k: tuple(v) if isinstance(v, list) else v for k, v in values.items()})


def _plain(value: Any) -> Any:
    if isinstance(value, Plugin):
        return describe(value)
    if isinstance(value, tuple | list):
        return [_plain(each) for each in value]
    # A grid of NumPy numbers leaves them in the winner's fields.
    return value.item() if getattr(value, "ndim", None) == 0 else value


@cache
def _installed(group: str) -> dict[str, EntryPoint]:
    return {point.name: point for point in _all_entry_points().select(group=group)}


_all_entry_points = cache(entry_points)


def _owner(group: str, name: str) -> str | None:
    """The module or package that already holds this name, loaded or not."""
    if name in _loaded[group]:
        return _loaded[group][name].__module__
    return _installed(group)[name].module if name in _installed(group) else None
