"""The small grey copies in which near duplicates are sought."""

import numpy as np

from ferdata.auditing.matching import SIDE
from ferdata.dataset import Dataset
from ferdata.images import Pixels
from ferdata.progress import progress
from ferdata.store import Rows

_BATCH_SIZE = 1024


def thumbnails_of(data: Dataset, samples: Rows) -> Pixels:
    made = np.empty((len(samples), SIDE, SIDE), np.uint8)
    files = data.file_numbers(samples)
    with progress("Reading images", len(samples), " images") as bar:
        for number in np.unique(files).tolist():
            view, own = data.take(samples).in_one_file(number), np.flatnonzero(files == number)
            batches = view.batches(_BATCH_SIZE, size=SIDE, colour="grey", columns=[], cache=False)
            for start, batch in zip(range(0, len(own), _BATCH_SIZE), batches, strict=True):
                made[own[start : start + _BATCH_SIZE]] = batch["image"][..., 0]
                bar.update(len(batch["image"]))
                view.free_pages()
    return made
