"""Epochs of batches, made ahead on threads."""

from collections.abc import Iterator
from contextlib import closing
from copy import copy
from itertools import islice
from math import prod

import numpy as np

from ferdata.dataset.buffers import Buffers
from ferdata.dataset.loader import FRACTIONS, Batch, Loads
from ferdata.dataset.options import Loading, require_whole
from ferdata.dataset.sampling import Sampler
from ferdata.errors import SizeError
from ferdata.images import Pixels
from ferdata.randomness import RandomGenerator
from ferdata.store import Array, Rows
from ferdata.work import threaded

_Task = tuple[
    Pixels | None, slice, Rows, Array
]  # a block's images, a piece of them, its positions and chances

# A block is whole batches, and enough of them that handing it to a thread costs little.
_BLOCK_BYTES, _BLOCK_SAMPLES = 4 << 20, 1024
_BLOCKS_AHEAD, _SPARE_BUFFERS = 2, 4


def common_shape(shapes: Array) -> tuple[int, ...]:
    if not shapes.size:
        return ()
    if (
        shapes.strides[0]
        and (odd := (shapes[:, 0] != shapes[0, 0]) | (shapes[:, 1] != shapes[0, 1])).any()
    ):
        sizes = ", ".join(
            f"{width}x{height}" for height, width, _ in (shapes[0], shapes[odd.argmax()])
        )
        raise SizeError(
            f"The images have mixed sizes ({sizes}), and cannot share an array. Give a size, such as size=224."
        )
    return tuple(shapes[0].tolist())


class Batches:
    """An iterable of batches. Each loop over it is the next epoch, and `len` is the batches in one."""

    def __init__(
        self, loader: Loads, items: Rows, codes: Array | None, size: int, options: Loading
    ) -> None:
        """`items` holds a position for each sample, or a row of them for each clip; `codes` their classes."""
        require_whole("The batch size", size or 0, 1)
        self._loader, self._items, self._size, self._options = loader, items, size, options
        self.epoch = options.epoch  # that the next loop runs
        self._sampler = Sampler(len(items), codes, options)
        self._count = self._sampler.size - (self._sampler.size % size if options.drop_last else 0)
        self._shape = common_shape(loader.shapes)
        each = prod(items.shape[1:] + self._shape)
        self._block = size * max(min(_BLOCK_BYTES // each, _BLOCK_SAMPLES) // size, 1)
        self._threads = loader.threads if options.threads is None else options.threads
        self._pieces = max(min(self._block * each // _BLOCK_BYTES, self._threads), 1)
        # Alignment spares TensorFlow and JAX a copy, but costs the JPEG decoder as much where it writes in place.
        self._buffers = Buffers(
            min(self._block, self._count) * each, _SPARE_BUFFERS, not loader.decodes_in_place
        )
        self._running: Iterator[Batch] | None = None

    def __len__(self) -> int:
        return -(-self._count // self._size)

    def __iter__(self) -> Iterator[Batch]:
        self.epoch += 1
        return self._run(self.epoch - 1)

    def __next__(self) -> Batch:
        """The batches of one epoch, for code that wants an iterator."""
        # On a copy, so that no cycle keeps the threads alive once this object is dropped.
        self._running = self._running or iter(copy(self))
        return next(self._running)

    def _run(self, epoch: int) -> Iterator[Batch]:
        seed, rank = self._options.seed, self._options.shard[0]
        order, chance = (
            self._sampler.order(RandomGenerator(seed, epoch))[: self._count],
            RandomGenerator(seed, epoch, rank),
        )
        parts = [order[start : start + self._block] for start in range(0, len(order), self._block)]
        tasks = (task for part in parts for task in self._tasks(self._items[part], chance))
        with closing(
            threaded(self._load, tasks, self._threads, _BLOCKS_AHEAD * self._pieces)
        ) as done:
            for part in parts:
                images, pieces = zip(
                    *islice(done, min(self._pieces, self._items[part].size)), strict=True
                )
                block = {} if images[0] is None else {"image": images[0]}
                block |= {
                    name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]
                }
                shape = (len(part), *self._items.shape[1:])
                block = {
                    name: values.reshape(shape + values.shape[1:]) for name, values in block.items()
                }
                for start in range(0, len(part), self._size):
                    yield {
                        name: values[start : start + self._size] for name, values in block.items()
                    }

    def _tasks(self, items: Rows, chance: RandomGenerator) -> Iterator[_Task]:
        """A large block is shared among the threads, so that the first batch comes soon and few are held."""
        positions, chances = (
            items.ravel(),
            np.repeat(chance.fractions(len(items), FRACTIONS), items[0].size, axis=0),
        )
        images = self._buffers.take((items.size, *self._shape)) if self._shape else None
        pieces = min(self._pieces, items.size)
        for piece in range(pieces):
            own = slice(items.size * piece // pieces, items.size * (piece + 1) // pieces)
            yield images, own, positions[own], chances[own]

    def _load(self, task: _Task) -> tuple[Pixels | None, Batch]:
        images, own, positions, chances = task
        return images, self._loader.load(
            positions, None if images is None else images[own], chances
        )
