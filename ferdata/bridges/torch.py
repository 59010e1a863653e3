"""PyTorch: a ready loader on ferdata's own threads, and a map-style dataset for per-sample transforms."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ferdata.dataset import Loadable
from ferdata.dataset.loader import FRACTIONS, Loads
from ferdata.dataset.options import Loading
from ferdata.errors import FerdataError
from ferdata.extras import require
from ferdata.images import Pixels, to_pillow
from ferdata.store import Array

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "torch")


class Loader:
    """Batches as tensors, with `image` as uint8 N x C x H x W (clips: N x T x C x H x W). Text stays a list.

    It takes the options of `batches`, and needs no worker processes. Each loop over it is the next epoch.
    With `distributed`, each rank of `torch.distributed` gets its own share.
    """

    def __init__(
        self, data: Loadable, batch_size: int, *, distributed: bool = False, **options: Any
    ) -> None:
        if distributed:
            if not torch.distributed.is_initialized():
                raise FerdataError(
                    "distributed=True needs torch.distributed.init_process_group() first."
                )
            options["shard"] = torch.distributed.get_rank(), torch.distributed.get_world_size()
        self.dataset, self._batches = data, data.batches(batch_size, **options)

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (
            {name: _converted(name, values) for name, values in batch.items()}
            for batch in self._batches
        )

    def set_epoch(self, epoch: int) -> None:
        """Make the next loop this epoch, as when resuming."""
        self._batches.epoch = epoch


class Dataset(torch.utils.data.Dataset[dict[str, Any]]):  # type: ignore[misc, unused-ignore]
    """Samples as dicts, for `torch.utils.data.DataLoader` under any start method.

    Args:
        transform: Gets each image as torchvision's ImageFolder gives it, in Pillow's form, or with `tensors`
            as a uint8 C x H x W tensor. Without one, `image` is that tensor. Landmarks do not follow it.
        size, crop, colour: As in `batches`, before the transform. Without a size, images keep their own.
        columns: By default the id and the label.
    """

    def __init__(
        self,
        data: Loadable,
        transform: Callable[[Any], Any] | None = None,
        *,
        tensors: bool = False,
        size: int | None = None,
        crop: str | None = None,
        colour: str | None = None,
        columns: Sequence[str] | None = None,
    ) -> None:
        self.data, self.transform, self._pillow = (
            data,
            transform,
            transform is not None and not tensors,
        )
        columns = ["id", data.label] if columns is None else columns
        self._options = Loading(size=size, crop=crop, colour=colour, columns=columns)
        _ = self._loader  # a mistake shows now, and not in a worker

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_loader"}

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[dict[str, Any]]:
        positions = np.array([range(len(self))[index] for index in indices], np.intp)
        chances = torch.rand(len(positions), FRACTIONS).numpy()  # DataLoader seeds each worker
        images = [
            np.empty(shape, np.uint8) for shape in self._loader.shapes[positions].tolist() if shape
        ]
        batch = self._loader.load(positions, images or None, chances)
        columns: dict[str, Any] = {"image": [*map(self._image, images)]} if images else {}
        columns |= {name: list(_converted(name, values)) for name, values in batch.items()}
        return [
            {name: values[index] for name, values in columns.items()}
            for index in range(len(positions))
        ]

    @cached_property
    def _loader(self) -> Loads:
        return self.data.loader(self._options)

    def _image(self, pixels: Pixels) -> Any:
        image = to_pillow(pixels) if self._pillow else _converted("image", pixels)
        return self.transform(image) if self.transform else image


def _converted(name: str, values: Array) -> Any:
    if values.dtype.kind == "U":
        return values.tolist()
    tensor = torch.from_numpy(values)
    if name == "image":
        return tensor.movedim(-1, -3)  # no copy: this is PyTorch's channels_last
    return tensor.long() if values.dtype.kind == "i" else tensor
