"""Memory for batches. Fresh pages cost more than filling them, so memory that nobody holds is used again."""

import math
import weakref
from collections import deque

import numpy as np

from ferdata.images import Pixels

_ALIGNMENT = 64  # TensorFlow and JAX copy an array that does not start at a multiple of this


class Buffers:
    def __init__(self, size: int, most: int, aligned: bool) -> None:
        self._size, self._offset = size, 0 if aligned else 1
        self._free: deque[memoryview] = deque(maxlen=most)

    def take(self, shape: tuple[int, ...]) -> Pixels:
        try:
            memory = self._free.pop()
        except IndexError:
            fresh = np.empty(self._size + _ALIGNMENT, np.uint8)
            memory = fresh[(self._offset - fresh.ctypes.data) % _ALIGNMENT :].data
        # Every view of `owner`, and every tensor made from one, keeps it alive.
        owner = np.frombuffer(memory, np.uint8, math.prod(shape))
        weakref.finalize(owner, self._free.append, memory).atexit = False
        return owner.reshape(shape)
