"""The DataLoader that needs no workers of torch's, and no collating."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Literal

import torch
from torch.utils.data import DataLoader

from ferdata.augment import Transform
from ferdata.augment.recipe import Normalise
from ferdata.bridges.torch import trainers
from ferdata.bridges.torch.device import DeviceEpochs
from ferdata.bridges.torch.tensors import drawn_seed
from ferdata.dataset import DatasetLike, as_dataset
from ferdata.errors import FerdataError, require_choice, require_flags, require_whole
from ferdata.loading import Epochs, ImageFunction, LoadOptions


class Loader(DataLoader[dict[str, Any]]):  # type: ignore[misc, unused-ignore]
    """Batches as dicts of tensors, with `image` as N x C x H x W. Text stays a list.

    Each loop over it is the next epoch. Lightning and Accelerate share it among their ranks as they
    do any DataLoader.

    Args:
        dataset: A dataset, a view or a path.
        batch_size: As in `Dataset.batches`, like all from `size` on.
        device: Where the tensors are to be, such as "cuda".
        backend: What applies `augment`: "torch" on the device, or "opencv" before the copy. By
            default it is torch, unless the device is the CPU or there is a `transform`.
        distributed: Give each rank of `torch.distributed` its own share. All must make the loader.
        seed: Without one, it is drawn from torch's generator, and the ranks take the first one's.
        sampler: For Lightning alone, like `batch_sampler`.
    """

    def __init__(
        self,
        dataset: DatasetLike,
        batch_size: int,
        *,
        device: torch.device | str | int | None = None,
        backend: Literal["torch", "opencv"] | None = None,
        distributed: bool = False,
        size: int | None = None,
        crop: str | None = None,
        colour: str | None = None,
        columns: Sequence[str] | None = None,
        shuffle: bool = False,
        balanced: bool = False,
        seed: int | None = None,
        epoch: int = 0,
        random_crop: int | None = None,
        flip: bool | float = False,
        augment: Sequence[Transform] | Transform | None = None,
        transform: ImageFunction | None = None,
        normalise: Normalise | None = None,
        clip: int | None = None,
        clip_stride: int | Literal["whole"] | None = None,
        shard: tuple[int, int] = (0, 1),
        drop_last: bool = False,
        threads: int | None = None,
        cache: bool | None = None,
        sampler: Any = None,
        batch_sampler: Any = None,
    ) -> None:
        if sampler is not None or batch_sampler is not None:
            places, ranks = trainers.unwrapped(batch_sampler if sampler is None else sampler)
            places = copy(places)
            places.epochs = copy(places.epochs)
        else:
            options = LoadOptions(
                size=size,
                crop=crop,
                colour=colour,
                columns=columns,
                shuffle=shuffle,
                balanced=balanced,
                seed=seed,
                epoch=epoch,
                random_crop=random_crop,
                flip=flip,
                augment=augment,
                transform=transform,
                normalise=normalise,
                clip=clip,
                clip_stride=clip_stride,
                shard=shard,
                drop_last=drop_last,
                threads=threads,
                cache=cache,
            )
            ranks = _own_rank(options) if distributed else None
            require_flags(distributed=distributed)
            epochs = _epochs(dataset, batch_size, options, device, backend)
            places = trainers.Places(epochs, seed_was_given=seed is not None)
        if ranks:
            places.epochs.shard = ranks
            places.share_seed()
        self._epochs = places.epochs
        self._progress: tuple[int, int] | None = None  # the epoch under way, and its batches so far
        self._resume_from: tuple[int, int] | None = None
        super().__init__(
            trainers.BatchSource(places),  # type: ignore[arg-type, unused-ignore]
            self._epochs.batch_size,
            sampler=places,
            collate_fn=trainers.unchanged,  # type: ignore[arg-type, unused-ignore]
            drop_last=self._epochs.options.drop_last,
        )

    def __len__(self) -> int:
        return len(self._epochs)

    def __iter__(self) -> Iterator[dict[str, Any]]:  # type: ignore[override, unused-ignore]
        # As a generator it starts late, for Lightning sets the epoch after it has called this.
        epoch, done = self._epochs.next_epoch, 0
        if self._resume_from and self._resume_from[0] == epoch:
            done = self._resume_from[1]
        self._resume_from = None
        for batch in self._epochs.next(skip=done):
            done += 1
            self._progress = epoch, done
            yield trainers.as_tensors(batch)
        self._progress = None

    def set_epoch(self, epoch: int) -> None:
        """Make the next loop this epoch."""
        require_whole("epoch", epoch, 0)
        self._epochs.next_epoch, self._progress = epoch, None

    def state_dict(self) -> dict[str, int]:
        """The seed and the place in the run, for a checkpoint."""
        epoch, done = self._progress or (self._epochs.next_epoch, 0)
        if done == len(self):
            epoch, done = epoch + 1, 0
        return {"seed": self._epochs.seed, "epoch": epoch, "batches": done}

    def load_state_dict(self, state: dict[str, int]) -> None:
        """Go on from a `state_dict`, even in the middle of an epoch."""
        self._epochs.seed = state["seed"]
        self.set_epoch(state["epoch"])
        self._resume_from = state["epoch"], state["batches"]


def _own_rank(options: LoadOptions) -> tuple[int, int]:
    if not trainers.is_distributed():
        raise FerdataError("distributed=True needs torch.distributed.init_process_group() first.")
    if options.shard[1] > 1:
        raise FerdataError("distributed=True chooses the shard itself. Leave out one of the two.")
    return torch.distributed.get_rank(), torch.distributed.get_world_size()


def _epochs(
    dataset: DatasetLike,
    batch_size: int,
    options: LoadOptions,
    device: torch.device | str | int | None,
    backend: str | None,
) -> Epochs:
    if options.seed is None:
        options = replace(options, seed=drawn_seed())
    target = usable_device("cpu" if device is None else device)
    if backend is None:
        backend = "opencv" if target.type == "cpu" or options.transform else "torch"
    require_choice("backend", backend, ["torch", "opencv"])
    if backend == "torch" and options.transform:
        raise FerdataError('A transform runs on the CPU, so it needs backend="opencv".')
    if target.type == "cpu" and backend == "opencv":
        return Epochs(as_dataset(dataset), batch_size, options)
    return DeviceEpochs(as_dataset(dataset), batch_size, options, target, backend == "torch")


def usable_device(device: torch.device | str | int) -> torch.device:
    try:
        target = torch.device(device)
        if target != torch.device("cuda") or not torch.cuda.is_available():
            torch.empty(0, device=target)  # on plain "cuda", every rank would start on GPU 0
    except (RuntimeError, AssertionError, TypeError) as error:
        raise FerdataError(f"torch cannot use the device {device!r} here: {error}") from error
    return target
