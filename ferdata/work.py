"""Long work: progress bars and threads."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")
R = TypeVar("R")


def progress(
    label: str, total: int | None = None, unit: str = " files", delay: float = 0.5
) -> "tqdm[Any]":
    """A bar on stderr that appears only if the work takes a while. TQDM_DISABLE=1 hides it."""
    interval = 0.1 if sys.stderr and sys.stderr.isatty() else 5  # a log file wants few lines
    return tqdm(
        desc=label,
        total=total,
        unit=unit,
        unit_scale=True,
        delay=delay,
        mininterval=interval,
        leave=False,
    )


def cores() -> int:
    """The cores that this process may use, which on a cluster is fewer than the machine has; up to 16."""
    return min(
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1,
        16,
    )


def threaded(
    function: Callable[[T], R], items: Iterable[T], threads: int | None = None, ahead: int = 0
) -> Generator[R, None, None]:
    """`map` on threads: results come in order, and only a few items, or `ahead`, are taken early."""
    threads = cores() if threads is None else threads
    if threads == 0:
        yield from map(function, items)
        return
    # Freeing one large block tells glibc to keep smaller ones for reuse, and not to map fresh pages for each.
    bytes(16 << 20)
    pool = ThreadPoolExecutor(threads, thread_name_prefix="ferdata")
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > max(threads + 1, ahead):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
