"""Which worker does which chain: each keeps to its own matrices for as long as there are any."""

from collections import defaultdict, deque

from svmlab.core.kernel import Kernel
from svmlab.search.batch import Batch
from svmlab.search.cells import Cell

Lane = deque[set[Cell]]
"""The chains on one matrix, each given by its cells."""


def chain_lanes(batch: Batch, wanted: set[Cell]) -> list[Lane]:
    """As far as the driver can tell without a matrix. A worker may merge chains that are alike."""
    lanes: list[Lane] = []
    for group in batch.groups:
        numbers: dict[Kernel, list[int]] = defaultdict(list)
        for setting in group.settings:
            numbers[setting.kernel] += setting.Cs
        for own in numbers.values():
            chains = ({(number, split) for number in own} & wanted for split in group.splits)
            lanes.append(deque(filter(None, chains)))
    return [lane for lane in lanes if lane]


class Shares:
    """Each worker has a run of neighbouring lanes. An idle one takes half of the longest run."""

    def __init__(self, lanes: list[Lane]) -> None:
        self._runs: dict[str | None, deque[Lane]] = defaultdict(deque, {None: deque(lanes)})

    def __bool__(self) -> bool:
        return any(self._runs.values())

    def take(self, worker: str, most: int) -> set[Cell]:
        """The cells of the worker's next chains. There are none once all are handed out."""
        own = self._runs[worker]
        if not own and self:
            own += _back_half(max(self._runs.values(), key=lambda run: sum(map(len, run))))
        cells: set[Cell] = set()
        for _ in range(most):
            if own:
                cells |= own[0].popleft()
                if not own[0]:
                    own.popleft()
        return cells


def _back_half(run: deque[Lane]) -> list[Lane]:
    """Whole lanes if it can, since the two halves of a lane each compute its matrix."""
    if len(run) == 1 and len(run[0]) > 1:
        return [deque([run[0].pop() for _ in range(len(run[0]) // 2)][::-1])]
    return [run.pop() for _ in range(max(1, len(run) // 2))][::-1]
