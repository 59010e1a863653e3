"""Parquet to HDF5 by iterating it with Hugging Face datasets: python parquet.py IN OUT"""

import sys
import tempfile

import datasets
import h5py
import numpy as np

source, out = sys.argv[1:]
datasets.disable_progress_bars()
with tempfile.TemporaryDirectory() as cache, h5py.File(out, "w") as file:
    rows = datasets.Dataset.from_parquet(source, cache_dir=cache)
    rows = rows.cast_column("image", datasets.Image())
    first = np.asarray(rows[0]["image"])
    images = file.create_dataset("images", (len(rows), *first.shape), np.uint8)
    file["labels"] = list(rows["label"])
    for number, batch in enumerate(rows.iter(1000)):
        images[1000 * number : 1000 * (number + 1)] = np.array(
            [np.asarray(each) for each in batch["image"]]
        )
