"""How a plugin tells a search which of its settings to tune, and where to look first."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Axis:
    """One tunable setting.

    `values` are the first to try, the simplest model first: equal scores go to the earlier value.
    A search may step past either end, by the ratio of the last two values there (by their
    difference if `whole`), but not beyond `limits`. Giving any name in `aliases` pins it too.
    """

    name: str
    values: tuple[float, ...]
    limits: tuple[float, float]
    whole: bool = False
    aliases: tuple[str, ...] = ()
