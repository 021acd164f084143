"""Peak resident memory, from the high-water marks that Linux keeps. Elsewhere it reads as 0."""

import re
from contextlib import suppress
from pathlib import Path


def reset_peak() -> None:
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")


def peak(pid: int) -> float:
    """In MiB."""
    with suppress(OSError, IndexError):
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024
    return 0


def descendants_peak(pid: int) -> float:
    """The sum over the living ones. psutil finds them by a scan that would disturb the timing."""
    children: list[int] = []
    with suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            children += map(int, listing.read_text().split())
    return sum(peak(child) + descendants_peak(child) for child in children)
