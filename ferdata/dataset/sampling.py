"""Which samples an epoch takes, and in what order."""

from collections.abc import Iterator

import numpy as np

from ferdata.dataset.options import Loading
from ferdata.dataset.selection import Selection
from ferdata.errors import FerdataError
from ferdata.randomness import RandomGenerator
from ferdata.store import Array, Rows


class Sampler:
    """An item is a sample or a clip. All ranks draw the same order of items, and each takes its share."""

    def __init__(self, count: int, codes: Array | None, options: Loading) -> None:
        self._count, self._options, self._classes = count, options, list[Rows]()
        if options.balanced:
            if codes is None or (codes < 0).any():
                raise FerdataError(
                    "Balanced sampling needs a class for every sample. Take the rows from a split."
                )
            self._classes = [np.flatnonzero(codes == code) for code in np.unique(codes)]
        rank, ranks = options.shard
        # In training every rank needs as many batches, so a few items come twice. In evaluation none may.
        self._total = -(-count // ranks) * ranks if options.shuffle or options.balanced else count
        self.size = len(range(rank, self._total, ranks))

    def order(self, chance: RandomGenerator) -> Rows:
        if self._classes:
            each = -(-self._total // len(self._classes))
            dealt = np.stack(
                [np.resize(rows[chance.permutation(len(rows))], each) for rows in self._classes],
                axis=1,
            )
            order = dealt.ravel()[chance.permutation(self._total)]
        else:
            order = (
                chance.permutation(self._count) if self._options.shuffle else np.arange(self._count)
            )
        return np.resize(order, self._total)[self._options.shard[0] :: self._options.shard[1]]


def clips(selection: Selection, options: Loading) -> Rows:
    """The positions of each clip's frames."""
    length, stride = options.clip, options.clip_stride or options.clip
    assert length and stride
    if "sequence" not in selection.store.columns:
        raise FerdataError(
            f"{selection.store.metadata.dataset} has no sequences to cut clips from."
        )
    made = [np.empty((0, length), np.intp)]
    for run in _unbroken_runs(selection):
        if stride == "whole" or len(run) < length:
            # From the last frame back, so that a clip of one frame is the peak.
            made.append(
                run[np.linspace(len(run) - 1, 0, length).round().astype(np.intp)[::-1]][None]
            )
        else:
            starts = np.unique(np.arange(len(run) - length, -min(stride, length), -stride).clip(0))
            made.append(run[starts[:, None] + np.arange(length)])
    return np.concatenate(made)


def _unbroken_runs(selection: Selection) -> Iterator[Rows]:
    rows, positions = np.unique(selection.rows(), return_index=True)
    if len(rows) < len(selection):
        raise FerdataError(
            "Clips cannot be cut from a view that repeats rows. Use balanced=True to even the classes."
        )
    sequence, frame = (selection.column(name).values[rows] for name in ("sequence", "frame"))
    breaks = np.flatnonzero((sequence[1:] != sequence[:-1]) | (np.diff(frame) != 1)) + 1
    return filter(len, np.split(positions, breaks))
