"""Checking what a saved model says about its data, which anyone may have edited."""

from typing import Any, TypeVar

from svmlab.core.errors import UserError

T = TypeVar("T")


def damaged(what: str) -> UserError:
    return UserError(f"The saved model is damaged: {what}.")


def validated(cls: type[T], plain: Any, what: str) -> T:
    """The dataclass that this JSON value describes."""
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(cls).validate_python(plain)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, (what, *problem["loc"])))
        raise damaged(f"{place}: {problem['msg']}") from None
