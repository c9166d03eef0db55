"""How many threads a model uses when the user has not said.

Left to itself, the runtime counts the whole machine's cores, and pins its workers to ones that the process may not use.
"""

import math
import os
from collections.abc import Iterator
from pathlib import Path


def default_threads(root: Path = Path("/")) -> int:
    """One for each physical core that this process may run on, within its container's share of CPU time.

    On a system without such limits it is 0, which leaves the choice to the runtime.
    """
    allowed = getattr(os, "sched_getaffinity", None)
    if allowed is None:
        return 0
    cpus = root / "sys/devices/system/cpu"
    cores = {_read(cpus / f"cpu{cpu}/topology/thread_siblings_list") or str(cpu) for cpu in allowed(0)}
    return min([len(cores), *_quotas(root)])


def _quotas(root: Path) -> Iterator[int]:
    """In cores, from each control group that holds the process, in either version of their layout."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for folder in (root / "sys/fs/cgroup" / controllers / part for part in (group, *group.parents)):
            limit = " ".join(_read(folder / file) for file in ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"))
            match limit.split():
                case [quota, period] if quota.isdigit():
                    yield math.ceil(int(quota) / int(period))


def _read(path: Path) -> str:
    return path.read_text("utf-8").strip() if os.access(path, os.R_OK) else ""
