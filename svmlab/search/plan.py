"""Sorting a group's cells into chains."""

from collections import defaultdict
from contextlib import suppress

from svmlab.core.kernel import Kernel
from svmlab.search.cells import BAD_INPUT
from svmlab.search.chain import Chain, Leg
from svmlab.search.settings import Setting
from svmlab.search.table import Table


def plan_chains(table: Table, settings: list[Setting], room: int) -> list[Chain]:
    """The chains, with those of each distinct matrix together."""
    base = table.base
    if shares_base := (len(settings) > 1 or base.mirrored) and 3 * base.n_bytes <= room:
        base.keep()
    chains: dict[Kernel, dict[int, Chain]] = defaultdict(dict)
    working: dict[Kernel, Kernel] = {}
    saturated: dict[type, Kernel] = {}
    for setting in settings:
        for fold in table.folds:
            with suppress(*BAD_INPUT):
                posed, kernel = table.pose(setting, fold), table.resolved(setting.kernel, fold)
                if kernel not in working:
                    working[kernel] = setting.working(kernel, table.points)
                    if shares_base and base.saturates(kernel):
                        working[kernel] = saturated.setdefault(type(kernel), kernel)
                own = working[kernel]
                chain = chains[own].setdefault(fold.split, Chain(table, fold, own))
                leg = chain.legs.setdefault((posed, setting.solver, setting.vote_key), Leg(posed))
                leg.settings.append((setting, kernel))
    return [chain for by_split in chains.values() for chain in by_split.values()]
