"""The choices of loading. `Dataset.batches` explains each."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ferdata.augment import Compose, RandomCrop, RandomHorizontalFlip, Transform
from ferdata.augment.recipe import Normalise, Recipe
from ferdata.errors import (
    ArgumentError,
    FerdataError,
    require_between,
    require_flags,
    require_whole,
)

ImageFunction = Callable[..., Any]


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    size: int | None = None
    crop: str | None = None
    colour: str | None = None
    columns: Sequence[str] | None = None
    shuffle: bool = False
    balanced: bool = False
    seed: int | None = None
    epoch: int = 0
    random_crop: int | None = None
    flip: bool | float = False
    augment: Sequence[Transform] | Transform | None = None
    transform: ImageFunction | None = None
    normalise: Normalise | None = None
    clip: int | None = None
    clip_stride: int | Literal["whole"] | None = None
    shard: tuple[int, int] = (0, 1)
    drop_last: bool = False
    threads: int | None = None
    cache: bool | None = None

    def __post_init__(self) -> None:
        require_flags(shuffle=self.shuffle, balanced=self.balanced, drop_last=self.drop_last)
        require_flags(cache=self.cache or False)
        require_whole("epoch", self.epoch, 0)
        for name, least in {"seed": 0, "threads": 0, "random_crop": 2, "clip": 1}.items():
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name), least)
        if self.clip_stride not in (None, "whole"):
            require_whole("clip_stride", self.clip_stride, 1)
        if self.clip_stride and not self.clip:
            raise FerdataError("clip_stride needs a clip length, such as clip=16.")
        if self.flip not in (True, False):
            require_between("flip", self.flip, 0, 1)
        if isinstance(self.columns, str) or not isinstance(self.columns, Collection | None):
            raise ArgumentError(f"columns is a list of names, such as [{self.columns!r}].")
        if self.transform is not None and not callable(self.transform):
            raise ArgumentError(
                "transform is a function of one image. Those of ferdata.augment go in augment=."
            )
        self._require_shard()

    @property
    def reorders(self) -> bool:
        return self.shuffle or self.balanced

    def recipe(self) -> Recipe:
        steps: list[Transform] = []
        if self.random_crop:
            steps.append(RandomCrop(self.random_crop))
        if self.flip:
            steps.append(RandomHorizontalFlip(self.flip if isinstance(self.flip, float) else 0.5))
        if self.augment is not None:
            steps.append(Compose(self.augment))  # type: ignore[arg-type]
        return Recipe(steps, self.normalise)

    def _require_shard(self) -> None:
        if not isinstance(self.shard, tuple | list) or len(self.shard) != 2:
            raise ArgumentError(f"shard is (rank, number of ranks), not {self.shard!r}.")
        rank, ranks = self.shard
        require_whole("The rank in shard", rank, 0)
        require_whole("The number of ranks in shard", ranks, rank + 1)
        if ranks > 1 and self.reorders and self.seed is None:
            raise FerdataError(
                "The ranks divide one order of the samples, so they must share a seed. "
                "Give each the same, such as seed=0."
            )
