"""Epochs whose batches are made on a device, or copied there while the model works."""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from functools import cached_property
from typing import Any

import numpy as np
import torch

from ferdata.bridges.torch.tensors import as_tensor, to_device
from ferdata.bridges.torch.with_torch import TorchPainter
from ferdata.loading import Epochs, LoadOptions, Renderer
from ferdata.loading.pipeline import Pipeline, Request
from ferdata.parallel import spare_memory, threaded
from ferdata.store import Array
from ferdata.table import Table

_SHARE_OF_FREE_MEMORY = 2  # half of what is free once the model has had an epoch to take its own
# Starting a GPU's work on one batch takes longer than the work, so several share a start.
_BLOCK_VALUES = 80_000_000  # 512 images of 224 x 224 x 3
_BYTES_FOR_A_VALUE = 64  # as float32 through each step, with blocks made ahead

_Block = tuple[Request, Array | None, Array | None]  # with any images, and the matrices they had


class DeviceEpochs(Epochs):
    """The first epoch streams. From the second, the frames stay on the device if they fit.

    Args:
        augments_there: Whether torch applies the recipe; otherwise OpenCV does, before the copy.
    """

    remade = (*Epochs.remade, "device", "_stream", "_painter", "_resident", "_batches_at_once")

    def __init__(
        self,
        table: Table,
        batch_size: int,
        options: LoadOptions,
        device: torch.device,
        augments_there: bool,
    ) -> None:
        self._asked_device, self._augments_there = device, augments_there
        self._served = 0
        super().__init__(table, batch_size, options)

    @cached_property
    def device(self) -> torch.device:
        """Plain "cuda" is the GPU in use at the first batch: a trainer sets each rank's late."""
        return torch.empty(0, device=self._asked_device).device

    @property
    def is_resident(self) -> bool:
        return vars(self).get("_resident") is not None

    @property
    def _items_at_once(self) -> int:
        return self.batch_size * (self._batches_at_once if self.is_resident else 1)

    @cached_property
    def _batches_at_once(self) -> int:
        values = self.renderer.example().size if self.renderer else 1
        block = min(_BLOCK_VALUES, self._spare_bytes() // _BYTES_FOR_A_VALUE)
        return max(block // (values * self._frames_in_item * self.batch_size), 1)

    @cached_property
    def _pipeline(self) -> Pipeline | None:
        return self._make_pipeline(frames_only=self._augments_there)

    @cached_property
    def _stream(self) -> Any:
        return torch.cuda.Stream(self.device) if self.device.type == "cuda" else None  # type: ignore[no-untyped-call, unused-ignore]

    @cached_property
    def _painter(self) -> TorchPainter:
        return TorchPainter(self.device)

    def _own_stream(self) -> AbstractContextManager[Any]:
        return torch.cuda.stream(self._stream) if self._stream else nullcontext()

    def _blocks(self, requests: Iterable[Request]) -> Generator[dict[str, Any]]:
        threads = 0 if self.options.threads == 0 else 1
        _ = self._stream  # in this thread, whose GPU is the model's
        with (
            closing(self._from_host(requests)) as blocks,
            closing(threaded(self._on_device, blocks, threads)) as batches,
        ):
            for batch, ready in batches:
                if ready is not None:
                    model_stream = torch.cuda.current_stream(self.device)
                    model_stream.wait_event(ready)
                    for values in batch.values():
                        if isinstance(values, torch.Tensor):  # not to be reused while it is read
                            values.record_stream(model_stream)
                self._served += 1
                yield batch

    def _from_host(self, requests: Iterable[Request]) -> Generator[_Block]:
        has_had_an_epoch = self._served >= len(self)
        if self._pipeline is None or (has_had_an_epoch and self._resident is not None):
            yield from ((request, None, None) for request in requests)
        else:
            yield from self._pipeline.run(requests)

    def _on_device(self, block: _Block) -> tuple[dict[str, Any], Any]:
        """Queue a batch's work beside the model's. Return it, and the event that ends that work."""
        (positions, keys), _, matrices = block
        batch: dict[str, Any] = {}
        with self._own_stream():
            if self.renderer:
                batch["image"], matrices = self._images(self.renderer, block)
            for name, values in self.columns.load(positions, keys, matrices).items():
                is_text = values.dtype.kind == "U"
                batch[name] = values if is_text else to_device(as_tensor(name, values), self.device)
            return batch, self._stream.record_event() if self._stream else None

    def _images(self, renderer: Renderer, block: _Block) -> tuple[torch.Tensor, Array | None]:
        (positions, keys), images, matrices = block
        if images is not None:
            pixels = to_device(torch.from_numpy(images), self.device)
        elif self._resident is not None:
            pixels = self._resident[to_device(torch.from_numpy(positions), self.device)]
        if not self._augments_there or renderer.outline is None:
            return pixels.movedim(-1, -3), matrices
        draws = renderer.draw(positions, keys)
        frames = renderer.frames.sizes[positions]
        painted = self._painter.paint(pixels, draws, frames, renderer.channels)
        return painted, draws.matrix if renderer.outline.moves else None

    @cached_property
    def _resident(self) -> torch.Tensor | None:
        """All the frames on the device, or None where they do not fit."""
        pipeline, renderer = self._pipeline, self.renderer
        if not (pipeline and renderer and self._augments_there) or self.options.cache is False:
            return None
        count, shape = len(self.table), renderer.frames.require_shape()
        if count * math.prod(shape) > self._spare_bytes():
            return None
        # On the model's stream, torch would cut the frames out of a block that the model reuses.
        with suppress(torch.cuda.OutOfMemoryError), self._own_stream():
            frames = torch.empty((count, *shape), dtype=torch.uint8, device=self.device)
            for (positions, _), images, _ in pipeline.run(_in_order(count, pipeline.block)):
                frames[positions[0] : positions[-1] + 1] = torch.from_numpy(images)
            return frames
        return None

    def _spare_bytes(self) -> int:
        if self.device.type != "cuda":  # other devices share the machine's memory
            return spare_memory() // _SHARE_OF_FREE_MEMORY
        free, _ = torch.cuda.mem_get_info(self.device)
        # A model will want again what it has handed back with `empty_cache`.
        peak = torch.cuda.max_memory_allocated(self.device)
        handed_back = max(peak - torch.cuda.memory_reserved(self.device), 0)
        return int(free - handed_back) // _SHARE_OF_FREE_MEMORY


def _in_order(count: int, step: int) -> Iterator[Request]:
    for start in range(0, count, step):
        positions = np.arange(start, min(start + step, count))
        yield positions, np.zeros(len(positions), np.uint64)
