"""The choices of loading."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ferdata.errors import FerdataError


@dataclass(frozen=True, kw_only=True)
class Loading:
    """docs/loading.md explains each."""

    size: int | None = None
    crop: str | None = None
    colour: str | None = None
    columns: Sequence[str] | None = None
    shuffle: bool = False
    balanced: bool = False
    seed: int = 0
    epoch: int = 0
    random_crop: int | None = None
    flip: bool = False
    clip: int | None = None
    clip_stride: int | Literal["whole"] | None = None
    shard: tuple[int, int] = (0, 1)
    drop_last: bool = False
    threads: int | None = None

    def __post_init__(self) -> None:
        stride = None if self.clip_stride == "whole" else self.clip_stride
        least = {"seed": 0, "epoch": 0, "threads": 0, "random_crop": 2, "clip": 1}
        for name, smallest in least.items():
            require_whole(name, getattr(self, name), smallest)
        require_whole("clip_stride", stride, 1)
        if self.clip_stride and not self.clip:
            raise FerdataError("clip_stride needs a clip length, such as clip=16.")
        if isinstance(self.columns, str):
            raise FerdataError(f"columns is a list of names, such as [{self.columns!r}].")
        if len(self.shard) != 2 or not 0 <= self.shard[0] < self.shard[1]:
            raise FerdataError(
                f"shard is (rank, number of ranks), with ranks from 0, not {self.shard}."
            )


def require_whole(name: str, value: object, smallest: int) -> None:
    if value is not None and not (isinstance(value, int | np.integer) and value >= smallest):
        raise FerdataError(f"{name} is a whole number of {smallest} or more, not {value!r}.")
