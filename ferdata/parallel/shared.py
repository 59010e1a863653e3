"""Memory that worker processes write into.

It has no name in any file system. So the size of /dev/shm does not bound it, and the system frees
it with the last process that has it, even after a kill -9.
"""

import mmap
import os
import secrets
import sys
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

CAN_SHARE = hasattr(os, "memfd_create") or sys.platform == "win32"

_attached: weakref.WeakValueDictionary[str, SharedMemory] = weakref.WeakValueDictionary()


class SharedMemory:
    """Zeroed `bytes`, which take room only once they are written. It pickles as a reference."""

    def __init__(self, size: int, origin: tuple[str, str] | None = None) -> None:
        self._size = max(size, 1)
        self._name, self._path = origin or (f"ferdata-{secrets.token_hex(8)}", "")
        self._descriptor: int | None = None
        if sys.platform == "win32":
            memory = mmap.mmap(-1, self._size, self._name)
        elif CAN_SHARE:
            self._descriptor = self._open()
            memory = mmap.mmap(self._descriptor, self._size)
        else:
            memory = mmap.mmap(-1, self._size)
        self.bytes = np.frombuffer(memory, np.uint8)

    def __reduce__(self) -> tuple[Any, ...]:
        return _attach, (self._size, self._name, self._path)

    def write(self, start: int, values: NDArray[np.uint8]) -> None:
        """To pages that are still unused, this takes half the time of assigning to `bytes`."""
        if (
            self._descriptor is None
            or os.pwrite(self._descriptor, values.data, start) < values.size
        ):
            self.bytes[start : start + values.size] = values.ravel()

    def _open(self) -> int:
        descriptor = os.open(self._path, os.O_RDWR) if self._path else os.memfd_create(self._name)
        weakref.finalize(self, os.close, descriptor).atexit = False
        if not self._path:
            os.ftruncate(descriptor, self._size)
            self._path = f"/proc/{os.getpid()}/fd/{descriptor}"
        elif self._name not in os.readlink(f"/proc/self/fd/{descriptor}"):  # noqa: PTH115
            raise OSError("the memory is gone, and its number was given to another file")
        return descriptor


def _attach(size: int, name: str, path: str) -> SharedMemory:
    memory = _attached.get(name) or SharedMemory(size, (name, path))
    _attached[name] = memory
    return memory
