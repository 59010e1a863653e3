"""Which samples an epoch takes, and in what order."""

from collections.abc import Iterator

import numpy as np

from ferdata.errors import FerdataError
from ferdata.loading.options import LoadOptions
from ferdata.randomness import RandomGenerator, subkeys
from ferdata.store import Array, Rows
from ferdata.table import Table


class Sampler:
    """An item is a sample or a clip. All ranks draw one order of items, and each takes its share.

    Attributes:
        items: A position for each sample, or a row of them for each clip.
    """

    def __init__(self, table: Table, options: LoadOptions) -> None:
        self._shuffles, self.reorders = options.shuffle, options.reorders
        self.items = clips(table, options) if options.clip else np.arange(len(table))
        self._classes: list[Rows] = []
        if options.balanced:
            codes = table.labels().codes
            if codes is not None:
                codes = codes[self.items[:, -1] if options.clip else self.items]
            if codes is None or (codes < 0).any():
                raise FerdataError(
                    "Balanced sampling needs a class for every sample. Take the rows from a split."
                )
            self._classes = [np.flatnonzero(codes == code) for code in np.unique(codes)]

    def places(self, shard: tuple[int, int]) -> range:
        """Those of one rank, in the order that all ranks share."""
        rank, ranks = shard
        total = len(self.items)
        if self.reorders:  # in training every rank needs as many batches, so a few items come twice
            total = -(-total // ranks) * ranks
        return range(rank, total, ranks)

    def epoch(self, seed: int, epoch: int, shard: tuple[int, int]) -> tuple[Rows, Array]:
        """One rank's items, and for each the key of its random numbers."""
        places = self.places(shard)
        order = self._order(RandomGenerator(seed, epoch), places.stop)
        own = np.arange(places.start, places.stop, places.step)
        keys = subkeys(RandomGenerator(seed, epoch, 0).keys(1), own)
        return self.items[order[own]], keys

    def _order(self, random: RandomGenerator, total: int) -> Rows:
        if self._classes:
            each = -(-total // len(self._classes))
            dealt = [np.resize(own[random.permutation(len(own))], each) for own in self._classes]
            return np.column_stack(dealt).ravel()[random.permutation(total)]
        count = len(self.items)
        return np.resize(random.permutation(count) if self._shuffles else np.arange(count), total)


def clips(table: Table, options: LoadOptions) -> Rows:
    """The positions of each clip's frames."""
    length, stride = options.clip or 1, options.clip_stride or options.clip or 1
    if not (table.has("sequence") and table.has("frame")):
        raise FerdataError(f"{table.name} has no sequences of numbered frames to cut clips from.")
    made = [np.empty((0, length), np.intp)]
    for run in _unbroken_runs(table):
        if stride == "whole" or len(run) < length:
            # From the last frame back, so that a clip of one frame is the peak.
            backwards = np.linspace(len(run) - 1, 0, length).round().astype(np.intp)
            made.append(run[None, backwards[::-1]])
        else:
            backwards = np.arange(len(run) - length, -min(stride, length), -stride)
            starts = np.unique(backwards.clip(0))
            made.append(run[starts[:, None] + np.arange(length)])
    return np.concatenate(made)


def _unbroken_runs(table: Table) -> Iterator[Rows]:
    if len(np.unique(table.rows())) < len(table):
        raise FerdataError(
            "Clips cannot be cut from a view that repeats rows. Use balanced=True to even the "
            "classes."
        )
    sequence, frame = table.codes("sequence"), table.column("frame").values
    if (sequence < 0).any() or (frame < 0).any():
        raise FerdataError("Clips need a sequence and a frame number for every sample.")
    order = np.lexsort((frame, sequence))
    breaks = (np.diff(sequence[order]) != 0) | (np.diff(frame[order]) != 1)
    return filter(len, np.split(order, np.flatnonzero(breaks) + 1))
