"""How large a kernel's values are on some points, and how far float32 would miss them."""

from typing import NamedTuple

import numpy as np

from svmlab.core.blocks import kernel_tile, refuse_overflow
from svmlab.core.kernel import Kernel
from svmlab.core.points import Points

PROBES = 64
# The probes may miss the very worst entry. This margin stands in for it.
ERROR_MARGIN = 4.0
# With errors above this share of the kernel's range, float32 would not even point the way.
USELESS_ERROR = 1e-3


class Sample(NamedTuple):
    """The largest |K|, the range of K, and float32's error in an entry: 0 where it is not used."""

    magnitude: float
    spread: float
    entry_error: float


def sample_kernel(kernel: Kernel, points: Points, try_single: bool = True) -> Sample:
    """Compare the two precisions on the longest vectors, whose own entries cancel the most."""
    probes = points.take(points.probes(PROBES))
    exact = kernel_tile(kernel, probes, probes, slice(None))
    refuse_overflow(exact)
    magnitude, spread = float(np.abs(exact).max()), float(np.ptp(exact))
    single = probes.single() if try_single else None
    if single is None:
        return Sample(magnitude, spread, 0.0)
    with np.errstate(all="ignore"):
        miss = float(np.abs(kernel_tile(kernel, single, single, slice(None)) - exact).max())
    error = ERROR_MARGIN * (miss + float(np.finfo(np.float32).eps) * magnitude / 2)
    return Sample(magnitude, spread, error if error < USELESS_ERROR * spread else 0.0)
