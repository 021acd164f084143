"""The one error for anything that the user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches

MOST_CHOICES_LISTED = 20


class UserError(ValueError):
    """Bad input. The message names the cause and, where there is one, the remedy."""


class RowError(UserError):
    """Bad input in one row. Whoever knows where the rows came from can say where `index` is."""

    def __init__(self, message: str, index: int = 0) -> None:
        super().__init__(message)
        self.index = index


def unknown(what: str, given: object, choices: Iterable[str]) -> UserError:
    """The error for a name that is not among the choices, with the nearest one that is."""
    names = list(choices)
    by_folded = {name.casefold(): name for name in names}
    nearest = get_close_matches(str(given).casefold(), by_folded, n=1, cutoff=0.4)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    more = ", ..." if len(names) > MOST_CHOICES_LISTED else ""
    listed = ", ".join(names[:MOST_CHOICES_LISTED]) + more or "none"
    return UserError(f"Unknown {what} {given!r}.{hint} Choices: {listed}.")
