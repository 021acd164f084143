"""From a section of the config to the dataclass whose fields are its schema."""

import math
from collections.abc import Mapping
from dataclasses import MISSING, fields
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from svmlab.core.errors import UserError, unknown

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
        if choices:
            raise unknown(key, value, choices) from None
        problem = error.errors()[0]["msg"].partition(",")[0].removeprefix("Input ")
        problem = problem.replace("a valid tuple", "a list, such as [1,2]")
        raise UserError(f"{key}={value} is refused: it {problem}.") from None
    if isinstance(converted, float) and math.isnan(converted):
        raise UserError(f"{key} must be a number, not nan.")
    return converted
