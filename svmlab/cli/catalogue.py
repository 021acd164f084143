"""The `list` command: each plugin with its options, defaults and help, and each experiment."""

import inspect
import json
import textwrap
from collections.abc import Iterator
from dataclasses import MISSING, Field, fields, is_dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from svmlab.cli.job import SECTIONS
from svmlab.cli.options import yaml_options
from svmlab.cli.plugins import CONTRACTS
from svmlab.core.errors import unknown
from svmlab.registry import registered
from svmlab.storage.local_plugins import load_local_plugins
from svmlab.study.printable import printable

TOPICS = (*CONTRACTS, *SECTIONS, "experiment")
INDENT, WIDTH = "    ", 100


def catalogue(words: list[str]) -> None:
    """The words are the topics to list. With none, it lists them all."""
    for word in words:
        if word not in TOPICS:
            raise unknown("group", word, TOPICS)
    load_local_plugins()
    for topic in words or TOPICS:
        for heading, paragraphs in _entries(topic):
            lines = [line for text in paragraphs for line in _wrapped(text)]
            print(*map(printable, [heading, *lines]), "", sep="\n")


def _entries(topic: str) -> Iterator[tuple[str, list[str]]]:
    if topic in SECTIONS:
        yield topic, _help(topic, SECTIONS[topic])
        return
    plugins = registered(CONTRACTS[topic]) if topic in CONTRACTS else {}
    for name, plugin in plugins.items():
        yield f"{topic}={name}", _help(topic, plugin)
    for name, path in yaml_options(topic).items():
        if name not in plugins:  # A preset, or an experiment.
            yield f"{topic}={name}", [_opening_comment(path)]


def _help(group: str, cls: Any) -> list[str]:
    # A dataclass with no docstring is given its signature as one.
    doc = "" if (cls.__doc__ or "").startswith(f"{cls.__name__}(") else cls.__doc__ or ""
    hints = get_type_hints(cls)
    own = [field for field in fields(cls) if field.init] if is_dataclass(cls) else []
    options = [f"{group}.{f.name}={_default(f)}{_choices(hints[f.name])}" for f in own]
    return [*inspect.cleandoc(doc).split("\n\n"), *options]


def _default(field: Field[Any]) -> str:
    """As it would be typed."""
    value = field.default if field.default_factory is MISSING else field.default_factory()
    if value is MISSING:
        return "REQUIRED"
    return (
        value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), default=str)
    )


def _choices(hint: Any) -> str:
    literals = [each for each in (hint, *get_args(hint)) if get_origin(each) is Literal]
    choices = [str(choice) for each in literals for choice in get_args(each)]
    return f" ({'|'.join(choices)})" if choices else ""


def _opening_comment(path: Path) -> str:
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    comments = takewhile(lambda line: line.startswith("#"), lines)
    return " ".join(line.lstrip("# ") for line in comments if "@package" not in line)


def _wrapped(text: str) -> list[str]:
    lines = textwrap.wrap(text, WIDTH - len(INDENT), break_long_words=False, break_on_hyphens=False)
    return [INDENT + line for line in lines]
