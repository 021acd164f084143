"""What one run of the benchmarks covers."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

DEFAULT_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
QUICK_ROWS = 200


@dataclass(frozen=True)
class Options:
    jobs: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    peers: tuple[str, ...] = ()
    threads: int = 1
    data: Path = DEFAULT_DATA
    seed: int = 0
    quick: bool = False

    @property
    def folds(self) -> int:
        return 2 if self.quick else 5

    def rows(self, wanted: int) -> int:
        return min(wanted, QUICK_ROWS) if self.quick else wanted

    def chosen(self, names: Iterable[str]) -> list[str]:
        """The rows that `only` names, either whole or by one word."""
        return [name for name in names if not self.only or {name, *name.split()} & {*self.only}]
