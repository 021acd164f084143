"""Checks that the settings of several kernels share."""

from typing import Any

import numpy as np

from svmlab.core.errors import UserError
from svmlab.core.settings import check_number


def check_count(name: str, value: Any, most: int) -> None:
    check_number(name, value, least=1, whole=True)
    if value > most:
        raise UserError(f"{name} can be at most {most}, not {value}.")


def check_share(name: str, value: Any) -> None:
    check_number(name, value, above=0)
    if value > 1:
        raise UserError(f"{name} must be above 0 and at most 1, not {value}.")


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise UserError(f"{name} must be true or false, not {value!r}.")


def require_resolved(kernel: Any) -> None:
    if kernel.awaits_rows:
        raise UserError(f"The {kernel.name} kernel takes a setting from its rows: call `resolved`.")
