"""A function over many items, in order, on all the cores."""

import io
import itertools
import os
import random
import sys
import time
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import cloudpickle
import numpy as np

from ferdata.parallel.machine import cores
from ferdata.parallel.pool import POOL, Reply, Worker
from ferdata.parallel.shared import CAN_SHARE
from ferdata.parallel.worker import INSTALL, RUN

SECONDS_BEFORE_STARTING = 0.75  # of all jobs on threads: about twice what starting workers takes
SECONDS_BEFORE_INSTALLING = 0.03  # of one job: about what handing it to running workers takes
_MOST_THREADS = 4  # more only queue for the interpreter, where the calls on each image are short
_numbers = itertools.count()


def threaded[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Generator[Result]:
    """`map` on threads alone, for work that spends its time in a few long native calls."""
    workers = cores() if threads is None else threads
    return Job(function, workers, threads=workers, processes=False).map(items)


class Job[Item, Result]:
    """Runs on threads at first, so that small jobs start at once, and moves to worker processes.

    Whatever fails in a worker is done again here, where an error has its context. A function that
    cannot be pickled stays on threads.

    Args:
        workers: How many cores to use; 0 works in the caller's thread.
        threads: The most threads that may run the function at once.
        processes: Whether moving is worth what it costs to send the items and their results.
    """

    def __init__(
        self,
        function: Callable[[Item], Result],
        workers: int,
        *,
        threads: int = _MOST_THREADS,
        processes: bool = True,
    ) -> None:
        self._function, self.workers, self._threads = function, workers, min(workers, threads)
        can_start = CAN_SHARE and bool(sys.executable) and not getattr(sys, "frozen", False)
        self.may_move = processes and workers > 1 and can_start
        self._number, self._seconds = next(_numbers), 0.0
        self._installed: dict[Worker, Reply] = {}

    def map(self, items: Iterable[Item], ahead: int = 0) -> Generator[Result]:
        """Results come in order, and only a few items, or `ahead`, are taken early."""
        if self.workers == 0:
            yield from map(self._function, items)
            return
        threads = ThreadPoolExecutor(self._threads, thread_name_prefix="ferdata-thread")
        pending: deque[tuple[Item, Reply]] = deque()
        process = os.getpid()
        try:
            for item in items:
                pending.append((item, self._submit(item, threads)))
                if len(pending) > max(self.workers + 1, ahead):
                    yield self._next_result(pending)
            while pending:
                yield self._next_result(pending)
        finally:
            if process == os.getpid() and not sys.is_finalizing():  # or nobody would answer
                threads.shutdown(cancel_futures=True)
                wait([reply for _, reply in pending if not reply.cancelled()])

    def send_again(self) -> None:
        """Give the workers the function as it is now, in case it has been changed."""
        if self._installed:
            self._install()
            wait(self._installed.values())

    def ready_workers(self) -> list[Worker]:
        return [
            worker
            for worker, reply in self._installed.items()
            if worker.is_alive and reply.done() and reply.result()[0]
        ]

    def _submit(self, item: Item, threads: ThreadPoolExecutor) -> Reply:
        if self.may_move and self._seconds >= SECONDS_BEFORE_INSTALLING:
            self._move()
        ready = self.ready_workers()
        if not ready or 2 * len(ready) <= len(self._installed):  # most are still starting
            return threads.submit(self._run_here, item)
        least_busy = min(ready, key=lambda worker: len(worker.waiting))
        return least_busy.ask(RUN, self._number, _pickled(item))

    def _next_result(self, pending: deque[tuple[Item, Reply]]) -> Result:
        went_well, result = pending[0][1].result()
        item, _ = pending.popleft()
        return result if went_well else self._function(item)

    def _run_here(self, item: Item) -> tuple[bool, Result]:
        start = time.perf_counter()
        result = self._function(item)
        if self.may_move:
            share = (time.perf_counter() - start) / self._threads
            self._seconds += share
            POOL.seconds_on_threads += share
        return True, result

    def _move(self) -> None:
        if POOL.seconds_on_threads >= SECONDS_BEFORE_STARTING:
            self.may_move = False
            self._install()

    def _install(self) -> None:
        earlier, self._installed = self._installed, {}
        try:
            payload = _pickled(self._function)
        except Exception:  # a user's transform may hold anything
            return
        for worker in POOL.workers(self.workers):
            self._installed[worker] = worker.ask(INSTALL, self._number, payload)
            if worker not in earlier:
                weakref.finalize(self, worker.drop, self._number).atexit = False


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, item: Any) -> Any:
        # Copies of a random generator would give every worker the same numbers.
        if isinstance(item, np.random.Generator):
            return np.random.default_rng, ()
        if type(item) in (random.Random, np.random.RandomState):
            return type(item), ()
        return super().reducer_override(item)


def _pickled(value: object) -> bytes:
    _Pickler(data := io.BytesIO(), protocol=5).dump(value)
    return data.getvalue()
