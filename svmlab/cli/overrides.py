"""The command line's KEY=VALUE words, in Hydra's grammar except where a value is plain text."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from svmlab.core.errors import UserError
from svmlab.data.paths import user_path

KEY = re.compile(r"\+{0,2}([A-Za-z_]\w*(?:\.\w+)*)")
# Paths and column names are taken as typed: Hydra would split, reject or interpolate them.
SWEPT_TEXT_KEYS = {"dataset.path", "dataset.test_path", "dataset.target", "model.normal"}
TEXT_KEYS = {
    *SWEPT_TEXT_KEYS,
    *(
        "output",
        "run",
        "repeat",
        "resume",
        "backend.address",
        "predictions",
        "tracking.uri",
        "tracking.experiment",
    ),
    *(f"dataset.{name}" for name in ("query", "sets", "weights")),
    *(f"dataset.{name}" for name in ("sheet", "delimiter", "decimal", "encoding")),
}
COLUMN_LIST_KEYS = {
    f"dataset.{name}" for name in ("ignore", "keep", "categorical", "groups", "text", "numeric")
}


@dataclass(frozen=True)
class Override:
    """`text` is in Hydra's grammar, unless the override is `literal`."""

    key: str
    text: str
    literal: bool = False

    def __str__(self) -> str:
        return f"{self.key}={self.text}"

    def literal_value(self) -> Any:
        if self.text == "null":
            return None
        if self.key in COLUMN_LIST_KEYS:
            is_list = self.text.startswith("[") and self.text.endswith("]")
            names = (self.text[1:-1] if is_list else self.text).split(",")
            return [_unquoted(name.strip()) for name in names if name.strip()]
        if self.key == "model.class_weight" and re.fullmatch("{.*}", self.text):
            # Hydra takes neither a label such as >50K nor a quoted one.
            pairs = (pair.rpartition(":") for pair in self.text[1:-1].split(","))
            return {_unquoted(label.strip()): weight.strip() for label, _, weight in pairs}
        return _unquoted(self.text)


def expand(words: list[str], multirun: bool) -> list[list[Override]]:
    """The overrides of each job. Where a key is given twice, the last word wins."""
    choices = {}
    for word in words:
        values = _choices(word, multirun)
        if len(values) > 1 and not multirun:
            raise UserError(f"{word} gives several values. Add -m to run each of them.")
        choices[values[0].key] = values
    return [list(job) for job in product(*choices.values())]


def is_setting(word: str) -> bool:
    """Whether it is KEY=VALUE, and not a folder whose name happens to look so."""
    key, equals, _ = word.partition("=")
    return bool(equals and KEY.fullmatch(key)) and not os.path.isdir(word)  # noqa: PTH112


def as_typed(word: str) -> Override:
    prefixed_key, equals, text = word.partition("=")
    if not equals or not (match := KEY.fullmatch(prefixed_key)):
        hint = f"Did you mean dataset.path={word}?" if Path(word).is_file() else "See --help."
        raise UserError(f"Expected KEY=VALUE, not {word!r}. {hint}")
    return Override(match[1], text, literal=True)


def _choices(word: str, multirun: bool) -> list[Override]:
    # Imported here, since the commands that compose no config start sooner without Hydra.
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    key, text = (typed := as_typed(word)).key, typed.text
    if key in TEXT_KEYS | COLUMN_LIST_KEYS:
        sweeps = multirun and key in SWEPT_TEXT_KEYS and not _is_one_value(text)
        return [
            Override(key, each, literal=True) for each in (text.split(",") if sweeps else [text])
        ]
    try:
        [parsed] = OverridesParser.create().parse_overrides([f"{key}={text}"])
    except HydraException:
        # Perhaps a plugin's own path. If not, its field's type refuses it by name.
        return [typed]
    if not parsed.is_sweep_override():
        return [Override(key, text)]
    if not parsed.is_discrete_sweep() or text.startswith("glob("):
        raise UserError(f"Cannot sweep {word}. List the values, as in {key}=A,B or range(1,4).")
    if values := [Override(key, str(each)) for each in parsed.sweep_string_iterator()]:
        return values
    raise UserError(f"{word} gives no value.")


def _is_one_value(text: str) -> bool:
    with suppress(OSError):  # A long list of paths is too long to be one.
        return _unquoted(text) != text or user_path(text).exists()
    return False


def _unquoted(text: str) -> str:
    """Those who know Hydra will have quoted the value already."""
    quoted = re.fullmatch("'[^']*'|\"[^\"]*\"", text)
    return text if quoted is None else text[1:-1]
