"""Decoded frames, kept so that no image is decoded twice."""

import math

from ferdata.images import Pixels
from ferdata.parallel import SharedMemory, spare_memory
from ferdata.store import Array

_SHARE_OF_MEMORY = 4  # a quarter of what is spare: there may be several loaders, and a model
_ALWAYS_FITS = 64 << 20


class FrameCache:
    """Threads and worker processes all fill it. It takes memory only as they do."""

    def __init__(self, count: int, shape: tuple[int, ...]) -> None:
        self._count, self._shape = count, shape
        self._memory = SharedMemory(count * math.prod(shape) + count + 1)

    @staticmethod
    def fits(count: int, shape: tuple[int, ...]) -> bool:
        size = count * math.prod(shape)
        return size < _ALWAYS_FITS or size < spare_memory() // _SHARE_OF_MEMORY

    @property
    def pixels(self) -> Pixels:
        return self._memory.bytes[: -self._count - 1].reshape(self._count, *self._shape)

    @property
    def is_filled(self) -> Array:
        return self._memory.bytes[-self._count - 1 : -1].view(bool)

    @property
    def is_on(self) -> bool:
        return bool(self._memory.bytes[-1])

    def keep(self, position: int, frame: Pixels) -> None:
        self._memory.write(position * frame.size, frame)
        self.is_filled[position] = True

    def turn_on(self) -> None:
        self._memory.bytes[-1] = 1
