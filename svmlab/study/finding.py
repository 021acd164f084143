"""What an analysis adds to a run."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True, eq=False)
class Finding:
    """`lines` are plain sentences. `figures` are PNG or GIF files, by their file names.

    The `table` holds the numbers behind the figures, and `metrics` join the run's own.
    """

    lines: list[str]
    figures: dict[str, bytes] = field(default_factory=dict, repr=False)
    metrics: dict[str, float] = field(default_factory=dict)
    table: pd.DataFrame | None = field(default=None, repr=False)
