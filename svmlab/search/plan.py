"""Sorting a group's cells into chains, and choosing what those share."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from svmlab.core.kernel import Kernel
from svmlab.core.resources import budget_share
from svmlab.search.batch import Group
from svmlab.search.cells import BAD_INPUT
from svmlab.search.chain import Chain, Leg
from svmlab.search.table import Table

# Up to this width, one problem computes the rows that it needs sooner than a matrix is filled.
NARROW = 14


@dataclass(frozen=True, eq=False)
class Plan:
    """The chains of each distinct matrix lie together. Each one's solver gets the `budget`.

    Where it `streams`, chains compute their own kernel rows, however much memory there is.
    """

    group: Group
    table: Table
    chains: list[Chain]
    budget: int
    streams: bool

    @classmethod
    def of(cls, group: Group, table: Table, n_splits: int, memory: int, room: int) -> Self:
        base, chains = table.base, _chains(group, table)
        narrow = table.points.width <= NARROW and not table.points.has_fixed_tiles
        # A Pipeline gives each fold its own matrices, and so does gamma="scale".
        unshared = len({chain.working for chain in chains}) == len(chains)
        streams = narrow and unshared and all(map(_is_one_problem, chains))
        streams = streams and not any(base.saturates(chain.working) for chain in chains)
        wants_base = len(group.settings) > 1 or base.mirrored
        if wants_base and not streams and 3 * base.n_bytes <= room:
            base.keep()
            chains = _merged(chains)
        # The other splits' tables have as many chains again.
        n_chains = max(1, len(chains)) * n_splits // len(table.folds)
        return cls(group, table, chains, budget_share(memory, n_chains), streams)


def _chains(group: Group, table: Table) -> list[Chain]:
    chains: dict[Kernel, dict[int, Chain]] = defaultdict(dict)
    working: dict[Kernel, Kernel] = {}
    for setting in group.settings:
        for fold in table.folds:
            with suppress(*BAD_INPUT):
                posed, kernel = table.pose(setting, fold), table.resolved(setting.kernel, fold)
                if kernel not in working:
                    working[kernel] = setting.working(kernel, table.points)
                own = working[kernel]
                chain = chains[own].setdefault(fold.split, Chain(table, fold, own))
                leg = chain.legs.setdefault((posed, setting.solver, setting.vote_key), Leg(posed))
                leg.settings.append((setting, kernel))
    return [chain for by_split in chains.values() for chain in by_split.values()]


def _merged(chains: list[Chain]) -> list[Chain]:
    """Kernels so narrow that they give the same matrix are solved once."""
    first: dict[type, Kernel] = {}
    lanes: dict[Kernel, dict[int, Chain]] = defaultdict(dict)
    for chain in chains:
        kernel = chain.working
        if chain.table.base.saturates(kernel):
            kernel = first.setdefault(type(kernel), kernel)
        joint = lanes[kernel].setdefault(chain.fold.split, Chain(chain.table, chain.fold, kernel))
        for key, leg in chain.legs.items():
            joint.legs.setdefault(key, Leg(leg.posed)).settings.extend(leg.settings)
    return [chain for by_split in lanes.values() for chain in by_split.values()]


def _is_one_problem(chain: Chain) -> bool:
    posed = [leg.posed for leg in chain.legs.values()]
    return len(posed) == len(posed[0].task.parts) == 1 and posed[0].inner_folds is None
