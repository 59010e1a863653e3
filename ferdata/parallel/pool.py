"""This process's workers, which all its jobs share."""

import atexit
import json
import os
import subprocess
import sys
import threading
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from ferdata.parallel.worker import DROP, receive, send

_START = (
    "import json, signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "sys.path[:] = json.loads(sys.argv[1]); from ferdata.parallel.worker import main; main()"
)
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# glibc would otherwise map and unmap fresh pages for each large image.
_KEEP_PAGES = dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(32 << 20))

Reply = Future[tuple[bool, Any]]  # whether it went well, and the result


class Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, json.dumps([str(each) for each in sys.path])],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | _KEEP_PAGES,
        )
        self.is_alive = True
        self.waiting: deque[Reply] = deque()  # it answers in order
        self._dropped: deque[int] = deque()
        self._sending = threading.Lock()
        threading.Thread(target=self._listen, name="ferdata-worker", daemon=True).start()

    def ask(self, kind: int, job: int, payload: bytes) -> Reply:
        with self._sending:
            reply = self._send(kind, job, payload)
        self._send_drops()
        return reply

    def drop(self, job: int) -> None:
        """The garbage collector calls this, at any moment and in any thread, so it never waits."""
        self._dropped.append(job)
        if threading.current_thread().name != "ferdata-worker":
            self._send_drops()

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def disown(self) -> None:
        """In a forked child, whose copies of the pipes would keep the parent's worker alive."""
        self.is_alive, self._sending = False, threading.Lock()
        self._process.returncode = 0
        self._close_pipes()

    def _send(self, kind: int, job: int, payload: bytes) -> Reply:
        reply: Reply = Future()
        if not self.is_alive or self._process.stdin is None:
            reply.set_result((False, None))
            return reply
        self.waiting.append(reply)
        try:
            send(self._process.stdin, (kind, job, payload))
        except OSError:  # it has died, which `_listen` deals with
            pass
        except BaseException:  # Ctrl-C may have left half a message
            self._process.kill()
            raise
        return reply

    def _send_drops(self) -> None:
        if self._dropped and self._sending.acquire(blocking=False):
            try:
                while self._dropped:
                    self._send(DROP, self._dropped.popleft(), b"")
            finally:
                self._sending.release()

    def _listen(self) -> None:
        with suppress(Exception):
            while True:
                result = receive(self._process.stdout)
                self.waiting.popleft().set_result(result)
        self.stop()
        with self._sending:
            self.is_alive = False
            self._close_pipes()
        while self.waiting:
            self.waiting.popleft().set_result((False, None))

    def _close_pipes(self) -> None:
        for pipe in (self._process.stdin, self._process.stdout):
            if pipe:
                pipe.close()


class Pool:
    def __init__(self) -> None:
        self.seconds_on_threads = 0.0  # that all jobs have taken so far
        self._workers: list[Worker] = []
        self._starting = threading.Lock()

    def workers(self, count: int) -> list[Worker]:
        """Start them if need be. Fewer come back where the system refuses."""
        with self._starting, suppress(OSError):
            self._workers = [worker for worker in self._workers if worker.is_alive]
            while len(self._workers) < count:
                self._workers.append(Worker())
        return self._workers[:count]

    def stop(self) -> None:
        for worker in self._workers:
            worker.stop()

    def forget(self) -> None:
        for worker in self._workers:
            worker.disown()
        self.seconds_on_threads, self._workers, self._starting = 0, [], threading.Lock()


POOL = Pool()
atexit.register(POOL.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=POOL.forget)
