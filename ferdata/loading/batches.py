"""Epochs of batches."""

import os
import secrets
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import cached_property
from typing import Any

import numpy as np

from ferdata.errors import require_whole
from ferdata.loading.cache import FrameCache
from ferdata.loading.columns import Batch, BatchColumns
from ferdata.loading.options import LoadOptions
from ferdata.loading.pipeline import Pipeline, Request
from ferdata.loading.renderer import Renderer
from ferdata.loading.sampling import Sampler
from ferdata.store import Array, Rows
from ferdata.table import Table

_LABEL_ROWS_AT_ONCE = 1024


class Epochs:
    """Makes any epoch of a table's batches, and counts which comes next."""

    remade: tuple[str, ...] = ("renderer", "columns", "_cache", "_pipeline")  # after a pickle

    def __init__(self, table: Table, batch_size: int, options: LoadOptions) -> None:
        require_whole("The batch size", batch_size, 1)
        self.table, self.batch_size, self.options = table, batch_size, options
        self.seed = secrets.randbits(62) if options.seed is None else options.seed
        self.shard = options.shard
        self.next_epoch = options.epoch
        self.sampler = Sampler(table, options)
        self._passes = 0
        _ = self.columns, self._pipeline  # a mistake shows now, and not in the first epoch

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self.remade}

    def __len__(self) -> int:
        return -(-self.count // self.batch_size)

    @property
    def count(self) -> int:
        """The items in one epoch of this rank."""
        count = len(self.sampler.places(self.shard))
        return count - count % self.batch_size if self.options.drop_last else count

    @cached_property
    def renderer(self) -> Renderer | None:
        return Renderer.if_wanted(self.table, self.options)

    @cached_property
    def columns(self) -> BatchColumns:
        return BatchColumns(self.table, self.options, self.renderer)

    def next(self, skip: int = 0) -> Iterator[Batch]:
        """The next epoch, without its first `skip` batches.

        Among ranks, it counts as run only from its second batch or its end, so that a look at one
        batch on one rank leaves them in step.
        """
        epoch = self.next_epoch
        if self.shard[1] == 1:
            self.next_epoch += 1
        return self._counted(epoch, skip)

    def load(self, items: Iterable[Request]) -> Generator[Batch]:
        """A batch for each request of items and keys, made ahead of its use."""
        if self._cache and (self._passes or self.options.reorders or self.options.cache):
            self._cache.turn_on()  # a single pass in order, as for a test, would gain nothing
        self._passes += 1
        requests = (self._by_frame(*each) for each in items)
        with closing(self._blocks(requests)) as blocks:
            for block in blocks:
                yield {name: self._by_item(values) for name, values in block.items()}

    def _counted(self, epoch: int, skip: int) -> Iterator[Batch]:
        done = skip
        while done < len(self):
            process = os.getpid()
            with closing(self._batches(epoch, done)) as batches:
                for batch in batches:
                    done += 1
                    if done == skip + 2 and self.next_epoch == epoch:
                        self.next_epoch += 1
                    yield batch
                    if os.getpid() != process:  # a fork copies neither threads nor workers
                        break
        if done < skip + 2 and self.next_epoch == epoch:
            self.next_epoch += 1

    def _batches(self, epoch: int, first: int) -> Generator[Batch]:
        items, keys = self.sampler.epoch(self.seed, epoch, self.shard)
        items, keys, size = items[: self.count], keys[: self.count], self.batch_size
        step = self._items_at_once
        starts = range(first * size, self.count, step)
        blocks = self.load((items[at : at + step], keys[at : at + step]) for at in starts)
        with closing(blocks):
            for at, block in zip(starts, blocks, strict=True):
                for start in range(0, min(step, self.count - at), size):
                    yield {name: values[start : start + size] for name, values in block.items()}

    def _blocks(self, requests: Iterable[Request]) -> Generator[Batch]:
        if not self._pipeline:
            yield from (self.columns.load(*request) for request in requests)
            return
        with closing(self._pipeline.run(requests)) as blocks:
            for request, images, matrices in blocks:
                yield {"image": images} | self.columns.load(*request, matrices)

    @cached_property
    def _cache(self) -> FrameCache | None:
        if not self.renderer or self.options.cache is False:
            return None
        return self.renderer.frames.use_cache(even_if_large=bool(self.options.cache))

    @cached_property
    def _pipeline(self) -> Pipeline | None:
        return self._make_pipeline(frames_only=False)

    def _make_pipeline(self, frames_only: bool) -> Pipeline | None:
        if not self.renderer or not self.sampler.items.size:
            return None
        _ = self._cache  # before any worker gets its copy of the renderer
        batch, total = self.batch_size * self._frames_in_item, self.sampler.items.size
        return Pipeline(self.renderer, self.options, batch, total, frames_only)

    @property
    def _items_at_once(self) -> int:
        if self._pipeline:
            return self._pipeline.block // self._frames_in_item
        return self.batch_size * max(_LABEL_ROWS_AT_ONCE // self.batch_size, 1)

    @property
    def _frames_in_item(self) -> int:
        return self.options.clip or 1

    def _by_frame(self, items: Rows, keys: Array) -> Request:
        """All frames of a clip share one draw."""
        return items.ravel(), np.repeat(keys, self._frames_in_item)

    def _by_item(self, values: Any) -> Any:
        if not self.options.clip:
            return values
        return values.reshape(-1, self.options.clip, *values.shape[1:])


class Batches:
    """An iterable of batches. Each loop over it is the next epoch, and `len` is the batches in one.

    `next(batches)` starts an epoch too, and a loop after it goes on with that one.
    """

    def __init__(self, epochs: Epochs) -> None:
        self._epochs = epochs
        self._started: Iterator[Batch] | None = None
        self._taken = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Batches, (self._epochs,)

    def __len__(self) -> int:
        return len(self._epochs)

    def __iter__(self) -> Iterator[Batch]:
        started, self._started = self._started, None
        # One rank that went on after a look would have a batch fewer than the others.
        was_a_look = self._taken == 1 and self._epochs.shard[1] > 1
        if started is None or was_a_look or self._taken == len(self):
            return self._epochs.next()
        return started

    def __next__(self) -> Batch:
        if self._started is None:
            self._started, self._taken = self._epochs.next(), 0
        try:
            batch = next(self._started)
        except BaseException:
            self._started = None
            raise
        self._taken += 1
        return batch

    @property
    def epoch(self) -> int:
        """The one that the next loop runs. Set it to resume."""
        return self._epochs.next_epoch

    @epoch.setter
    def epoch(self, epoch: int) -> None:
        require_whole("epoch", epoch, 0)
        self._epochs.next_epoch, self._started = epoch, None

    @property
    def seed(self) -> int:
        """The one given, or else the one that was drawn. Give it to repeat the run."""
        return self._epochs.seed
