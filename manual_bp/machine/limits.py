"""Linux confines a container by control groups, which neither `os` nor psutil looks at."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

# Each limit's files, in version 2 and in version 1 of control groups.
_QUOTA_AND_PERIOD = ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
_LIMIT_AND_USE = (
    (["memory.max", "memory.current"], "inactive_file"),
    (["memory.limit_in_bytes", "memory.usage_in_bytes"], "total_inactive_file"),
)


def cores() -> int:
    """How many threads or processes can run at once."""
    allowed = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()]
    for group in _groups("cpu"):
        for files in _QUOTA_AND_PERIOD:
            with suppress(OSError, ValueError):  # there is no such file, or it says "max"
                quota, period = map(int, _words(group, *files))
                allowed.append(math.ceil(quota / period))
    return min((count for count in allowed if count and count > 0), default=1)


def free_memory() -> int:
    """The bytes that can be taken without swapping, or being killed for it."""
    import psutil

    free = [psutil.virtual_memory().available]
    for group in _groups("memory"):
        for files, reclaimable in _LIMIT_AND_USE:
            with suppress(OSError, ValueError):
                limit, used = map(int, _words(group, *files))
                statistics = _words(group, "memory.stat")
                free.append(limit - used + int(statistics[statistics.index(reclaimable) + 1]))
    return max(min(free), 0)


def _groups(controller: str) -> Iterator[Path]:
    """The folder of this process's group, and of each group above it, whose limits hold too."""
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text(errors="replace").splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                yield from (_GROUPS / controllers / group for group in (own, *own.parents))


def _words(group: Path, *files: str) -> list[str]:
    return [word for file in files for word in (group / file).read_text().split()]
