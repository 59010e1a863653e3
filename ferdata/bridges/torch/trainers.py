"""The parts of a DataLoader that trainers take over to share an epoch among their ranks.

Lightning makes the loader again round a sampler of its own. Accelerate keeps only the sampler and
the dataset, and asks the one for places in the epoch and the other for batches.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data import Sampler

from ferdata.bridges.torch.tensors import as_tensor
from ferdata.errors import FerdataError
from ferdata.loading import Epochs


def is_distributed() -> bool:
    return bool(torch.distributed.is_available() and torch.distributed.is_initialized())


def as_tensors(batch: dict[str, Any]) -> dict[str, Any]:
    return {
        name: as_tensor(name, values) if isinstance(values, np.ndarray) else values
        for name, values in batch.items()
    }


class Places(Sampler[int]):  # type: ignore[misc, unused-ignore]
    """The places in a whole epoch. `order` holds the item and the key of each."""

    def __init__(self, epochs: Epochs, seed_was_given: bool) -> None:
        self.epochs, self._seed_was_given = epochs, seed_was_given
        self._seed_is_shared = False
        self.order = (np.arange(0), np.arange(0))

    def __len__(self) -> int:
        return len(self.epochs.sampler.items)

    def __iter__(self) -> Iterator[int]:
        self.share_seed()
        self.order = self.epochs.sampler.epoch(self.epochs.seed, self.epochs.next_epoch, (0, 1))
        self.epochs.next_epoch += 1
        return iter(range(len(self)))

    def set_epoch(self, epoch: int) -> None:
        self.epochs.next_epoch = epoch

    def share_seed(self) -> None:
        """Ranks that divide a shuffled epoch take the first one's seed. All must call this."""
        if self._seed_is_shared or not (self.epochs.options.reorders and is_distributed()):
            return
        seeds: list[Any] = [None] * torch.distributed.get_world_size()
        torch.distributed.all_gather_object(seeds, self.epochs.seed)
        if self._seed_was_given and len(set(seeds)) > 1:
            raise FerdataError(
                f"The ranks divide one order of the samples, so they must share a seed, and they "
                f"have {seeds}. Give all the same, or none."
            )
        self.epochs.seed, self._seed_is_shared = seeds[0], True


class BatchSource:
    """Gives whole batches for lists of places, and loads ahead those likely to come next."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._loading: Iterator[dict[str, Any]] = iter(())
        self._expected: Iterator[list[int]] = iter(())
        self._order: object = None

    def __reduce__(self) -> tuple[Any, ...]:
        return BatchSource, (self._places,)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self._places.epochs.table[index]  # type: ignore[index, no-any-return]

    def __getitems__(self, places: Sequence[int]) -> dict[str, Any]:
        items, keys = order = self._places.order
        if self._order is not order or next(self._expected, None) != list(places):
            self._order, self._expected = order, self._from(places)
            requests = ((items[each], keys[each]) for each in self._from(places))
            self._loading = self._places.epochs.load(requests)
            next(self._expected)
        return as_tensors(next(self._loading))

    def set_epoch(self, epoch: int) -> None:
        self._places.set_epoch(epoch)

    def _from(self, places: Sequence[int]) -> Iterator[list[int]]:
        """These, and then this rank's turn in each later round."""
        stride = len(places) * (torch.distributed.get_world_size() if is_distributed() else 1)
        turns = range(0, len(self) - max(places), stride)
        return ([place + turn for place in places] for turn in turns)


def unchanged(batch: dict[str, Any]) -> dict[str, Any]:
    """The `collate_fn`, as a `BatchSource` has collated already."""
    return batch


def unwrapped(sampler: Any) -> tuple[Places, tuple[int, int] | None]:
    """The sampler that Lightning wrapped in its own, and any shard that it asks for."""
    shard = None
    while not isinstance(sampler, Places):
        if hasattr(sampler, "num_replicas"):
            shard = sampler.rank, sampler.num_replicas
        inner = [name for name in ("sampler", "dataset", "_sampler") if hasattr(sampler, name)]
        if not inner:
            raise FerdataError(
                "A Loader takes no sampler of yours. Use shuffle=, balanced= and distributed=, "
                "or a DataLoader over ferdata.bridges.torch.Dataset."
            )
        sampler = getattr(sampler, inner[0])
    return sampler, shard
