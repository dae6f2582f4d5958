"""How many worker processes this machine can afford."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from plantcept.ops.runtime.thread_pool import threads_allowed

_CGROUPS, _OWN_CGROUP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_WORKER_BYTES = 800_000_000  # with torch and a model
_BYTES_PER_BYTE = 20  # of the file that it works on
_PACKING = {".laz": 5, ".spz": 5, ".npz": 2}


def cores() -> int:
    """The number of cores that this process may use, within the quota of its container and OMP_NUM_THREADS."""
    process, physical = psutil.Process(), psutil.cpu_count(logical=False) or psutil.cpu_count() or 1
    own = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else physical
    quotas = [math.ceil(quota / period) for quota, period in _limits("cpu.max")]
    return min(physical, own, threads_allowed() or own, *quotas)


def affordable_jobs(files: Iterable[Path]) -> int:
    """One job for each core, or fewer if the memory would not let each hold the largest of these scans."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        return 1  # each would need memory on the GPU
    own = psutil.Process().memory_info().rss
    free = min([psutil.virtual_memory().available, *(limit - own for (limit,) in _limits("memory.max"))])
    return min(cores(), free // (_WORKER_BYTES + _BYTES_PER_BYTE * max(map(_unpacked_size, files), default=0)))


def _unpacked_size(scan: Path) -> int:
    with suppress(OSError):  # which is reported when the scan is read
        files = scan.rglob("*") if scan.is_dir() else [scan]
        return sum(file.stat().st_size * _PACKING.get(file.suffix.lower(), 1) for file in files)
    return 0


def _limits(name: str) -> Iterator[list[int]]:
    """The numbers in this file of each control group that holds the process, as a container's or a Slurm job's does."""
    with suppress(OSError):
        group = Path(_OWN_CGROUP.read_text().rpartition("::/")[2].strip())
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # "max" is no limit
                yield [int(word) for word in (_CGROUPS / folder / name).read_text().split()]
