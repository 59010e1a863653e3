"""Rendering blocks of images ahead of their use, on all the cores."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

import numpy as np

from ferdata.loading.buffers import Buffers, Place
from ferdata.loading.options import LoadOptions
from ferdata.loading.renderer import Renderer
from ferdata.parallel import Job, cores
from ferdata.store import Array, Rows

Request = tuple[Rows, Array]  # positions, and the key of each one's random numbers

# A block is whole batches, and enough of them that handing it over costs little.
_BLOCK_BYTES, _BLOCK_SAMPLES = 8 << 20, 1024
_COPYING_THREADS = 8  # they saturate the memory
_SPARE_SLOTS = 3


@dataclass(frozen=True)
class _Task:
    """A piece of a block."""

    place: Place
    positions: Rows
    keys: Array


@dataclass(frozen=True)
class _Work:
    """What a thread or a worker runs."""

    renderer: Renderer
    shape: tuple[int, ...]
    dtype: np.dtype[np.generic]
    frames_only: bool

    def __call__(self, task: _Task) -> Array | None:
        shape = (len(task.positions), *self.shape)
        images = task.place.array(shape, self.dtype).reshape(shape)
        if self.frames_only:
            self.renderer.frames.fill(task.positions, images)
            return None
        return self.renderer.render(task.positions, task.keys, images)


class Pipeline:
    """With `frames_only`, the recipe is left to the caller, who has a quicker device for it.

    Attributes:
        block: How many samples to ask for at once; a multiple of `batch`.
    """

    def __init__(
        self, renderer: Renderer, options: LoadOptions, batch: int, total: int, frames_only: bool
    ) -> None:
        frames, frames_only = renderer.frames, frames_only or renderer.only_frames
        example = np.empty(frames.require_shape(), np.uint8) if frames_only else renderer.example()
        self._work = _Work(renderer, example.shape, example.dtype, frames_only)
        self._image_bytes = example.nbytes
        pixels = max(example.size, 1)
        self.block = batch * max(min(_BLOCK_BYTES // pixels, _BLOCK_SAMPLES) // batch, 1)

        only_copies = frames_only and frames.stored_array is not None
        workers = options.threads
        if workers is None:
            workers = min(cores(), _COPYING_THREADS) if only_copies else cores()
        self._job = _job(self._work, workers, only_copies, options.transform)
        self._has_own_transform = options.transform is not None
        # A large block is shared out, so that the first batch comes soon and few are held.
        self._piece = max(_BLOCK_BYTES // max(pixels, frames.source_bytes), 1)
        self._ahead = 2 * workers
        samples = min(self.block, total)
        slots = min(self._ahead // self._pieces(samples) + _SPARE_SLOTS, -(-total // samples) + 1)
        # Alignment spares TensorFlow and JAX a copy, but costs the JPEG decoder as much.
        aligned = not (frames_only and frames.decodes_in_place)
        self._buffers = Buffers(slots, shared=self._job.may_move, aligned=aligned)

    def run(self, requests: Iterable[Request]) -> Generator[tuple[Request, Array, Array | None]]:
        """Each request, its images, and the matrices that its geometry must follow."""
        started: deque[tuple[Request, Array, int]] = deque()
        if self._has_own_transform:  # people change its strength from epoch to epoch
            self._job.send_again()

        def tasks() -> Iterator[_Task]:
            for positions, keys in requests:
                shape = (len(positions), *self._work.shape)
                images, place = self._buffers.take(shape, self._work.dtype)
                pieces = self._pieces(len(positions))
                started.append(((positions, keys), images, pieces))
                edges = [len(positions) * piece // pieces for piece in range(pieces + 1)]
                for first, end in pairwise(edges):
                    own = Place(place.memory, place.start + first * self._image_bytes)
                    yield _Task(own, positions[first:end], keys[first:end])

        # Closing waits for the tasks under way, so `started` holds their memory until then.
        with closing(self._job.map(tasks(), self._ahead)) as results:
            for first in results:
                request, images, pieces = started[0]
                parts: list[Any] = [first, *islice(results, pieces - 1)]
                started.popleft()
                yield request, images, None if first is None else np.concatenate(parts)

    def _pieces(self, samples: int) -> int:
        return max(min(round(samples / self._piece), self._job.workers, samples), 1)


def _job(
    work: _Work, workers: int, only_copies: bool, transform: Callable[..., object] | None
) -> Job[_Task, Array | None]:
    if only_copies:  # one native call for a whole piece
        return Job(work, workers, threads=workers, processes=False)
    if transform:  # a user's function need not be safe on several threads
        return Job(work, workers, threads=1)
    return Job(work, workers)
