"""The samples of one or several files, numbered end to end."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ferdata.auditing.matching import SIDE
from ferdata.dataset import Dataset, Folds
from ferdata.errors import FerdataError
from ferdata.images import Pixels
from ferdata.store import Array, Rows
from ferdata.work import progress

_ROWS_AT_ONCE = 8192


class Pool:
    def __init__(self, views: Sequence[Dataset]) -> None:
        if not views or not all(map(len, views)):
            raise FerdataError("There are no samples to audit.")
        self.views, self.starts = views, np.cumsum([0, *map(len, views)])
        self.size = int(self.starts[-1])
        self.file = np.repeat(np.arange(len(views)), np.diff(self.starts))
        datasets = [view.metadata.dataset for view in views]
        self.names = [
            name if datasets.count(name) == 1 else str(v.path)
            for name, v in zip(datasets, views, strict=True)
        ]

    @cached_property
    def ids(self) -> Array:
        return self.text("id")

    def text(self, name: str) -> Array:
        """A text column; empty for a file that lacks it."""
        return np.concatenate(
            [v.array(name) if name in v.columns else np.full(len(v), "") for v in self.views]
        )

    def codes(self, name: str) -> Array:
        """A number for each value of a text column, never shared between datasets; -1 where there is none."""
        codes, first = np.full(self.size, -1), 0
        for dataset in dict.fromkeys(
            view.metadata.dataset for view in self.views if name in view.columns
        ):
            own = np.array([view.metadata.dataset == dataset for view in self.views])[self.file]
            distinct, inverse = np.unique(self.text(name)[own], return_inverse=True)
            codes[own], first = first + inverse, first + len(distinct)
        return codes

    def describe(self, sample: int) -> str:
        return (
            f"{self.names[self.file[sample]]}: {self.ids[sample]}"
            if len(self.views) > 1
            else str(self.ids[sample])
        )

    def thumbnails(self, samples: Rows) -> Pixels:
        """Small grey copies of some samples, given in ascending order."""
        made, done = np.empty((len(samples), SIDE, SIDE), np.uint8), 0
        with progress("Reading images", len(samples), " images") as bar:
            for index, view in enumerate(self.views):
                own = samples[self.file[samples] == index] - self.starts[index]
                for start in range(0, len(own), _ROWS_AT_ONCE):
                    for batch in view[own[start : start + _ROWS_AT_ONCE]].batches(
                        256, size=SIDE, colour="grey", columns=[]
                    ):
                        count = len(batch["image"])
                        made[done : done + count], done = batch["image"][..., 0], done + count
                        bar.update(count)
                    view.selection.store.free_pages()
        return made

    def samples_of(self, folds: Folds) -> Rows:
        """The number of each of a split's rows."""
        split, samples = folds.split, np.full(len(folds.split.rows), -1)
        for source, selection in enumerate(folds.selections):
            for index, view in enumerate(self.views):
                if view.metadata.checksum == selection.store.metadata.checksum:
                    place = np.full(selection.store.size, -1)
                    place[view.selection.rows()] = self.starts[index] + np.arange(len(view))
                    samples[split.source == source] = place[
                        selection.rows(split.rows[split.source == source])
                    ]
        if (samples < 0).any():
            raise FerdataError(f"{folds.name} has samples that are not among those being audited.")
        return samples
