"""A plugin as plain values: its registered name and its fields, never an import path."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from svmlab.core.plugin import Plugin
from svmlab.registry import lookup

P = TypeVar("P", bound=Plugin)


def plugin_state(plugin: Any) -> dict[str, Any]:
    """A field that holds other plugins, as a sum of kernels does, holds their states."""
    own = {each.name: _plain(getattr(plugin, each.name)) for each in fields(plugin) if each.init}
    return {"name": plugin.name} | own


def restore_plugin(contract: type[P], state: Mapping[str, Any]) -> P:
    own = {name: _typed(contract, value) for name, value in state.items() if name != "name"}
    return lookup(contract, state["name"])(**own)


def _plain(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [_plain(each) for each in value]
    return plugin_state(value) if isinstance(value, Plugin) else value


def _typed(contract: type[Plugin], value: Any) -> Any:
    if isinstance(value, list):
        return tuple(_typed(contract, each) for each in value)
    is_plugin = isinstance(value, dict) and "name" in value
    return restore_plugin(contract, value) if is_plugin else value
