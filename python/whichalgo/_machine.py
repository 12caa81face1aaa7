"""How much of this machine a fit may use."""

import contextlib
import functools
import math
import numbers
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import joblib
from threadpoolctl import ThreadpoolController

from ._errors import InputError


@dataclass(frozen=True)
class _MemoryFiles:
    """Where one version of Linux's control groups keeps its accounts."""

    mount: str
    limits: tuple[str, ...]
    usage: str
    cached: tuple[str, ...]
    """The entries of `memory.stat` for cached files, which count as used but give way."""


_VERSION_1 = _MemoryFiles(
    "sys/fs/cgroup/memory",
    ("memory.limit_in_bytes",),
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)
_VERSION_2 = _MemoryFiles(
    "sys/fs/cgroup", ("memory.max", "memory.high"), "memory.current", ("active_file", "inactive_file")
)


def free_in_container(root: Path = Path("/")) -> float:
    """The bytes left under the tightest limit of this process's control groups, or infinity."""
    free = math.inf
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        files = _VERSION_1 if controllers else _VERSION_2
        own = Path(group.lstrip("/"))
        # A limit may be on any ancestor, and a container often sees its own group as the topmost.
        for folder in (own, *own.parents):
            free = min([free, *_free_under_limits(root / files.mount / folder, files)])
    return max(free, 0)


def _free_under_limits(folder: Path, files: _MemoryFiles) -> Iterator[int]:
    statistics = dict(line.split() for line in _text(folder / "memory.stat").splitlines())
    cached = sum(int(statistics.get(name, 0)) for name in files.cached)
    used = max(int(_text(folder / files.usage) or 0) - cached, 0)
    for name in files.limits:
        if (limit := _text(folder / name)).isdigit():
            yield int(limit) - used


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text().strip()
    return ""


def local_jobs(n_jobs: int | None) -> int:
    """The processes that `n_jobs` means here. joblib would count the cores of a Dask cluster instead."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise InputError(f"n_jobs is {n_jobs!r}; give a number of processes, or -1 for all cores")
    return int(n_jobs) if n_jobs > 0 else max(int(joblib.cpu_count() + 1 + n_jobs), 1)


def allowed_threads() -> int:
    """The physical cores, or fewer where `OMP_NUM_THREADS` or threadpoolctl says so."""
    limits = [pool["num_threads"] for pool in _openmp().info()]
    # OpenMP reads the variable only when it loads. Further numbers are for nested regions.
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if outermost.isdigit() and int(outermost) > 0:
        limits.append(int(outermost))
    return int(min([joblib.cpu_count(only_physical_cores=True), *limits]))


@functools.cache
def _openmp() -> ThreadpoolController:
    """Finding the libraries would take longer than predicting a row. scikit-learn's is loaded by now."""
    return ThreadpoolController().select(user_api="openmp")
