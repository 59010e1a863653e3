"""This process's share of the machine."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

_MOST_CORES = 32
# Set by torchrun and Accelerate, by Open MPI, and by Slurm's srun.
_RANK_COUNTS = ("LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE")
_CGROUPS = Path("/sys/fs/cgroup")


def cores() -> int:
    """Those that it may use, which in a container or on a cluster is fewer than there are."""
    allowed = machine = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        allowed = len(os.sched_getaffinity(0))
    for quota, period in _cgroup_numbers("cpu.max", count=2):
        machine = min(machine, -(-quota // period))
    if "SLURM_STEP_TASKS_PER_NODE" not in os.environ or "LOCAL_WORLD_SIZE" in os.environ:
        machine = min(machine, allowed)  # unless Slurm gave each rank cores of its own
    return max(min(allowed, machine // local_ranks(), _MOST_CORES), 1)


def spare_memory() -> int:
    """The bytes that it could take without pressing on anything else."""
    import psutil

    available = int(psutil.virtual_memory().available)
    for name in ("memory.max", "memory.limit_in_bytes"):
        for (limit,) in _cgroup_numbers(name, count=1):
            available = min(available, limit - psutil.Process().memory_info().rss)
    return max(available, 0) // local_ranks()


def local_ranks() -> int:
    """How many training processes share this machine."""
    for name in _RANK_COUNTS:
        if count := re.match(r"[1-9]\d*", os.environ.get(name, "")):
            return int(count[0])
    # Lightning and torch.multiprocessing.spawn set none of those.
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        ranks = int(distributed.get_world_size())
        return min(ranks, sys.modules["torch"].cuda.device_count() or ranks)
    return 1


def _cgroup_numbers(name: str, count: int) -> list[list[int]]:
    """A limit of each Linux control group that the process lies in, where one is set."""
    limits = []
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            if controller in ("", name.partition(".")[0]):
                for folder in (Path(group), *Path(group).parents):
                    with suppress(OSError, ValueError):  # there is none, or it says "max"
                        text = (_CGROUPS / controller / folder.relative_to("/") / name).read_text()
                        limits.append([int(word) for word in text.split()[:count]])
    return limits
