"""The near copies within one file, and between two. No split or other file changes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits

from ferdata.auditing.cache import remembered
from ferdata.auditing.matching import SIDE
from ferdata.auditing.search import Search
from ferdata.dataset import Dataset
from ferdata.images import Pixels
from ferdata.progress import progress
from ferdata.store import Array

_BATCH_SIZE = 1024
_BLANK_RANGE = 6  # grey levels between a thumbnail's darkest and lightest pixel
_MOST_HELD_TWICE = 50_000  # thumbnails; more are read again for each further file
_SMALL_VIEW = 4  # a view of less than a quarter of its file is searched alone


class FileImages:
    """The distinct images of a view's file, numbered from 0.

    Attributes:
        of_sample: The image of each of the view's samples.
    """

    def __init__(self, view: Dataset, threshold: float) -> None:
        self._threshold, rows = threshold, np.unique(view.rows())
        whole = view.whole_files()
        rows = rows if len(rows) * _SMALL_VIEW < len(whole) else np.arange(len(whole))
        self._searched, self._key = whole.take(rows), (view.files[0], rows)
        hashes = self._searched.text_column("image_hash")
        _, first, inverse = np.unique(hashes.values, return_index=True, return_inverse=True)
        original = np.where(hashes.present(), first[inverse], np.arange(len(rows)))
        self._firsts, self._of_row = np.unique(original, return_inverse=True)
        self.of_sample = self._of_row[rows.searchsorted(view.rows())]

    def __len__(self) -> int:
        return len(self._firsts)

    @cached_property
    def copies(self) -> dict[str, Array]:
        """`pairs` of images, their `scores`, and which images are `blank`."""
        return remembered([self._key], self._threshold, self._search_within)

    def copies_in(self, other: FileImages) -> dict[str, Array]:
        """`pairs` of one of these images and one of the other's, and their `scores`."""
        if other._order < self._order:  # the same search, whichever file is named first
            found = other.copies_in(self)
            return found | {"pairs": found["pairs"][:, ::-1]}
        keys = [self._key, other._key]
        return remembered(keys, self._threshold, lambda: self._search_between(other))

    @property
    def _order(self) -> str:
        return self._searched.files[0].metadata.checksum

    @cached_property
    def _thumbnails(self) -> Pixels:
        view, made = self._searched.take(self._firsts), np.empty((len(self), SIDE, SIDE), np.uint8)
        batches = view.batches(_BATCH_SIZE, size=SIDE, colour="grey", columns=[], cache=False)
        with progress("Reading images", len(self), " images") as bar:
            for start, batch in zip(range(0, len(self), _BATCH_SIZE), batches, strict=True):
                made[start : start + _BATCH_SIZE] = batch["image"][..., 0]
                bar.update(len(batch["image"]))
                view.free_pages()
        return made

    def _search_within(self) -> dict[str, Array]:
        blank = np.ptp(self._thumbnails, axis=(1, 2)) <= _BLANK_RANGE
        # One person's frames look alike without being copies.
        subjects = self._searched.codes("subject")[self._firsts]
        owners = np.where(subjects >= 0, len(self) + subjects, np.arange(len(self)))
        partition = self._searched.text_column("partition")
        test, val = partition.equals("test"), partition.equals("val")
        with self._searching(self._thumbnails, owners) as search:
            # The pairs that cross the released split matter most, and get a search of their own.
            for ones, others in (test | val, ~(test | val)), (test, val):
                search.between(self._images(ones, blank), self._images(others, blank))
            search.among(np.flatnonzero(~blank))
            search.complete()
        return search.results() | {"blank": blank}

    def _search_between(self, other: FileImages) -> dict[str, Array]:
        ones, others = (np.flatnonzero(~each.copies["blank"]) for each in (self, other))
        thumbnails = np.concatenate([self._thumbnails, other._thumbnails])
        for file in self, other:
            if len(file) > _MOST_HELD_TWICE:
                del file._thumbnails
        with self._searching(thumbnails, np.arange(len(thumbnails))) as search:
            search.between(ones, len(self) + others)
        found = search.results()
        return found | {"pairs": found["pairs"] - (0, len(self))}

    def _images(self, rows: Array, blank: Array) -> Array:
        images = np.unique(self._of_row[rows])
        return np.asarray(images[~blank[images]])

    @contextmanager
    def _searching(self, thumbnails: Pixels, owners: Array) -> Iterator[Search]:
        """The search has a thread for each core, so BLAS must not start as many again."""
        with threadpool_limits(1):
            yield Search(thumbnails, owners, self._threshold)
