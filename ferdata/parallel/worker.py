"""A worker process. It takes messages on its standard input, and ends when that closes.

It starts from this module, never from the user's script, which therefore needs no `__main__`
guard. When its parent is killed the input closes too, so no worker is left behind.
"""

import os
import pickle
import sys
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import IO, Any

INSTALL, RUN, DROP = range(3)


def send(stream: IO[bytes], message: object) -> None:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    view = memoryview(len(data).to_bytes(8) + data)
    while view:  # the streams have no buffer, which a fork would copy
        view = view[stream.write(view) :]


def receive(stream: Any) -> Any:
    return pickle.loads(_read(stream, int.from_bytes(_read(stream, 8))))


def _read(stream: Any, size: int) -> bytearray:
    data = bytearray(size)
    view = memoryview(data)
    while view:
        if not (count := stream.readinto(view)):
            raise EOFError
        view = view[count:]
    return data


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # what a user's transform prints must not pass for a reply
    import cv2

    cv2.setNumThreads(0)  # there is a worker for each core already
    messages: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(messages,), daemon=True).start()
    functions: dict[int, Callable[..., Any]] = {}
    latest: dict[int, Any] = {}  # keeps each job's shared memory mapped from one task to the next
    while True:
        kind, job, payload = messages.get()
        try:
            result = None
            if kind == INSTALL:
                functions[job] = pickle.loads(payload)
            elif kind == RUN:
                latest[job] = pickle.loads(payload)
                result = functions[job](latest[job])
            else:
                functions.pop(job, None)
                latest.pop(job, None)
            send(replies, (True, result))
        except BrokenPipeError:
            os._exit(0)
        except Exception:  # the parent does the task itself, and meets the error with its context
            send(replies, (False, None))


def _listen(messages: SimpleQueue[Any]) -> None:
    requests = os.fdopen(os.dup(0), "rb", buffering=0)
    try:
        while True:
            messages.put(receive(requests))
    finally:
        sys.stderr.flush()
        os._exit(0)
