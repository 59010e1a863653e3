"""One sample at a time, for `torch.utils.data.DataLoader`."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from ferdata.augment import Transform
from ferdata.augment.recipe import Normalise
from ferdata.bridges.labels import require_labelled
from ferdata.bridges.torch.tensors import as_tensor, drawn_seed
from ferdata.dataset import DatasetLike, as_dataset
from ferdata.dataset.indexing import positions_of
from ferdata.images import to_pillow
from ferdata.loading import BatchColumns, LoadOptions, Renderer
from ferdata.randomness import RandomGenerator
from ferdata.store import Array


class Dataset(torch.utils.data.Dataset[dict[str, Any]]):  # type: ignore[misc, unused-ignore]
    """Samples as dicts, for a DataLoader under any start method. `Loader` is much quicker.

    Args:
        data: A dataset, a view or a path.
        transform: Gets each image as torchvision's ImageFolder gives it, in Pillow's form. Without
            one, `image` is a C x H x W tensor. Landmarks do not follow it.
        tensors: Give the transform that tensor instead.
        size: As in `Dataset.batches`, like all that follow. They come before the transform.
        columns: By default the id and the label, which every sample must then have.
    """

    def __init__(
        self,
        data: DatasetLike,
        transform: Callable[[Any], Any] | None = None,
        *,
        tensors: bool = False,
        size: int | None = None,
        crop: str | None = None,
        colour: str | None = None,
        columns: Sequence[str] | None = None,
        augment: Sequence[Transform] | Transform | None = None,
        normalise: Normalise | None = None,
    ) -> None:
        self.data, self.transform, self._tensors = as_dataset(data), transform, tensors
        if columns is None:
            require_labelled(self.data, self.data.label)
            columns = ["id", self.data.label]
        self._options = LoadOptions(
            size=size,
            crop=crop,
            colour=colour,
            columns=columns,
            augment=augment,
            normalise=normalise,
        )
        _ = self._columns  # a mistake shows now, and not in a worker

    def __getstate__(self) -> dict[str, Any]:
        remade = ("_renderer", "_columns")
        return {name: value for name, value in vars(self).items() if name not in remade}

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self._samples([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[dict[str, Any]]:
        """A DataLoader asks for a whole batch, unless a subclass has a `__getitem__` of its own."""
        if type(self).__getitem__ is Dataset.__getitem__:
            return self._samples(indices)
        return [self[index] for index in indices]

    @cached_property
    def _renderer(self) -> Renderer | None:
        return Renderer.if_wanted(self.data, self._options)

    @cached_property
    def _columns(self) -> BatchColumns:
        return BatchColumns(self.data, self._options, self._renderer)

    def _samples(self, indices: Sequence[int]) -> list[dict[str, Any]]:
        positions = positions_of(self.data, indices)
        keys = RandomGenerator(drawn_seed()).keys(len(positions))  # DataLoader seeds each worker
        columns: dict[str, list[Any]] = {}
        matrices, renderer = None, self._renderer
        if renderer and renderer.only_frames:
            columns["image"] = [self._image(each) for each in renderer.frames.separately(positions)]
        elif renderer:
            example = renderer.example()
            images = np.empty((len(positions), *example.shape), example.dtype)
            matrices = renderer.render(positions, keys, images)
            columns["image"] = [self._image(each) for each in images]
        for name, values in self._columns.load(positions, keys, matrices).items():
            columns[name] = list(as_tensor(name, values))
        return [{name: columns[name][index] for name in columns} for index in range(len(positions))]

    def _image(self, pixels: Array) -> Any:
        if self.transform is None:
            return as_tensor("image", pixels)
        as_pillow = not self._tensors and pixels.dtype == np.uint8 and pixels.ndim == 3
        return self.transform(to_pillow(pixels) if as_pillow else as_tensor("image", pixels))
