"""Memory for batches. Fresh pages cost more than filling them, so what nobody holds is reused."""

import math
import os
import weakref
from collections import deque
from dataclasses import dataclass

import numpy as np

from ferdata.parallel import SharedMemory
from ferdata.store import Array

_ALIGNMENT = 64  # TensorFlow and JAX copy an array that does not start at a multiple of this
_all: weakref.WeakSet[Buffers] = weakref.WeakSet()


@dataclass(frozen=True)
class Place:
    """Where some images go. It pickles as a reference to shared memory."""

    memory: SharedMemory | Array
    start: int

    def array(self, shape: tuple[int, ...], dtype: np.dtype[np.generic]) -> Array:
        memory = self.memory.bytes if isinstance(self.memory, SharedMemory) else self.memory
        return np.frombuffer(memory.data, dtype, math.prod(shape), self.start)


class Buffers:
    """Equal slots in one stretch of memory. When all are held, a stretch twice as long follows."""

    def __init__(self, slots: int, *, shared: bool, aligned: bool) -> None:
        self._slot_bytes = 0
        self._slots, self._shared, self._offset = slots, shared, 0 if aligned else 1
        self._free: deque[Place] = deque()
        self._is_started = False
        _all.add(self)

    def take(self, shape: tuple[int, ...], dtype: np.dtype[np.generic]) -> tuple[Array, Place]:
        needed = (math.prod(shape) * dtype.itemsize // _ALIGNMENT + 2) * _ALIGNMENT
        if needed > self._slot_bytes:
            self._slot_bytes = needed
            self.start_afresh()
        if not self._free:
            self._allocate()
        place = self._free.pop()
        # Every view of `owner`, and every tensor made from one, keeps it alive.
        owner = place.array(shape, dtype)
        weakref.finalize(owner, self._free.append, place).atexit = False
        return owner.reshape(shape), place

    def start_afresh(self) -> None:
        """Never write to the slots so far again."""
        self._free, self._is_started = deque(), False

    def _allocate(self) -> None:
        if self._is_started:
            self._slots *= 2
        size = self._slots * self._slot_bytes
        memory = SharedMemory(size) if self._shared else np.empty(size, np.uint8)
        address = (memory.bytes if isinstance(memory, SharedMemory) else memory).ctypes.data
        first = -address % _ALIGNMENT + self._offset
        starts = range(first, size, self._slot_bytes)
        self._free = deque(Place(memory, start) for start in reversed(starts))
        self._is_started = True


def _after_fork() -> None:
    """Both processes see shared memory, and either may be keeping a batch that lies in it."""
    for buffers in list(_all):
        buffers.start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_parent=_after_fork, after_in_child=_after_fork)
