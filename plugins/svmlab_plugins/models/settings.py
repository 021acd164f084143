"""The settings that several models share: their valid values, and where to search for them."""

import math

from svmlab.core.axis import Axis
from svmlab.core.errors import UserError

C_AXIS = Axis("C", (0.25, 1.0, 4.0, 16.0, 64.0), limits=(2.0**-12, 2.0**14))


def check_C(C: float) -> None:
    if not C > 0:
        raise UserError(f"model.C must be above 0, not {C:g}. Try 1, or inf for a hard margin.")


def check_nu(nu: float) -> None:
    if not 0 < nu <= 1:
        raise UserError(f"model.nu must be above 0 and at most 1, not {nu:g}.")


def check_epsilon(epsilon: float | None) -> None:
    if epsilon is not None and not 0 <= epsilon < math.inf:
        raise UserError(f"model.epsilon must be 0 or more, and finite, not {epsilon:g}.")
