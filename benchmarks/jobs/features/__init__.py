"""Every plugin, reader and command, on a small and a large input, beside a peer."""

from collections.abc import Iterator
from importlib import import_module

from benchmarks.options import Options
from benchmarks.rows import Feature


def features(options: Options) -> Iterator[Feature]:
    """`--only` takes a table, as `kernel`, a feature, as `rbf`, or both, as 'model auto'."""
    # One at a time, since a contender's process imports this file too.
    for part in ("plugins", "readers", "commands"):
        yield from getattr(import_module(f"{__name__}.{part}"), part)(options)
